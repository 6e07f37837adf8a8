"""Packs answers into lessons, and unpacks a log of them into the engine's arrays."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from warmer_server.engine.arrays import Mask
from warmer_server.engine.learning.comparisons import (
    ANONYMOUS,
    PADDING,
    Codes,
    Comparison,
    Comparisons,
    Finds,
)
from warmer_server.service.searches.states import picks_of
from warmer_server.store.learning import Entry
from warmer_server.store.v1.learning_pb2 import Lesson
from warmer_server.store.v1.records_pb2 import SearchRecord

UNTIMED = -1

_GROUP, _RESPONDENT, _MILLISECONDS, _ON_TOP, _ANCHOR, _SHOWN = range(6)
_LONGEST_MILLISECONDS = np.iinfo(np.int32).max


class Answer(NamedTuple):
    anchor: int
    shown: Sequence[int]
    picks: Sequence[int]
    respondent: str
    milliseconds: int


def lesson_of_batch(answers: Sequence[Answer]) -> Lesson:
    return _pack(answers, np.arange(len(answers), dtype=np.int32))


def lesson_of_search(search: SearchRecord) -> Lesson | None:
    """Once its target is known, each pick says which of the items shown is closest to it."""
    if not (search.settings.learn and search.HasField("target")):
        return None
    answers, finder = [], ""
    for query in search.queries:
        shown = list(query.shown)
        for vote in query.votes:
            time = vote.milliseconds_taken if vote.HasField("milliseconds_taken") else UNTIMED
            picks = picks_of(vote, query)
            answers.append(Answer(search.target, shown, picks, vote.respondent, time))
            finder = finder if vote.late else vote.respondent
    lesson = _pack(answers, np.zeros(len(answers), np.int32))
    lesson.target, lesson.seeker = search.target, search.settings.respondent or finder
    return lesson


def without(lesson: Lesson, respondents: set[str]) -> Lesson:
    """A part of a batch, less these respondents' picks and names."""
    stays = np.array([name not in respondents for name in lesson.respondents] + [True])
    places = np.append(stays[:-1].cumsum() - 1, ANONYMOUS)
    rows = _rows([lesson])
    rows = rows[stays[rows[:, _RESPONDENT]]]
    rows[:, _RESPONDENT] = places[rows[:, _RESPONDENT]]
    return _lesson(rows, [name for name in lesson.respondents if name not in respondents])


@dataclass(frozen=True, eq=False)
class Log:
    comparisons: Comparisons
    milliseconds: Codes
    """Per pick."""
    finds: Finds
    respondents: list[str]
    """By code."""

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Self:
        codes: dict[str, int] = {"": ANONYMOUS}

        def code(name: str) -> int:
            return codes.setdefault(name, len(codes) - 1)

        by_width: dict[int, list[Entry]] = defaultdict(list)
        found = []
        for entry in entries:
            if (lesson := entry.lesson).picks:
                by_width[lesson.width].append(entry)
            if lesson.HasField("target"):
                found.append((lesson.target, entry.group, code(lesson.seeker)))
        parts, times = [], [np.empty(0, np.int32)]
        while by_width:
            _, groups, lessons = zip(*by_width.popitem()[1], strict=True)
            rows, picks = _rows(lessons), [lesson.picks for lesson in lessons]
            # Each lesson's list of codes starts with that of its anonymous picks.
            rosters = [[ANONYMOUS, *map(code, lesson.respondents)] for lesson in lessons]
            starts = np.repeat(np.cumsum([0, *map(len, rosters[:-1])]), picks)
            everyone = np.array([each for roster in rosters for each in roster], np.int32)
            times.append(rows[:, _MILLISECONDS].copy())
            parts.append(
                Comparisons(
                    anchor=rows[:, _ANCHOR],
                    shown=rows[:, _SHOWN:],
                    on_top=rows[:, _ON_TOP].astype(bool),
                    group=np.repeat(groups, picks) + rows[:, _GROUP],
                    respondent=everyone[starts + 1 + rows[:, _RESPONDENT]],
                )
            )
        targets, searches, seekers = np.array(found, np.int64).reshape(-1, 3).T
        finds = Finds(targets, searches, seekers.astype(np.int32))
        return cls(Comparisons.join(parts), np.concatenate(times), finds, list(codes)[1:])

    def about(self, placed: Mask, live: Mask) -> tuple[Comparisons, Finds]:
        """The picks among items that have a position, and the finds of those that are not deleted.

        A pick that loses a rival still beat the others.
        """
        rows = self.comparisons
        usable = _holds(placed, rows.shown)
        if (usable != (rows.shown != PADDING)).any() or not _holds(placed, rows.anchor).all():
            kept = _holds(placed, rows.anchor) & usable[:, 0] & usable[:, 1:].any(axis=1)
            rows, usable = rows[kept], usable[kept]
            order = np.argsort(~usable, axis=1, kind="stable")
            rows.shown[:] = np.take_along_axis(np.where(usable, rows.shown, PADDING), order, 1)
        return rows, self.finds[_holds(live, self.finds.target)]


def _holds(mask: Mask, slots: np.ndarray) -> Mask:
    """False for the padding, and for items that were added after the mask was made."""
    return np.asarray(np.append(mask, False)[slots.clip(max=len(mask))])


def _pack(answers: Sequence[Answer], groups: Codes) -> Lesson:
    places: dict[str, int] = {"": ANONYMOUS}
    picks = Comparisons.of(
        Comparison(anchor, shown, picks, number, places.setdefault(name, len(places) - 1))
        for number, (anchor, shown, picks, name, _) in enumerate(answers)
    )
    times = np.minimum([answer.milliseconds for answer in answers], _LONGEST_MILLISECONDS)
    about = [groups[picks.group], picks.respondent, times[picks.group], picks.on_top, picks.anchor]
    return _lesson(np.column_stack([*about, picks.shown]), list(places)[1:])


def _lesson(rows: Codes, respondents: list[str]) -> Lesson:
    return Lesson(
        rows=rows.astype("<i4").tobytes(),
        width=rows.shape[1] - _SHOWN,
        picks=len(rows),
        respondents=respondents,
    )


def _rows(lessons: Sequence[Lesson]) -> Codes:
    """Of lessons that all have the same width."""
    joined = np.frombuffer(b"".join(lesson.rows for lesson in lessons), "<i4")
    return joined.reshape(-1, _SHOWN + lessons[0].width)
