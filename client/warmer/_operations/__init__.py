"""What each SDK call does, written once and free of I/O.

An operation is a generator: it yields each `Call` that it needs, is sent the reply, and returns
its result. `Client` runs operations by blocking, and `AsyncClient` runs the same ones by awaiting.
"""

import inspect
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from google.protobuf.message import Message

Result = TypeVar("Result")
Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True)
class Call:
    """One RPC. Every one that the SDK makes is safe to repeat."""

    stub: type[Any]
    method: str
    request: Message | Callable[[], Iterator[Message]]
    """For a stream of requests, a function that starts it afresh."""
    slow: bool = False
    """Its time grows with the catalog, so the client's usual timeout does not apply."""
    deletes: bool = False
    """If a repeat finds nothing to delete, the first try did the work."""
    watch: Callable[[Any], None] | None = None
    """Sees each message of a streamed reply as it comes. The reply is the list of them all."""


Operation = Generator[Call, Any, Result]


def all_pages(stub: type[Any], method: str, request: Any) -> Operation[list[Any]]:
    pages = [(yield Call(stub, method, request))]
    while pages[-1].next_page_token:
        request.page_token = pages[-1].next_page_token
        pages.append((yield Call(stub, method, request)))
    return pages


def as_method(method: Method, operation: Callable[..., Any]) -> Method:
    """Lends a client's method the name, docstring and parameters of its operation, for `help`."""
    this = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = inspect.signature(operation).parameters.values()
    method.__dict__["__signature__"] = inspect.Signature([this, *parameters])
    method.__name__ = method.__qualname__ = operation.__name__
    method.__doc__ = operation.__doc__
    return method
