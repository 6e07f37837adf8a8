"""The calls that ask for a fit and wait for it. The work is a job's, and outlives the call."""

import time
from collections.abc import Iterator

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import learning_pb2 as pb
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.checks import bad_request
from warmer_server.service.limits import Limit
from warmer_server.store.blobs import rewritten
from warmer_server.store.learning import Counter, nudge
from warmer_server.store.v1.records_pb2 import CatalogRecord

_POLL_SECONDS = 0.05
# A reply now and then keeps proxies from closing the stream, and tells if the caller has left.
_POLLS_A_REPLY = 20


def learn(backend: Backend, caller: Caller, request: pb.LearnRequest) -> Iterator[pb.LearnResponse]:
    return _ask(backend, backend.catalogs.head(request.catalog), "learn_calls")


def delete_respondent(
    backend: Backend, caller: Caller, request: pb.DeleteRespondentRequest
) -> Iterator[pb.LearnResponse]:
    if not request.respondent:
        raise bad_request("respondent must name whom to erase")
    backend.limits.check(Limit.ID_BYTES, len(request.respondent.encode()), "respondent")
    head = backend.catalogs.head(request.catalog)
    backend.learning(head).queue_erasure(request.respondent)
    return _ask(backend, head, "erase_calls")


def _ask(backend: Backend, head: CatalogRecord, calls: Counter) -> Iterator[pb.LearnResponse]:
    ticket = backend.learning(head).count(calls)
    nudge(backend.database, head.name)
    return _wait(backend, head, calls, ticket)


def _wait(
    backend: Backend, head: CatalogRecord, calls: Counter, ticket: int
) -> Iterator[pb.LearnResponse]:
    """Until a fit has served the call that `ticket` numbers."""
    store = backend.learning(head)
    while True:
        for _ in range(_POLLS_A_REPLY):
            time.sleep(_POLL_SECONDS)
            if getattr((study := store.study()).tally, calls) >= ticket:
                if not study.HasField("report"):
                    raise _failed(head, was_erasure=calls == "erase_calls")
                yield pb.LearnResponse(report=study.report)
                return
        # A failover can lose the request, and a deletion can take the catalog.
        if not backend.catalogs.latest(head) or getattr(store.tally(), calls) < ticket:
            raise rewritten(head)
        yield pb.LearnResponse()


def _failed(head: CatalogRecord, *, was_erasure: bool) -> WarmerError:
    outcome = "the erasure is complete" if was_erasure else "the live model is unchanged"
    message = f"the fit of catalog {quoted(head.name)} failed; {outcome}; the server's log says why"
    return WarmerError(Reason.FIT_FAILED, message)
