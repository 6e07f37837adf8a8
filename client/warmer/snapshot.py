"""What a reply says about a search."""

from datetime import datetime
from typing import Any

from warmer._wire.values import enum_words, from_json, from_timestamp
from warmer.errors import Reason, WarmerError
from warmer.types import Answer, Guess, Item, Query, Screen, State
from warmer.v1 import search_pb2 as pb

_STATES = enum_words(pb.SearchState.DESCRIPTOR)


class SearchSnapshot:
    """A search as the server last described it.

    Attributes:
        message: The reply itself, a `warmer.v1.Search`.
    """

    def __init__(self, message: pb.Search) -> None:
        self.message = message

    def __repr__(self) -> str:
        return f"<{type(self).__name__} in {self.catalog!r}: {self.state}, screen {self.screens}>"

    @property
    def id(self) -> str:
        return self.message.id

    @property
    def catalog(self) -> str:
        return self.message.catalog

    @property
    def state(self) -> State:
        return State(_STATES[self.message.state])

    @property
    def done(self) -> bool:
        return self.message.state != pb.SEARCH_STATE_OPEN

    @property
    def query(self) -> Query:
        query = self.message.query
        items = [Item(item.id, from_json(item.metadata_json)) for item in query.items]
        return Query(query.id, items, query.votes_needed)

    @property
    def guesses(self) -> list[Guess]:
        """Up to five, likeliest first."""
        return [_guess(guess) for guess in self.message.guesses]

    @property
    def result(self) -> Guess | None:
        """The target if it was found or named; the best guess if confident or out of screens."""
        return _guess(self.message.result) if self.message.HasField("result") else None

    @property
    def screens(self) -> int:
        """How many have been shown, the open one included."""
        return self.message.screens

    @property
    def metadata(self) -> dict[str, Any]:
        return from_json(self.message.metadata_json)

    @property
    def labels(self) -> dict[str, str]:
        return dict(self.message.labels)

    @property
    def model_version(self) -> int:
        return self.message.model_version

    @property
    def created(self) -> datetime:
        return from_timestamp(self.message.create_time)

    @property
    def updated(self) -> datetime:
        return from_timestamp(self.message.update_time)

    @property
    def expires(self) -> datetime:
        return from_timestamp(self.message.expire_time)

    @property
    def history(self) -> list[Screen]:
        """Every screen with its answers. Only `get_search` and `list_searches` fetch it."""
        if not self.message.HasField("settings"):
            raise WarmerError(Reason.BAD_REQUEST, "the history comes with get_search(search.id)")
        return [_screen(screen) for screen in self.message.history]


def _guess(guess: pb.Guess) -> Guess:
    probability = guess.probability if guess.HasField("probability") else None
    return Guess(guess.id, from_json(guess.metadata_json), probability)


def _screen(screen: pb.Screen) -> Screen:
    answers = [
        Answer(
            closest=list(answer.closest),
            found=answer.found or None,
            skip=answer.skip,
            respondent=answer.respondent or None,
            time_taken=answer.time_taken.ToTimedelta() if answer.HasField("time_taken") else None,
            created=from_timestamp(answer.create_time),
            late=answer.late,
        )
        for answer in screen.answers
    ]
    created = from_timestamp(screen.create_time)
    return Screen(screen.query_id, list(screen.shown), answers, screen.model_version, created)
