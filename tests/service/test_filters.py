"""`where` and `exclude`: no new screen breaks them, whatever changes meanwhile."""

import operator

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.catalogs import shown
from warmer._wire.settings import to_conditions
from warmer_server.service.catalogs.compaction import compact

SCALARS = st.sampled_from(
    [0, 1, 1.0, -0.0, 2.5, -3, True, False, "1", "", "True", "né", 2**53, 2**53 + 1, 2.0**53, 1e300]
)
VALUES = st.none() | SCALARS | st.lists(SCALARS | st.just([1]), max_size=3) | st.just({"a": 1})
FIELDS = st.sampled_from(["a", 'quote"d', "ü"])
OBJECTS = st.none() | st.dictionaries(FIELDS, VALUES)
BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
RANGES = st.dictionaries(st.sampled_from([*BOUNDS]), st.sampled_from([-3, 0, 1, 2.5]), min_size=1)
WHERES = st.dictionaries(FIELDS, SCALARS | st.lists(SCALARS) | RANGES, min_size=1, max_size=2)


def passes(held, test):
    """The rule as the manual gives it."""
    entries = held if isinstance(held, list) else [held]
    if isinstance(test, dict):
        numbers = [entry for entry in entries if type(entry) in (int, float)]
        return any(all(BOUNDS[b](n, limit) for b, limit in test.items()) for n in numbers)
    wanted = test if isinstance(test, list) else [test]
    return any(e == w and (type(e) is bool) == (type(w) is bool) for e in entries for w in wanted)


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    objects=st.lists(OBJECTS, min_size=8, max_size=8),
    edits=st.lists(st.tuples(st.integers(0, 9), OBJECTS | st.just("delete")), max_size=4),
    wheres=st.lists(WHERES, min_size=4, max_size=4),
)
def test_filters_follow_the_rule_through_edits_and_compaction(
    client, backend, name, objects, edits, wheres
):
    client.create_catalog(name, ids=range(8), metadata=objects, replace=True)
    truth = {str(row): dict(fields or {}) for row, fields in enumerate(objects)}

    def check():
        view = backend.views.current(name)
        for where in wheres:
            pool = view.pool(to_conditions(where), ())
            passing = {view.table.id_of(s) for s in np.flatnonzero(pool.allowed)} if pool else set()
            assert passing == {
                item_id
                for item_id, fields in truth.items()
                if all(passes(fields.get(field), test) for field, test in where.items())
            }

    check()
    for row, edit in edits:
        if edit != "delete":
            client.upsert_items(name, ids=[row], metadata=[edit])
            truth.setdefault(str(row), {}).update(edit or {})
        elif truth.pop(str(row), None) is not None:
            client.delete_items(name, row)
        check()
    compact(backend, name)
    check()


def test_every_screen_and_guess_passes(client, cloud):
    where = {"colour": ["red", "blue"], "price": {"gte": 30, "lt": 200}}
    excluded = [f"item-{row}" for row in range(30, 90)]
    allowed = {f"item-{row}" for row in range(90, 200) if row % 3 != 1}
    search = client.start_search(cloud.name, choices=16, where=where, exclude=excluded)

    seen = set()
    for _ in range(12):
        seen |= {*shown(search), *(guess.id for guess in search.guesses)}
        search.pick(shown(search)[0])
    assert seen == allowed


def test_a_narrow_filter_shortens_the_search(client, cloud):
    def screens(**options):
        targets = [f"item-{row}" for row in range(10)]
        started = (client.start_search(cloud.name, seed=n, **options) for n in range(10))
        return sum(cloud.person().play(s, t).screens for s, t in zip(started, targets, strict=True))

    assert screens(where={"price": {"lt": 10}}) < 0.6 * screens()


def test_an_item_that_sells_out_leaves_a_search_at_another_replica(client, replica, cloud):
    search = replica.start_search(cloud.name, choices=16, where={"price": {"lt": 4}})
    assert len(shown(search)) == 4

    client.upsert_items(cloud.name, ids=["item-0", "item-9"], metadata=[{"price": 7}, {"price": 1}])

    assert set(shown(search.skip())) == {"item-1", "item-2", "item-3", "item-9"}


@pytest.mark.parametrize(
    "narrowing",
    [
        {"where": {"colour": "mauve"}},
        {"where": {"colour": []}},
        {"where": {"no such field": 1}},
        {"where": {"price": 5}, "exclude": ["item-5"]},
    ],
)
def test_a_filter_that_matches_nothing_says_so_and_can_be_widened(client, cloud, narrowing):
    search = client.start_search(cloud.name)
    search.pick(shown(search)[0])

    assert search.update(**narrowing).state == "no_candidates"
    assert search.update(where={}, exclude=[]).screens == 2
    assert cloud.person().play(search, "item-5").result.id == "item-5"


def test_made_up_fields_are_not_indexed(backend, cloud, tmp_path):
    view = backend.views.current(cloud.name)
    view.pool(to_conditions({"price": 1}), ())
    entries = set(tmp_path.glob("entry-*"))

    assert view.pool(to_conditions({f"field {n}": 1 for n in range(20)}), ()) is None
    assert set(tmp_path.glob("entry-*")) == entries


def test_a_change_that_a_filter_ignores_keeps_its_pool(client, backend, cloud):
    red = to_conditions({"colour": "red"})
    view = backend.views.current(cloud.name)
    tokens = view.pool(red, ()).token, view.pool((), ()).token

    client.upsert_items(cloud.name, ids=["item-3"], metadata=[{"price": 1}])

    view = backend.views.current(cloud.name)
    assert (view.pool(red, ()).token, view.pool((), ()).token) == tokens


@pytest.mark.parametrize("change", [{"metadata": [{"colour": "blue"}]}, {"demand": [9]}])
def test_a_change_to_a_pool_gives_it_a_new_token(client, backend, cloud, change):
    red = to_conditions({"colour": "red"})
    token = backend.views.current(cloud.name).pool(red, ()).token

    client.upsert_items(cloud.name, ids=["item-3"], **change)

    assert backend.views.current(cloud.name).pool(red, ()).token is not token
