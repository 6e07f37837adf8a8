"""Upserts and deletes while searches run, and the compaction that follows them."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pytest

from tests.support.catalogs import make_cloud, shown
from tests.support.errors import refused
from tests.support.waiting import eventually
from warmer_server.jobs.compacting import trim_logs
from warmer_server.service.backend import Backend
from warmer_server.service.catalogs.compaction import compact
from warmer_server.service.settings import BackendSettings
from warmer_server.service.views.view import CatalogView

# These have one CRC-32, by which ids are looked up.
TWINS = ["plumless", "buckeroo"]


def contents(client, name):
    data = client.export_catalog(name)
    columns = zip(data.vectors.tolist(), data.demand.tolist(), data.metadata, strict=True)
    return dict(zip(data.ids, columns, strict=True))


def test_the_next_screen_at_any_replica_has_the_change(client, replica, cloud):
    search = replica.start_search(cloud.name, choices=16)
    on_screen = shown(search)

    client.upsert_items(cloud.name, ids=["new"], vectors=[[0, 0, 0, 0]])
    client.delete_items(cloud.name, cloud.ids[1:])

    assert set(shown(search.pick(on_screen[0]))) == {"item-0", "new"}


def test_a_moved_item_is_found_where_it_now_is(client, replica, cloud):
    replica.start_search(cloud.name)
    cloud.vectors[7] = -3 * cloud.vectors[7]
    client.upsert_items(cloud.name, ids=["item-7"], vectors=cloud.vectors[7:8])

    search = replica.start_search(cloud.name, choices=4, seed=0)

    assert cloud.person().play(search, "item-7").screens <= 7


def test_what_an_upsert_leaves_out_stays(client, name):
    given = {"vectors": [[1], [2]], "demand": [2, 6], "metadata": [{"x": 1, "y": 2}, {"x": 3}]}
    client.create_catalog(name, ids=["a", "b"], **given)

    client.upsert_items(name, ids=["a"], metadata=[{"x": None, "z": 4}])
    client.upsert_items(name, ids=["c"], vectors=[[5]], metadata=[{"x": None}])
    client.delete_items(name, "b")
    client.upsert_items(name, ids=["b"], vectors=[[9]])

    assert contents(client, name) == {
        "a": ([1], 2, {"y": 2, "z": 4}),
        "b": ([9], 3, {}),
        "c": ([5], 4, {}),
    }


@pytest.mark.parametrize(
    ("given", "saying"),
    [
        ({"ids": ["item-1", "new"], "demand": [1, 1]}, 'row 1 .id "new".*needs a vector'),
        ({"ids": ["item-1"], "vectors": [[1, 2]]}, "has 2 values"),
        ({"ids": ["item-1", "item-2"], "demand": [1, -1]}, "row 1.*the demand is -1"),
    ],
)
def test_a_bad_upsert_changes_nothing(client, cloud, given, saying):
    before = client.get_catalog(cloud.name)
    with refused("BAD_ITEMS", saying):
        client.upsert_items(cloud.name, **given)
    assert client.get_catalog(cloud.name) == before


def test_ids_with_one_hash_stay_apart(client, name):
    client.create_catalog(name, ids=TWINS, vectors=[[1], [2]])
    client.create_catalog(name, ids=TWINS[::-1], vectors=[[3], [4]], replace=True)
    client.delete_items(name, TWINS[1])

    assert contents(client, name) == {TWINS[0]: ([4], 1, {})}


def test_a_catalog_that_was_emptied_can_be_filled_again(client, backend, name):
    client.create_catalog(name, ids=["a"], vectors=[[1]])
    client.delete_items(name, "a")
    compact(backend, name)
    assert (client.start_search(name).state, client.list_items(name)) == ("no_candidates", [])

    client.upsert_items(name, ids=range(9), vectors=np.arange(9)[:, None])

    assert len(shown(client.start_search(name, choices=16))) == 9


def test_more_ids_than_fit_one_message_are_deleted(client, name):
    ids = [f"{row:01000}" for row in range(5000)]
    client.create_catalog(name, ids=ids)

    assert client.delete_items(name, ids[1:]).item_count == 1


def test_pages_of_items_skip_the_deleted(client, name):
    client.create_catalog(name, ids=range(12_000))
    client.delete_items(name, range(500, 10_000))

    listed = [int(item.id) for item in client.list_items(name)]

    assert listed == [*range(500), *range(10_000, 12_000)]


def test_writers_and_compaction_at_once_lose_nothing(client, replica, backend, cloud):
    expected = contents(client, cloud.name)

    def write(writer):
        rng, through = np.random.default_rng(writer), (client, replica)[writer % 2]
        for turn in range(15):
            vector, old_id = rng.integers(-9, 9, 4).tolist(), cloud.ids[writer * 15 + turn]
            item_id = f"new-{writer}-{turn % 10}"
            through.upsert_items(
                cloud.name, ids=[item_id], vectors=[vector], demand=[turn], metadata=[{"n": turn}]
            )
            through.delete_items(cloud.name, old_id)
            expected[item_id] = (vector, turn, {"n": turn})
            del expected[old_id]
            assert old_id not in shown(through.start_search(cloud.name, choices=16))

    with ThreadPoolExecutor() as threads:
        writers = [threads.submit(write, writer) for writer in range(4)]
        while not all(writer.done() for writer in writers):
            compact(backend, cloud.name)
            time.sleep(0.05)
    assert [writer.result() for writer in writers] == [None] * 4
    assert contents(client, cloud.name) == contents(replica, cloud.name) == expected
    assert client.get_catalog(cloud.name).item_count == len(expected)


def test_old_versions_leave_redis(client, redis_url, tmp_path, name):
    backend = Backend(BackendSettings(redis_url, tmp_path), lambda: time.time() + 61)
    cloud = make_cloud(name, size=600)
    cloud.upload(client, learn=False)

    for turn in range(1, 3):
        client.upsert_items(name, ids=cloud.ids, vectors=cloud.vectors + turn)
        eventually(lambda turn=turn: backend.catalogs.head(name).snapshot.number == turn)
    trim_logs(backend)

    stored = backend.database.redis.scan_iter(f"*{{catalog:{name}}}:*", count=10_000)
    assert [key.split(b":")[-2] for key in stored] == [b"blob", b"blob"]
    assert np.array_equal(client.export_catalog(name).vectors, cloud.vectors + 2)


def test_a_replica_that_missed_trimmed_changes_loads_anew(client, replica, backend, cloud):
    search = replica.start_search(cloud.name, choices=16)
    client.delete_items(cloud.name, cloud.ids[2:])
    compact(backend, cloud.name)
    backend.catalogs.trim_log(backend.catalogs.head(cloud.name))

    assert set(shown(search.skip())) == {"item-0", "item-1"}


def test_a_slow_load_stalls_neither_its_own_catalog_nor_another(
    client, backend, cloud, monkeypatch
):
    large = make_cloud(f"{cloud.name}-large", size=600, dimensions=8000)
    large.upload(client, learn=False)
    backend.views.current(large.name)
    compact(backend, large.name)
    client.delete_items(large.name, "item-0")
    may_load, loads, of_snapshot = threading.Event(), count(), CatalogView.of_snapshot

    def held_up(sources, head):
        if head.name == large.name:
            next(loads)
            may_load.wait()
        return of_snapshot(sources, head)

    monkeypatch.setattr(CatalogView, "of_snapshot", held_up)
    try:
        for _ in range(3):
            head, view = backend.views.with_head(large.name)
            assert (view.table.live[0], view.record.table_blob == head.table_blob) == (False, False)
        assert backend.views.current(cloud.name).record.item_count == 300
    finally:
        may_load.set()
    assert (backend.views.current(large.name).record, next(loads)) == (head, 1)
