"""A search's filters, hint and policy, as messages."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from warmer._wire.values import id_text, id_texts
from warmer._wire.vectors import far_origin, to_vectors
from warmer.errors import Reason, WarmerError, quoted
from warmer.types import Policy, Where
from warmer.v1 import items_pb2, search_pb2

_BOUNDS = ("gt", "gte", "lt", "lte")


def to_conditions(where: Where) -> list[items_pb2.Condition]:
    return [_condition(field, test) for field, test in where.items()]


def _condition(field: str, test: Any) -> items_pb2.Condition:
    if isinstance(test, Mapping):
        if not set(test) <= set(_BOUNDS):
            raise _bad_test(field, f"a range takes {', '.join(_BOUNDS)}, not {list(test)}")
        if any(isinstance(bound, str) for bound in test.values()):
            raise _bad_test(field, "a range's bounds must be numbers")
        return items_pb2.Condition(field=field, range=items_pb2.Range(**test))
    if isinstance(test, Iterable) and not isinstance(test, str | bytes):
        values = items_pb2.Values(values=[_value(field, value) for value in test])
        return items_pb2.Condition(field=field, one_of=values)
    return items_pb2.Condition(field=field, equals=_value(field, test))


def _value(field: str, value: Any) -> items_pb2.Value:
    match value.item() if isinstance(value, np.generic) else value:
        case bool(flag):
            return items_pb2.Value(flag=flag)
        case int(integer):
            return items_pb2.Value(integer=integer)
        case float(number):
            return items_pb2.Value(number=number)
        case str(text):
            return items_pb2.Value(text=text)
    raise _bad_test(field, f"a value must be text, a number, True or False, not {value!r:.80}")


def _bad_test(field: str, problem: str) -> WarmerError:
    return WarmerError(Reason.BAD_REQUEST, f"where[{quoted(field)}]: {problem}")


def to_hint(hint: Any) -> search_pb2.Hint | None:
    """Floats, and rows of any numbers, are vectors. Anything else is an id, or several."""
    if hint is None:
        return None
    array = np.asarray(hint)
    if array.size and (array.dtype.kind == "f" or array.ndim == 2):
        rows = np.atleast_2d(array)
        vectors = to_vectors(rows, ["hint"] * len(rows), 0, far_origin(rows))
        return search_pb2.Hint(vectors=vectors)
    return search_pb2.Hint(ids=id_texts(hint))


def to_policy(policy: str | Policy) -> search_pb2.Policy:
    if isinstance(policy, str):
        return search_pb2.Policy(name=policy)
    start = "" if policy.start is None else id_text(policy.start)
    return search_pb2.Policy(name=policy.name, settings=policy.settings, start=start)
