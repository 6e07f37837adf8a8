"""An error in Connect's form: the code, message and ErrorInfo that gRPC would give."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from connectrpc.request import RequestContext
from grpc import StatusCode
from protobuf.wkt import Any as Detail
from starlette.responses import JSONResponse

from warmer.errors import WarmerError
from warmer_server.api.failures import to_status

# The ErrorInfo travels as base64 of a protobuf, which `fetch` and curl cannot read.
REASON_HEADER = "Warmer-Reason"

_HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNAVAILABLE: 503,
}


@contextmanager
def reported(context: RequestContext[Any, Any]) -> Iterator[None]:
    try:
        yield
    except WarmerError as error:
        context.response_headers[REASON_HEADER] = error.reason
        details = [Detail(type_url=d.type_url, value=d.value) for d in to_status(error).details]
        raise ConnectError(Code[error.code.name], error.message, details) from None


def to_response(error: WarmerError) -> JSONResponse:
    """For a request that is refused outside any RPC."""
    body = {"code": Code[error.code.name].value, "message": error.message}
    return JSONResponse(body, _HTTP_STATUS.get(error.code, 500), {REASON_HEADER: error.reason})
