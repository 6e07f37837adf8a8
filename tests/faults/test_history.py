"""The checker must be able to fail: each history here is a sound one with one thing wrong."""

from dataclasses import replace

import pytest

from tests.faults.history import OK, Answer, Call, Screen, Start, Stored, Undo, violations

FIRST, SECOND = Screen("q1", 1, ("a", "b")), Screen("q2", 2, ("c", "d"))
PICK, LATER_PICK = Answer("q1", "w1", ("a",)), Answer("q2", "w1", ("c",))
CALLS = [
    Call("r", Start("r"), OK, screen=FIRST),
    Call("r", PICK, "UNAVAILABLE"),
    Call("r", PICK, OK, screen=SECOND),
]
SEARCH = Stored("r", [FIRST, SECOND], [PICK])
UNDONE = Stored("r", [Screen("q3", 1, ("a", "b"))], [])
FURTHER = replace(SEARCH, answers=[PICK, LATER_PICK])


def verdict(more_calls, searches):
    calls = CALLS + [Call("r", *call) for call in more_calls]
    return sorted({violation.partition(":")[0] for violation in violations(calls, searches)})


@pytest.mark.parametrize(
    ("more_calls", "search"),
    [
        ([], SEARCH),
        ([(Undo("q1"), OK)], UNDONE),
        ([(Undo("q1"), "DEADLINE_EXCEEDED")], UNDONE),
        ([(Undo("q1"), "DEADLINE_EXCEEDED")], SEARCH),
        ([(LATER_PICK, "STORE_UNAVAILABLE")], SEARCH),
        ([(LATER_PICK, "STORE_UNAVAILABLE")], FURTHER),
        ([(LATER_PICK, "CANCELLED", False, None, "terminate_server")], SEARCH),
        ([(LATER_PICK, OK, True), (Undo("q1"), "NOT_LAST_ANSWER", True)], FURTHER),
    ],
)
def test_a_sound_history_passes(more_calls, search):
    assert verdict(more_calls, [search]) == []


@pytest.mark.parametrize(
    ("more_calls", "searches", "expected"),
    [
        ([], [], ["lost"]),
        ([], [replace(SEARCH, answers=[])], ["lost"]),
        ([(Undo("q1"), OK)], [SEARCH], ["lost"]),
        ([(Undo("q1"), "NOT_LAST_ANSWER", True)], [UNDONE], ["lost"]),
        ([(LATER_PICK, OK, True), (Undo("q1"), OK, True)], [UNDONE], ["lost"]),
        ([], [replace(SEARCH, answers=[PICK, PICK])], ["doubled"]),
        ([], [SEARCH, UNDONE], ["doubled"]),
        ([], [FURTHER], ["invented"]),
        ([(LATER_PICK, "ANSWER_CONFLICT", True)], [FURTHER], ["invented"]),
        ([], [replace(SEARCH, answers=[replace(PICK, closest=("b",))])], ["invented", "lost"]),
        ([], [replace(SEARCH, screens=[FIRST, replace(SECOND, shown=("e", "f"))])], ["changed"]),
        ([(LATER_PICK, "CANCELLED", False, None, "kill_redis")], [SEARCH], ["wrong status"]),
        ([(LATER_PICK, "INTERNAL")], [SEARCH], ["wrong status"]),
        ([(LATER_PICK, "QUERY_NOT_FOUND")], [SEARCH], ["wrong status"]),
    ],
)
def test_an_unsound_history_fails(more_calls, searches, expected):
    assert verdict(more_calls, searches) == expected
