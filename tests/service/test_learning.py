"""Fits, and the models that they leave."""

import numpy as np
import pytest

from tests.support.catalogs import shown
from tests.support.crowds import make_world
from tests.support.errors import refused
from tests.support.waiting import eventually
from warmer import State
from warmer.people import Person


@pytest.fixture
def taught(client, world):
    client.add_comparisons(world.name, world.comparisons(600))
    assert client.learn(world.name).changed
    return world


def versions(client, name):
    return [(model.version, model.live) for model in client.list_models(name)]


def test_searches_teach_a_catalog_and_later_ones_are_shorter(client, world):
    before = sum(world.search(client, target).screens for target in list(range(60)) * 2)

    report = client.learn(world.name)

    assert (report.changed, report.searches, report.picks) == (True, 120, before - 120)
    assert report.accuracy_after > report.accuracy_before + 0.1
    assert report.gain.mean > report.gain.standard_error > 0
    assert report.screens_after.mean < report.screens_before.mean
    assert (report.model.version, report.model.live, report.choices) == (1, True, 4)
    after = [world.search(client, target, learn=False) for target in range(60)]
    assert {search.model_version for search in after} == {1}
    assert 2 * sum(search.screens for search in after) < 0.85 * before


def test_a_catalog_learns_by_itself_and_every_replica_follows(client, replica, name):
    world = make_world(name)
    world.upload(client, learn=None)
    first_screen = shown(replica.start_search(name, choices=8, seed=1))

    client.add_comparisons(name, world.comparisons(600))

    eventually(lambda: client.get_catalog(name).model_version)
    here, there = (caller.start_search(name, choices=8, seed=1) for caller in (client, replica))
    assert here.model_version == there.model_version == 1
    assert shown(here) == shown(there) != first_screen


def test_with_nothing_to_learn_from_nothing_changes(client, world):
    report = client.learn(world.name)

    assert (report.changed, report.picks, report.model.version) == (False, 0, 0)
    assert report.accuracy_after is report.screens_after is None
    assert client.list_models(world.name) == client.list_respondents(world.name) == []


def test_the_same_log_is_not_fitted_twice(client, taught):
    report = client.learn(taught.name)

    assert (report.up_to_date, report.changed, report.model.version) == (True, False, 1)
    assert report.accuracy_after > report.accuracy_before


def test_a_fit_that_is_no_better_does_not_go_live(client, taught):
    learned = client.export_catalog(taught.name, learned=True).vectors
    client.add_comparisons(taught.name, taught.comparisons(1500, seed=1, habits=Person(lapse=1)))

    report = client.learn(taught.name)

    is_clear = report.gain.mean > report.gain.standard_error
    assert (report.held_out > 0, report.changed) == (True, is_clear)
    if not is_clear:
        assert np.array_equal(client.export_catalog(taught.name, learned=True).vectors, learned)


def test_an_open_search_survives_a_new_model_and_its_restoration(client, world):
    search, person = client.start_search(world.name, seed=0, learn=False), world.person()
    search.pick(shown(search)[0])
    open_query = search.query
    client.add_comparisons(world.name, world.comparisons(600))
    client.learn(world.name)

    assert client.next_query(search.id).query == open_query
    assert search.pick(shown(search)[0]).model_version == 1
    client.restore_model(world.name, 0)
    assert search.skip().model_version == 0
    client.restore_model(world.name, 1)
    assert person.play(search, "item-7").state == State.FOUND


def test_models_are_listed_and_restored_exactly(client, taught):
    name = taught.name
    first = client.export_catalog(name, learned=True).vectors
    client.restore_model(name, 0)
    client.add_comparisons(name, taught.comparisons(100, seed=1))
    client.learn(name)
    assert versions(client, name) == [(2, True), (1, False)]

    for _ in range(2):
        restored = client.restore_model(name, 1)

    assert (restored.version, restored.live, restored.picks) == (1, True, 600)
    assert versions(client, name) == [(2, False), (1, True)]
    assert np.array_equal(client.export_catalog(name, learned=True).vectors, first)
    with refused("MODEL_NOT_FOUND", "no model 3"):
        client.restore_model(name, 3)


