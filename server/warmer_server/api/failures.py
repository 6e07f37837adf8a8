"""What a caller is told when a use case raises."""

import errno
import logging

import redis
from google.rpc import error_details_pb2, status_pb2

from warmer.errors import ERROR_DOMAIN, BadItemError, Reason, WarmerError
from warmer_server.store.database import UnconfirmedError
from warmer_server.store.topologies import REDIS_ERRORS

_log = logging.getLogger(__name__)

# How Redis's replies begin when the fault is its own state's, and the client has no class for it.
_REFUSALS = ("MISCONF", "NOREPLICAS", "BUSY", "UNBLOCKED", "WAIT")


def explain(failure: Exception) -> WarmerError:
    """Anything unforeseen goes to the log, and stays out of the reply."""
    if isinstance(failure, WarmerError):
        return failure
    if foreseen := _from_store(failure):
        _log.warning("%s (%s: %s)", foreseen, type(failure).__name__, failure)
        return foreseen
    _log.error("a call failed", exc_info=failure)
    return WarmerError(Reason.INTERNAL, "the call failed; the server's log has the cause")


def _from_store(failure: Exception) -> WarmerError | None:
    if isinstance(failure, OSError) and failure.errno in (errno.ENOSPC, errno.EDQUOT):
        return WarmerError(Reason.STORE_FULL, "the disk of the server's --cache-dir is full")
    if isinstance(failure, redis.OutOfMemoryError):
        message = "Redis is full; raise its maxmemory, or delete searches or catalogs"
        return WarmerError(Reason.STORE_FULL, message)
    if not isinstance(failure, REDIS_ERRORS) or isinstance(failure, redis.DataError):
        return None
    if type(failure) is redis.ResponseError and not str(failure).startswith(_REFUSALS):
        return None
    if isinstance(failure, UnconfirmedError):
        trouble = str(failure)
    elif isinstance(failure, redis.ResponseError):
        trouble = "Redis refuses the call for now"
    else:
        trouble = "Redis is out of reach"
    return WarmerError(Reason.STORE_UNAVAILABLE, f"{trouble}; try again")


def to_status(error: WarmerError) -> status_pb2.Status:
    info = error_details_pb2.ErrorInfo(reason=error.reason, domain=ERROR_DOMAIN)
    if isinstance(error, BadItemError):
        # Trailers are small, and an id that is too long may be the very fault.
        info.metadata.update(row=str(error.row), id=error.item_id[:256], problem=error.problem)
    status = status_pb2.Status(code=error.code.value[0], message=error.message)
    status.details.add().Pack(info)
    return status
