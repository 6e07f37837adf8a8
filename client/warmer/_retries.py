"""When to try a call again, and what to raise when not."""

import random
import time
from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2

from warmer._operations import Call
from warmer.errors import ERROR_DOMAIN, BadItemError, Reason, WarmerError

_SLOW_TIMEOUT = 3600.0
_PAUSES = (0.02, 0.1, 0.25, 0.5, 1.0, 1.0, 2.0, 2.0)
# gRPC itself cancels a call that reaches a server just as it stops.
_PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.ABORTED, grpc.StatusCode.CANCELLED)
_CLOSED_BY_CALLER = "Channel closed!"
# A failover or a load can outlast those pauses, and the address is known to be right.
_WORTH_THE_WAIT = (Reason.STORE_UNAVAILABLE, Reason.CATALOG_LOADING)


class Attempts:
    """The tries at one call, which share its deadline."""

    def __init__(self, call: Call, timeout: float, address: str) -> None:
        self._call = call
        self._address = address
        self._deadline = time.monotonic() + (max(timeout, _SLOW_TIMEOUT) if call.slow else timeout)
        self._end_of_patience = time.monotonic() + timeout
        self._failures = 0

    @property
    def time_left(self) -> float:
        return self._deadline - time.monotonic()

    def pause_after(self, failure: grpc.RpcError) -> float | None:
        """Seconds to wait before the next try, or None if the work turns out to be done.

        Raises:
            WarmerError: If there will be no next try.
        """
        error = self._explain(failure)
        if self._call.deletes and self._failures and error.code == grpc.StatusCode.NOT_FOUND:
            return None
        if failure.details() == _CLOSED_BY_CALLER:
            raise error from None
        will_pass = error.code in _PASSING or error.reason == Reason.OVERLOADED
        is_patient = error.reason in _WORTH_THE_WAIT and time.monotonic() < self._end_of_patience
        if is_patient or (will_pass and self._failures < len(_PAUSES)):
            pause = _PAUSES[min(self._failures, len(_PAUSES) - 1)] * random.uniform(0.5, 1.5)
            self._failures += 1
            if pause < self.time_left:
                return pause
        raise error from None

    def _explain(self, failure: grpc.RpcError) -> WarmerError:
        code, message = failure.code(), failure.details() or ""
        trailers: Any = failure.trailing_metadata()
        for key, value in trailers or ():
            if key == "grpc-status-details-bin":
                for detail in status_pb2.Status.FromString(value).details:
                    info = error_details_pb2.ErrorInfo()
                    if detail.Unpack(info) and info.domain == ERROR_DOMAIN:
                        return _from_info(info, message, code)
        return WarmerError(code.name, f"{self._call.method} at {self._address}: {message}", code)


def _from_info(
    info: error_details_pb2.ErrorInfo, message: str, code: grpc.StatusCode
) -> WarmerError:
    if "row" in info.metadata:
        about = info.metadata
        return BadItemError(int(about["row"]), about["id"], about["problem"], info.reason)
    return WarmerError(info.reason, message, code)