def test_a_new_item_is_placed_from_its_vector(client, taught):
    # To people it is item 0, though its vector is far from that item's.
    twin = taught.vectors[0] * [1, 1, -1, -1, -1, -1]
    client.upsert_items(taught.name, ids=["twin"], vectors=[twin])

    learned = client.export_catalog(taught.name, learned=True)

    assert taught.agreement(learned) > 0.85 > taught.agreement(client.export_catalog(taught.name))
    distances = np.linalg.norm(learned.vectors[:-1] - learned.vectors[-1], axis=1)
    assert 0 in distances.argsort()[:6]
    assert client.start_search(taught.name, choices=8).found("twin").state == State.FOUND


def test_replacing_the_vectors_refits_from_the_same_log(client, taught):
    name, kept = taught.name, slice(5, None)
    wider = np.hstack([taught.vectors, taught.vectors[:, 2:4]])
    taught.ids, taught.vectors = taught.ids[kept], wider[kept]

    taught.upload(client, replace=True, learn=True)

    eventually(lambda: client.get_catalog(name).model_version)
    assert versions(client, name) == [(2, True)]
    assert 300 < client.list_models(name)[0].picks < 600
    assert taught.agreement(client.export_catalog(name, learned=True)) > 0.85
    with refused("MODEL_NOT_FOUND"):
        client.restore_model(name, 1)


def test_a_catalog_of_ids_is_searchable_at_once_and_learns_from_its_questions(client, name):
    world = make_world(name, size=30)
    world.upload(client, vectors=None)
    points = dict(zip(world.ids, world.perceived, strict=True))
    before = sum(world.search(client, target, learn=False).screens for target in range(30))

    def answer(question):
        ids = [item.id for item in question.items]
        anchor = points[question.anchor.id]
        return question.answer(min(ids, key=lambda i: np.linalg.norm(points[i] - anchor)))

    for seed in range(2):
        questions = client.get_questions(name, 500, choices=4, seed=seed)
        assert client.add_comparisons(name, map(answer, reversed(questions))) == 500
        client.learn(name)

    assert world.agreement(client.export_catalog(name, learned=True)) > 0.8
    assert sum(world.search(client, target).screens for target in range(30)) < 0.8 * before
    client.upsert_items(name, ids=["new"])
    asked = client.get_questions(name, 300, seed=0)
    assert "new" in {question.anchor.id for question in asked}


def test_the_demand_follows_the_targets_and_leaves_the_rest_reachable(client, world):
    for turn in range(80):
        client.start_search(world.name).end(target=world.ids[turn % 2])

    report = client.learn(world.name)

    assert (report.changed, report.picks, report.model.dimensions) == (True, 0, 0)
    assert report.model.learned_demand > 0.5
    assert set(world.ids[:2]) <= set(shown(client.start_search(world.name, choices=4)))
    assert world.search(client, 59).state == State.FOUND


def test_one_respondent_cannot_drag_the_demand(client, world):
    for turn in range(120):
        who, target = ("fan", 0) if turn % 2 else (f"shopper-{turn}", turn // 2)
        client.start_search(world.name, respondent=who).end(target=world.ids[target])

    assert client.learn(world.name).model.learned_demand < 0.05


def test_a_deleted_catalog_leaves_no_key(client, backend, taught):
    name = taught.name
    client.add_comparisons(name, taught.comparisons(10, respondents=["w1"]))
    taught.search(client, 3)
    client.learn(name)
    taught.search(client, 4)

    client.delete_catalog(name)

    eventually(lambda: not any(backend.database.redis.scan_iter(f"*{name}*", count=10_000)))
    eventually(lambda: all(entry.catalog != name for entry in backend.searches.outbox()))
    with refused("CATALOG_NOT_FOUND"):
        client.learn(name)
    taught.upload(client)
    assert (client.learn(name).picks, client.list_models(name)) == (0, [])


@pytest.mark.parametrize("geometry", ["distances", "rankings"])
def test_a_catalog_without_vectors_learns_too(client, world, geometry):
    distances = np.linalg.norm(world.vectors[:, None] - world.vectors, axis=2)
    given = {"distances": distances, "rankings": distances.argsort()[:, 1:]}[geometry]
    world.upload(client, vectors=None, replace=True, **{geometry: given})
    client.add_comparisons(world.name, world.comparisons(1500))

    assert client.learn(world.name).changed

    assert world.agreement(client.export_catalog(world.name, learned=True)) > 0.8
    assert world.search(client, 3).state == State.FOUND
