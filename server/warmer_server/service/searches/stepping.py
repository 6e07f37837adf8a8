"""Runs the policy on a stored search, and writes down what it decides."""

import math
import secrets
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from warmer.v1 import search_pb2 as pb
from warmer_server.engine.arrays import Mask
from warmer_server.engine.policies.auto import Auto
from warmer_server.engine.policy import Hunt, Pool, Screen, Step, UnsuitableError, Vote
from warmer_server.service.backend import Backend
from warmer_server.service.searches.settings import goal_of, hint_of, policy_of
from warmer_server.service.searches.states import picks_of
from warmer_server.service.views.table import ItemTable
from warmer_server.service.views.view import CatalogView
from warmer_server.store.v1.records_pb2 import GuessRecord, QueryRecord, SearchRecord, VoteRecord


def advance(
    backend: Backend, view: CatalogView, search: SearchRecord, undone: QueryRecord | None = None
) -> None:
    """Opens the next query of a search that has none open, or ends it.

    Args:
        undone: A query to show again in place of the policy's choice, if its items still may be.
    """
    del search.guesses[:]
    if (pool := view.pool(search.settings.where, search.settings.exclude)) is None:
        search.state = pb.SEARCH_STATE_NO_CANDIDATES
        return
    step = _step(backend, view, search, pool)
    search.guesses.extend(
        GuessRecord(slot=slot, probability=None if math.isnan(probability) else probability)
        for slot, probability in step.guesses
    )
    shown, state, model_version = step.shown, step.state, view.record.model_version
    if undone and all(pool.allowed[slot] for slot in undone.shown):
        shown, state, model_version = undone.shown, undone.policy_state, undone.model_version
    if not len(shown):
        search.state = pb.SEARCH_STATE_CONFIDENT
    elif len(search.queries) >= search.settings.max_screens:
        search.state = pb.SEARCH_STATE_OUT_OF_SCREENS
    else:
        search.state = pb.SEARCH_STATE_OPEN
        search.queries.add(
            id=secrets.randbits(64),
            shown=shown,
            policy_state=state,
            model_version=model_version,
            create_time=backend.now(),
        )


def _step(backend: Backend, view: CatalogView, search: SearchRecord, pool: Pool) -> Step:
    settings, space = search.settings, view.positions.space
    hunt = Hunt(
        space=space,
        pool=pool,
        choices=settings.choices,
        history=_history(search.queries, view.table),
        goal=goal_of(settings),
        hint=hint_of(settings, view),
        noise=view.model.noise,
        memo=backend.memo,
    )
    state = search.queries[-1].policy_state if search.queries else b""
    rng = np.random.default_rng([settings.seed, len(search.queries)])
    policy = policy_of(settings, view)
    try:
        policy.check(space, hunt.goal)
    except UnsuitableError:
        # The catalog has changed under the search. The default policy can search any.
        step = Auto().step(view.positions.prepared(Auto()), hunt, b"", rng)
        return Step(step.shown, step.guesses)
    return policy.step(view.positions.prepared(policy), hunt, state, rng)


def _history(queries: Sequence[QueryRecord], table: ItemTable) -> list[Screen]:
    history = [_screen(query.SerializeToString()) for query in queries]
    return history if table.all_placed else [_placed_part(s, table.placed) for s in history]


@lru_cache(maxsize=8192)
def _screen(stored: bytes) -> Screen:
    """By bytes, because looking those up is far quicker than reading a record's fields."""
    query = QueryRecord.FromString(stored)
    return Screen(tuple(query.shown), tuple(_vote(v, query) for v in query.votes if not v.late))


def _vote(vote: VoteRecord, query: QueryRecord) -> Vote:
    picks = picks_of(vote, query)
    return Vote(picks, vote.trust) if vote.HasField("trust") else Vote(picks)


def _placed_part(screen: Screen, placed: Mask) -> Screen:
    """A screen without the items that have lost their position. The order of the rest holds."""
    votes = (Vote(tuple(p for p in vote.picks if placed[p]), vote.trust) for vote in screen.votes)
    return Screen(tuple(slot for slot in screen.shown if placed[slot]), tuple(votes))
