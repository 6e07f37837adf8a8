"""Open searches survive every change to their catalog, short of its deletion."""

import time
from datetime import timedelta

import numpy as np
import pytest

from tests.support.catalogs import shown
from tests.support.errors import refused
from warmer.testing import throwaway_server
from warmer_server.jobs import cleaning
from warmer_server.service.backend import Backend
from warmer_server.service.settings import BackendSettings


def twins(client, cloud):
    """Two searches that have been given the same answers; the first has been given one more."""
    searches = [client.start_search(cloud.name, seed=2) for _ in range(2)]
    for search, answers in zip(searches, (4, 3), strict=True):
        for _ in range(answers):
            search.pick(shown(search)[0])
    return searches


def keys_of(backend, head):
    """A catalog's keys and its searches' indexes, which are all named for its incarnation."""
    return list(backend.database.redis.scan_iter(f"*{head.incarnation}*", count=10_000))


def test_a_replacement_keeps_answers_by_id_even_in_other_dimensions(client, replica, cloud):
    undisturbed, search = twins(client, cloud)
    order = np.random.default_rng(0).permutation(300)
    wider = np.pad(cloud.vectors, ((0, 0), (2, 3)))[order] * 50

    client.create_catalog(cloud.name, ids=np.array(cloud.ids)[order], vectors=wider, replace=True)
    search = replica.get_search(search.id)
    search.pick(shown(search)[0])

    before, after = ([g.probability for g in s.guesses] for s in (undisturbed, search))
    assert after == pytest.approx(before, rel=0.01)
    assert cloud.person().play(search, "item-7").result.id == "item-7"


def test_a_pick_of_an_item_that_a_replacement_dropped_still_counts(client, cloud):
    undisturbed, search = twins(client, cloud)
    dropped = shown(search)
    kept = [row for row, item_id in enumerate(cloud.ids) if item_id not in dropped]

    ids = np.array(cloud.ids)[kept]
    client.create_catalog(cloud.name, ids=ids, vectors=cloud.vectors[kept], replace=True)
    search.pick(shown(search)[0])

    assert search.guesses[0].id == undisturbed.guesses[0].id
    assert search.guesses[0].probability == pytest.approx(undisturbed.guesses[0].probability, 0.02)


@pytest.mark.parametrize("policy", ["auto", "epsilon_net"])
@pytest.mark.parametrize("kind", ["vectors", "distances", "rankings", None])
def test_a_search_survives_a_replacement_by_anything(client, cloud, kind, policy):
    search = client.start_search(
        cloud.name, choices=4, policy=policy, hint=cloud.vectors[0], seed=2
    )
    search.pick(shown(search)[0])
    ids, points = cloud.ids[100:140], cloud.vectors[100:140, :3]
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    geometry = {"vectors": points, "distances": distances, "rankings": distances.argsort(axis=1)}

    given = {kind: geometry[kind]} if kind else {}
    client.create_catalog(cloud.name, ids=ids, replace=True, **given)

    assert set(shown(search.pick(shown(search)[0]))) <= set(ids)
    assert cloud.person().play(search, "item-123").result.id == "item-123"
    assert client.export_catalog(cloud.name).ids == ids


def test_a_replacement_keeps_its_settings_and_drops_the_old_data(client, backend, cloud):
    client.update_catalog(cloud.name, private_fields=["price"], retention=timedelta(days=2))
    client.upsert_items(cloud.name, ids=["item-1"], demand=[5])

    catalog = cloud.upload(client, replace=True)

    assert (catalog.private_fields, catalog.retention.days, catalog.learn) == (["price"], 2, False)
    assert all(
        item.metadata.keys() == {"colour"} for item in client.start_search(catalog.name).guesses
    )
    stored = [
        key for key in keys_of(backend, backend.catalogs.head(cloud.name)) if b"{catalog" in key
    ]
    assert len(stored) == 2  # One blob of ids and metadata, and one of vectors.


def test_deleting_a_catalog_leaves_nothing_for_its_namesake(client, backend, cloud):
    search, head = client.start_search(cloud.name), backend.catalogs.head(cloud.name)
    client.delete_catalog(cloud.name)
    assert cloud.name not in [catalog.name for catalog in client.list_catalogs()]
    cloud.upload(client)

    with refused("SEARCH_NOT_FOUND"):
        search.skip()
    cleaning.empty_trash(backend)
    assert (keys_of(backend, head), backend.searches.find(search.id)) == ([], None)
    assert cloud.name in [catalog.name for catalog in client.list_catalogs()]


def test_a_search_is_kept_until_its_retention_ends(start_store, tmp_path):
    # A store of its own, since a clock a year ahead would end the other tests' searches too.
    url, days = start_store(), [0]
    backend = Backend(BackendSettings(url, tmp_path), lambda: time.time() + days[0] * 86_400)
    with throwaway_server(f"--redis-url={url}") as server, server.client() as client:
        client.create_catalog("shoes", ids=["a", "b", "c"], retention=timedelta(days=30))
        abandoned = client.start_search("shoes")
        still_open = client.start_search("shoes", ttl=timedelta(days=40))

        for days[0], kept in [
            (29, {abandoned.id, still_open.id}),
            (31, {still_open.id}),
            (41, set()),
        ]:
            cleaning.enforce_retention(backend)
            assert {search.id for search in client.list_searches("shoes")} == kept
