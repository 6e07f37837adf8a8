"""Long work as a generator, so that its caller can report on it, or stop it by not reading on."""

from collections.abc import Callable, Generator, Sequence
from typing import TypeVar

Result = TypeVar("Result")
Told = TypeVar("Told")
Retold = TypeVar("Retold")

_REPORTS = 50

Work = Generator[float, None, Result]
"""Yields the share that is done, and returns the result."""


def each(items: Sequence[int], measure: Callable[[int], float]) -> Work[list[float]]:
    values = []
    for item in items:
        values.append(measure(item))
        if len(values) % (1 + len(items) // _REPORTS) == 0:
            yield len(values) / len(items)
    return values


def retold(
    work: Generator[Told, None, Result], retell: Callable[[Told], Retold]
) -> Generator[Retold, None, Result]:
    """The same work, with its progress put in other terms."""
    while True:
        try:
            yield retell(next(work))
        except StopIteration as finished:
            result: Result = finished.value
            return result
