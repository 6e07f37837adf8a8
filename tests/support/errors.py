from contextlib import contextmanager

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from warmer import Reason, WarmerError


@contextmanager
def refused(reason, saying=None):
    """The SDK call in the block fails for this reason, with a message that matches."""
    with pytest.raises(WarmerError, match=saying) as caught:
        yield caught
    assert (caught.value.reason, caught.value.code) == (reason, Reason[reason].code)


@contextmanager
def refused_on_the_wire(reason, saying=""):
    """The same, for a call through the generated stubs."""
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert reason_of(caught.value) == reason
    assert caught.value.code() == Reason[reason].code
    assert saying in caught.value.details()


def reason_of(error):
    """Warmer's reason for a gRPC error, or None if it gave none."""
    trailer = dict(error.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
    info = error_details_pb2.ErrorInfo()
    for detail in status_pb2.Status.FromString(trailer).details:
        detail.Unpack(info)
    return info.reason if info.domain == "warmer" else None
