"""The SDK's call that tells how many screens a catalog will take."""

from collections.abc import Callable

from warmer._operations import Call, Operation
from warmer.v1 import inspection_pb2 as pb
from warmer.v1.catalog_pb2_grpc import CatalogServiceStub


def inspect_catalog(
    name: str, *, progress: Callable[[str, float], None] | None = None
) -> Operation[pb.Inspection]:
    """Simulates searches of a catalog, and measures the papers' constants. It takes seconds.

    Args:
        progress: Told what is being worked out, and the share of the whole that is done.

    Returns:
        The `Inspection` message, whose `HasField` tells if the catalog's data defines a figure.
    """

    def watch(reply: pb.InspectCatalogResponse) -> None:
        if progress and reply.HasField("progress"):
            progress(reply.progress.task, reply.progress.done)

    request = pb.InspectCatalogRequest(name=name)
    replies = yield Call(CatalogServiceStub, "InspectCatalog", request, slow=True, watch=watch)
    inspection: pb.Inspection = replies[-1].inspection
    return inspection
