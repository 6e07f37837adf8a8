"""What a caller is told when a use case raises."""

import logging

import redis
from google.rpc import error_details_pb2, status_pb2

from warmer.errors import ERROR_DOMAIN, BadItemError, Reason, WarmerError

_log = logging.getLogger(__name__)


def explain(failure: Exception) -> WarmerError:
    """Anything unforeseen goes to the log, and stays out of the reply."""
    if isinstance(failure, WarmerError):
        return failure
    if isinstance(failure, redis.ConnectionError | redis.TimeoutError):
        _log.warning("Redis is out of reach: %s", failure)
        return WarmerError(Reason.STORE_UNAVAILABLE, "Redis is out of reach; try again")
    _log.error("a call failed", exc_info=failure)
    return WarmerError(Reason.INTERNAL, "the call failed; the server's log has the cause")


def to_status(error: WarmerError) -> status_pb2.Status:
    info = error_details_pb2.ErrorInfo(reason=error.reason, domain=ERROR_DOMAIN)
    if isinstance(error, BadItemError):
        # Trailers are small, and an id that is too long may be the very fault.
        info.metadata.update(row=str(error.row), id=error.item_id[:256], problem=error.problem)
    status = status_pb2.Status(code=error.code.value[0], message=error.message)
    status.details.add().Pack(info)
    return status
