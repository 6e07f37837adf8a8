"""What every call goes through, whatever carried it: keys, shedding, errors, metrics and logs."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from google.protobuf.descriptor import MethodDescriptor

from warmer.errors import Reason, WarmerError
from warmer_server.api import permissions
from warmer_server.api.failures import explain
from warmer_server.api.keyring import Keyring
from warmer_server.api.lanes import BUSY, Lane
from warmer_server.api.routes import ROUTES, UseCase
from warmer_server.service import metrics
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.checks import bad_request
from warmer_server.service.limits import Limit

_log = logging.getLogger("warmer.calls")

# Calls mostly wait for Redis to sync its disk, which it does once for all that are waiting.
_THREADS = 32
_LONG_THREADS = 8


class CallerGoneError(Exception):
    """A transport raises this from its requests when there is nobody left to reply to."""


class Outcome(NamedTuple):
    code: str
    reason: str = ""


_SERVED = Outcome("OK")
_ABANDONED = Outcome("CANCELLED")


@dataclass
class Call:
    """A call that has been let in. Run `reply` or `replies` on its lane; they raise WarmerError."""

    method: MethodDescriptor
    lane: Lane
    _use_case: UseCase
    _backend: Backend
    _caller: Caller
    _catalog: str = ""
    _arrival: float = field(default_factory=time.monotonic)

    def reply(self, requests: Iterator[Any]) -> Any:
        with self._accounted():
            return self._run(requests)

    def replies(self, requests: Iterator[Any]) -> Iterator[Any]:
        with self._accounted():
            yield from self._run(requests)

    def _run(self, requests: Iterator[Any]) -> Any:
        if self.lane.limit is Limit.CALLS:
            waited = int(1000 * (time.monotonic() - self._arrival))
            self._backend.limits.check(Limit.QUEUE_MS, waited, BUSY, Reason.OVERLOADED)
        if (first := next(requests, None)) is None:
            raise bad_request(f"{self.method.name} was sent no message")
        self._catalog = permissions.catalog_named(first)
        permissions.check_catalog(self._caller, self.method.name, self._catalog)
        if self.method.client_streaming:
            first = chain([first], map(self._check_later, requests))
        return self._use_case(self._backend, self._caller, first)

    def _check_later(self, request: Any) -> Any:
        self._caller.check_may_use(permissions.catalog_named(request) or self._catalog)
        return request

    @contextmanager
    def _accounted(self) -> Iterator[None]:
        outcome = _ABANDONED
        try:
            yield
            outcome = _SERVED
        except CallerGoneError:
            raise
        except Exception as failure:
            error = explain(failure)
            outcome = Outcome(error.code.name, error.reason)
            raise error from None
        finally:
            seconds = time.monotonic() - self._arrival
            _timer(self.method.name).observe(seconds)
            _note(self.method.name, outcome, self._caller.name, self._catalog, seconds)


class Gate:
    """A worker has one, which its transports share."""

    def __init__(self, backend: Backend, keys: Keyring) -> None:
        self.backend = backend
        self.keys = keys
        self._short = Lane(_THREADS, Limit.CALLS, backend.limits)
        self._long = Lane(_LONG_THREADS, Limit.LONG_CALLS, backend.limits)

    def admit(self, method: MethodDescriptor, authorization: str | None, held: int = 0) -> Call:
        """Lets a call in or raises WarmerError. It never waits, and needs none of the request.

        Args:
            held: The bytes of requests that the transport would hold, with this one's.
        """
        is_long = method.client_streaming or method.server_streaming
        lane, key_name = self._long if is_long else self._short, ""
        try:
            caller = self.keys.identify(authorization)
            key_name = caller.name
            permissions.check_role(caller, method.name)
            lane.check_room()
            self.backend.limits.check(Limit.BODY_BYTES, held, BUSY, Reason.OVERLOADED)
        except WarmerError as error:
            _note(method.name, Outcome(error.code.name, error.reason), key_name)
            raise
        use_case = ROUTES[method.containing_service][method.name]
        return Call(method, lane, use_case, self.backend, caller)

    @property
    def is_idle(self) -> bool:
        return not (self._short.in_flight or self._long.in_flight)

    def check_health(self) -> bool:
        """Whether calls can be served. Also brings the gauges up to date."""
        for lane in (self._short, self._long):
            metrics.CALLS_IN_FLIGHT.labels(lane.limit.name.lower()).set(lane.in_flight)
        is_healthy = self.backend.database.is_reachable()
        metrics.HEALTHY.set(is_healthy)
        return is_healthy


def _note(method: str, outcome: Outcome, key: str, catalog: str = "", seconds: float = 0) -> None:
    """The log gets no message or search id: either could let its reader into a search."""
    _counter(method, outcome).inc()
    is_audited = outcome is _SERVED and permissions.is_audited(method)
    is_notable = is_audited or outcome.reason in (Reason.BAD_KEY, Reason.NOT_ALLOWED)
    if _log.isEnabledFor(level := logging.INFO if is_notable else logging.DEBUG):
        fields = {"method": method, **outcome._asdict(), "key": key, "catalog": catalog[:128]}
        _log.log(level, "call", extra={**fields, "ms": round(1000 * seconds, 2)})


@cache
def _counter(method: str, outcome: Outcome) -> Any:
    return metrics.CALLS.labels(method, *outcome)


@cache
def _timer(method: str) -> Any:
    return metrics.CALL_SECONDS.labels(method)
