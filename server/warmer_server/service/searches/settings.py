"""A search's settings: their defaults, their checks, and their meaning to the engine."""

import dataclasses
import math
import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np

from warmer.errors import Reason, WarmerError, quoted
from warmer.v1 import catalog_pb2, items_pb2
from warmer.v1 import search_pb2 as pb
from warmer_server.engine.policies import POLICIES
from warmer_server.engine.policy import Goal, Hint, Policy, UnsuitableError
from warmer_server.service import metadata
from warmer_server.service.checks import bad_request, check_range, milliseconds, unpack
from warmer_server.service.limits import Limit, Limits
from warmer_server.service.views.view import CatalogView

Settings = pb.StartSearchRequest

MOST_CHOICES = 16
_NEAREST_SCREENS = 200
_TTL_SECONDS = 86_400


def with_defaults(request: Settings, limits: Limits) -> Settings:
    screens = _NEAREST_SCREENS if request.goal == pb.GOAL_NEAREST else math.inf
    settings = Settings(
        choices=2,
        policy=pb.Policy(name="auto"),
        goal=pb.GOAL_FIND,
        votes=1,
        max_screens=int(min(screens, limits[Limit.SCREENS])),
        seed=secrets.randbits(64),
        learn=True,
    )
    settings.MergeFrom(request)
    settings.ClearField("request_id")
    ttl = milliseconds("ttl", request.ttl) if request.HasField("ttl") else _TTL_SECONDS * 1000
    settings.ttl.FromMilliseconds(ttl)
    return settings


def check_new(settings: Settings, view: CatalogView, limits: Limits) -> None:
    check_changeable(settings, view, limits)
    if settings.goal not in pb.Goal.values():
        raise bad_request(f"{settings.goal} is not a goal")
    if settings.max_screens < 1:
        raise bad_request(f"max_screens must be at least 1, not {settings.max_screens}")
    limits.check(Limit.SCREENS, settings.max_screens, "max_screens")
    limits.check(Limit.TTL_DAYS, math.ceil(settings.ttl.ToMilliseconds() / 86_400_000), "ttl")
    limits.check(Limit.FIELDS, len(settings.labels), "labels")
    for text in (settings.respondent, *settings.labels, *settings.labels.values()):
        limits.check(Limit.ID_BYTES, len(text.encode()), quoted(text))
    limits.check(Limit.METADATA_BYTES, len(settings.metadata_json.encode()))
    if problem := metadata.fault_in(settings.metadata_json):
        raise bad_request(problem)
    _check_hint(settings.hint, view, limits)
    try:
        policy = policy_of(settings, view)
    except UnsuitableError as error:
        raise bad_request(f"policy {settings.policy.name}: {error}") from None
    try:
        policy.check(view.positions.space, goal_of(settings))
    except UnsuitableError as error:
        message = f"policy {settings.policy.name} cannot search {quoted(settings.catalog)}: {error}"
        raise WarmerError(Reason.POLICY_UNSUITABLE, message) from None


def check_changeable(settings: Settings, view: CatalogView, limits: Limits) -> None:
    """Checks the settings that UpdateSearch can change."""
    check_range("choices", settings.choices, 2, MOST_CHOICES)
    limits.check(Limit.VOTES, settings.votes, "votes")
    check_range("votes", settings.votes, 1, limits[Limit.VOTES])
    check_filters(settings.where, settings.exclude, limits)
    view.slots_of(settings.exclude)


def check_filters(
    where: Sequence[items_pb2.Condition], exclude: Sequence[str], limits: Limits
) -> None:
    limits.check(Limit.FILTER_VALUES, len(exclude), "exclude")
    limits.check(Limit.FIELDS, len(where), "where")
    limits.check(Limit.FILTER_VALUES, sum(len(c.one_of.values) for c in where), "where")
    for condition in where:
        about = f"where[{quoted(condition.field)}]"
        limits.check(Limit.ID_BYTES, len(condition.field.encode()), about)
        test = condition.WhichOneof("test")
        values = [condition.equals] if test == "equals" else condition.one_of.values
        bounds = [bound for _, bound in condition.range.ListFields()]
        if test is None or (test == "range" and not bounds):
            raise bad_request(f"{about}: give a value, a list of values, or at least one bound")
        if not all(value.WhichOneof("kind") for value in values):
            raise bad_request(f"{about}: a value is empty")
        limits.check(Limit.ID_BYTES, max((len(v.text.encode()) for v in values), default=0), about)
        if any(map(math.isnan, [*bounds, *(value.number for value in values)])):
            raise bad_request(f"{about}: NaN matches nothing")


def _check_hint(hint: pb.Hint, view: CatalogView, limits: Limits) -> None:
    count = len(hint.ids)
    if hint.HasField("vectors"):
        rows, origin = unpack(hint.vectors, "hint")
        count += len(rows)
        if rows.shape[1] != view.record.dimensions:
            has = f"{view.record.dimensions:,}" if view.record.dimensions else "no vectors"
            raise bad_request(f"the hint has {rows.shape[1]:,} values, and the catalog has {has}")
        if not np.isfinite(rows).all():
            raise bad_request("the hint holds NaN or an infinite value")
        if view.record.metric == catalog_pb2.METRIC_COSINE and not (rows + origin).any(1).all():
            raise bad_request("the hint is all zeros, so it has no direction for cosine")
    limits.check(Limit.HINTS, count)
    view.slots_of(hint.ids)


def goal_of(settings: Settings) -> Goal:
    return Goal.NEAREST if settings.goal == pb.GOAL_NEAREST else Goal.FIND


def policy_of(settings: Settings, view: CatalogView) -> Policy:
    asked = settings.policy
    if (kind := POLICIES.get(asked.name)) is None:
        raise bad_request(f"there is no policy {quoted(asked.name)}; use {', '.join(POLICIES)}")
    chosen: dict[str, Any] = dict(asked.settings)
    if "start" in chosen or not all(map(math.isfinite, chosen.values())):
        raise bad_request("a policy's settings must be finite numbers, and its start an item's id")
    if asked.start:
        [chosen["start"]] = view.slots_of([asked.start])
    known = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
    for name in chosen.keys() - known:
        offer = f"it has {', '.join(known)}" if known else "it has none"
        raise bad_request(f"policy {asked.name} has no setting {quoted(name)}; {offer}")
    return kind(**chosen)


def hint_of(settings: Settings, view: CatalogView) -> Hint | None:
    """What still makes sense of the hint, since the catalog may have been replaced."""
    if not settings.HasField("hint"):
        return None
    items = np.array(
        [s for s in view.slots_of(settings.hint.ids) if view.table.placed[s]], np.int64
    )
    points = None
    vectors = settings.hint.vectors
    if vectors.values and vectors.dimensions == view.record.dimensions:
        rows, origin = unpack(vectors, "hint")
        points = view.positions.place(rows + origin, np.full(len(rows), -1))
    return Hint(items, points) if len(items) or points is not None else None
