"""Every way in which a call can fail. The server raises these same errors."""

from enum import StrEnum
from typing import Self

from grpc import StatusCode

ERROR_DOMAIN = "warmer"


class Reason(StrEnum):
    """Why a call failed. The names are stable, and travel in the status's ErrorInfo."""

    code: StatusCode

    def __new__(cls, name: str, code: StatusCode) -> Self:
        reason = str.__new__(cls, name)
        reason._value_ = name
        reason.code = code
        return reason

    BAD_REQUEST = "BAD_REQUEST", StatusCode.INVALID_ARGUMENT
    BAD_ITEMS = "BAD_ITEMS", StatusCode.INVALID_ARGUMENT
    UPLOAD_INCOMPLETE = "UPLOAD_INCOMPLETE", StatusCode.INVALID_ARGUMENT
    NOT_ON_SCREEN = "NOT_ON_SCREEN", StatusCode.INVALID_ARGUMENT
    OVER_LIMIT = "OVER_LIMIT", StatusCode.INVALID_ARGUMENT

    CATALOG_NOT_FOUND = "CATALOG_NOT_FOUND", StatusCode.NOT_FOUND
    ITEM_NOT_FOUND = "ITEM_NOT_FOUND", StatusCode.NOT_FOUND
    SEARCH_NOT_FOUND = "SEARCH_NOT_FOUND", StatusCode.NOT_FOUND
    QUERY_NOT_FOUND = "QUERY_NOT_FOUND", StatusCode.NOT_FOUND
    MODEL_NOT_FOUND = "MODEL_NOT_FOUND", StatusCode.NOT_FOUND

    CATALOG_EXISTS = "CATALOG_EXISTS", StatusCode.ALREADY_EXISTS
    REQUEST_ID_REUSED = "REQUEST_ID_REUSED", StatusCode.ALREADY_EXISTS
    ANSWER_CONFLICT = "ANSWER_CONFLICT", StatusCode.ALREADY_EXISTS

    SEARCH_ENDED = "SEARCH_ENDED", StatusCode.FAILED_PRECONDITION
    SEARCH_EXPIRED = "SEARCH_EXPIRED", StatusCode.FAILED_PRECONDITION
    NOT_LAST_ANSWER = "NOT_LAST_ANSWER", StatusCode.FAILED_PRECONDITION
    POLICY_UNSUITABLE = "POLICY_UNSUITABLE", StatusCode.FAILED_PRECONDITION
    CATALOG_EMPTY = "CATALOG_EMPTY", StatusCode.FAILED_PRECONDITION
    NOTHING_LEARNED = "NOTHING_LEARNED", StatusCode.FAILED_PRECONDITION

    BAD_KEY = "BAD_KEY", StatusCode.UNAUTHENTICATED
    NOT_ALLOWED = "NOT_ALLOWED", StatusCode.PERMISSION_DENIED

    OVERLOADED = "OVERLOADED", StatusCode.RESOURCE_EXHAUSTED
    TOO_MANY = "TOO_MANY", StatusCode.RESOURCE_EXHAUSTED
    STORE_FULL = "STORE_FULL", StatusCode.RESOURCE_EXHAUSTED

    CONTENDED = "CONTENDED", StatusCode.ABORTED
    CATALOG_LOADING = "CATALOG_LOADING", StatusCode.UNAVAILABLE
    STORE_UNAVAILABLE = "STORE_UNAVAILABLE", StatusCode.UNAVAILABLE
    FIT_FAILED = "FIT_FAILED", StatusCode.INTERNAL
    INTERNAL = "INTERNAL", StatusCode.INTERNAL


class WarmerError(Exception):
    """The root of every error.

    Attributes:
        reason: One of `Reason`; or the name of the gRPC status, such as "DEADLINE_EXCEEDED", if
            the call failed without reaching Warmer.
        code: The gRPC status.
    """

    def __init__(self, reason: str, message: str, code: StatusCode | None = None) -> None:
        super().__init__(reason, message, code)
        self.reason = str(reason)
        self.message = message
        self.code = code or Reason[reason].code

    def __str__(self) -> str:
        return self.message


def quoted(text: str) -> str:
    """Users' text as it goes into a message: in quotes, short, and with nothing unprintable."""
    shown = text if len(text) <= 80 else text[:79] + "…"
    return '"' + "".join(c if c.isprintable() else repr(c)[1:-1] for c in shown) + '"'


class BadItemError(WarmerError):
    """One item of a batch is at fault. `row` counts from 0."""

    def __init__(self, row: int, item_id: str, problem: str, reason: str = Reason.BAD_ITEMS):
        super().__init__(reason, f"row {row} (id {quoted(item_id)}): {problem}")
        self.args = (row, item_id, problem, reason)
        self.row = row
        self.item_id = item_id
        self.problem = problem
