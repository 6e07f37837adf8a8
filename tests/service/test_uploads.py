"""What an upload accepts, what it refuses, and that it comes back the same."""

import threading
import uuid

import numpy as np
import pytest

from tests.support.errors import refused, refused_on_the_wire
from warmer.testing import SimulatedPerson
from warmer.v1.catalog_pb2 import UploadCatalogRequest as Part
from warmer.v1.catalog_pb2_grpc import CatalogServiceStub
from warmer.v1.items_pb2 import Items, Vectors

IDS = ["a", "b", "c"]
SQUARE = [[0, 1, 2], [1, 0, 1], [2, 1, 0]]
CLOUD = np.random.default_rng(0).normal(size=(400, 3))


@pytest.mark.parametrize(
    ("given", "saying"),
    [
        ({"vectors": [[1, 2], [1, np.nan], [1, 2]]}, r'row 1 \(id "b"\): the vector holds NaN'),
        ({"vectors": [[1, 2], [1, 2], [np.inf, 2]]}, r'row 2 \(id "c"\): .* infinite'),
        ({"vectors": [[1, 2], [1, 2], [1]]}, r'row 2 \(id "c"\): .* 1 values, .* have 2'),
        ({"vectors": [[1, 2], [1, "x"], [1, 2]]}, r'row 1 \(id "b"\): .* list of numbers'),
        ({"vectors": [[1, 2], None, [1, 2]]}, r'row 1 \(id "b"\): .* list of numbers'),
        ({"vectors": [[1, 2], [1, [2]], [1, 2]]}, r'row 1 \(id "b"\): .* list of numbers'),
        ({"vectors": [[1, 2], [1e60, 2], [1, 2]]}, r'row 1 \(id "b"\): .* float32'),
        ({"vectors": [[1e-60], [2e-60], [3e-60]]}, r'row 0 \(id "a"\): .* float32'),
        ({"vectors": [[1, 2], [1, 2]]}, "3 ids and 2"),
        ({"vectors": [[], [], []]}, "at least one value"),
        ({"vectors": [[1, 2], [0, 0], [2, 1]], "metric": "cosine"}, r'row 1 \(id "b"\): .* zeros'),
        ({"ids": ["a", "b", "a"]}, r'row 2 \(id "a"\): row 0 has the same id'),
        ({"ids": [1, "1"]}, r'row 1 \(id "1"\): row 0 has the same id'),
        ({"ids": ["a", ""]}, "row 1 .*: the id is empty"),
        ({"ids": ["a", "\ud800"]}, "row 1 .*: the text is not valid Unicode"),
        ({"ids": []}, "at least one item"),
        ({"demand": [1, -2, 1]}, r'row 1 \(id "b"\): the demand is -2'),
        ({"demand": [1, 1, np.nan]}, r'row 2 \(id "c"\): the demand is nan'),
        ({"demand": [1, None, 1]}, r'row 1 \(id "b"\): the demand is None'),
        ({"metadata": [{}, {"price": np.nan}, {}]}, r'row 1 \(id "b"\): bad metadata'),
        ({"metadata": [{}, {}, "red"]}, r'row 2 \(id "c"\): .* JSON object'),
        ({"distances": [[0, 1], [1, 0], [2, 1]]}, r'row 2 \(id "c"\): .* not square'),
        ({"distances": [[*row, 1] for row in SQUARE]}, r'row 0 \(id "a"\): .* not square'),
        ({"distances": [[0, 1, 2], [-1, 0, 1], [2, 1, 0]]}, r'row 1 \(id "b"\): .* negative'),
        ({"distances": np.eye(3)}, "row 0 .*: .* similarities"),
        ({"rankings": [["b", "c"], ["a", "a"], ["a", "b"]]}, r'row 1 \(id "b"\): .* repeats'),
        ({"rankings": [["b", "c"], ["a", "z"], ["a", "b"]]}, r'row 1 \(id "b"\): .* "z"'),
        ({"rankings": [["b", "c"], ["a"], ["a", "b"]]}, r'row 1 \(id "b"\): .* not 2'),
        ({"vectors": SQUARE, "distances": SQUARE}, "only one of"),
    ],
)
def test_bad_items_are_named_and_nothing_is_kept(client, name, given, saying):
    with refused("BAD_ITEMS", saying):
        client.create_catalog(name, **{"ids": IDS} | given)
    with refused("CATALOG_NOT_FOUND"):
        client.get_catalog(name)


AWKWARD = {
    "float16": CLOUD.astype(np.float16),
    "integers": (CLOUD * 1000).astype(np.int32),
    "lists": CLOUD.tolist(),
    "tiny": CLOUD * 1e-20,
    "huge": CLOUD * 1e20,
    "far in float32": (CLOUD + 1e4).astype(np.float32),
    "farther than float32 resolves": CLOUD + 1e12,
    "two far clusters": CLOUD + 1e4 * (np.arange(400) % 2)[:, None],
    "an outlier": np.vstack([CLOUD[:-1], [[1e20] * 3]]),
    "by columns": np.asfortranarray(CLOUD),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_vectors_search_as_quickly_as_plain_ones(client, name, kind):
    vectors, ids = AWKWARD[kind], np.arange(400)
    client.create_catalog(name, ids=ids, vectors=vectors, learn=False)
    person = SimulatedPerson(ids, vectors)

    searches = [person.play(client.start_search(name, seed=1), target) for target in ids[::57]]

    assert [search.result.id for search in searches] == [str(target) for target in ids[::57]]
    assert np.mean([search.screens for search in searches]) < 11  # Blind, it would take 100.
    exported = client.export_catalog(name).vectors
    np.testing.assert_allclose(exported - exported[0], np.subtract(vectors, vectors[0]), 1e-5, 2e-3)


@pytest.mark.parametrize(
    "given",
    [
        {"vectors": [[1.0]]},
        {"vectors": CLOUD[:3]},
        {"vectors": np.ones((30, 2))},
        {"vectors": np.zeros((30, 2))},
        {"vectors": np.repeat(CLOUD[:2], 15, axis=0), "metric": "cosine"},
        {"vectors": CLOUD[:30], "demand": np.zeros(30)},
        {"vectors": CLOUD[:30], "demand": np.arange(30) % 2},
        {"vectors": CLOUD[:30], "demand": 10.0 ** np.linspace(-300, 300, 30)},
    ],
)
def test_every_item_of_a_degenerate_catalog_is_reached(client, name, given):
    ids = range(len(given["vectors"]))
    client.create_catalog(name, ids=ids, learn=False, **given)
    person = SimulatedPerson(ids, given["vectors"])
    for target in ids:
        search = client.start_search(name, choices=8, max_screens=40, seed=target)
        assert len(search.query.items) == min(8, len(ids))
        assert person.play(search, target).state == "found"


def test_cosine_ignores_length(client, name):
    directions = CLOUD / np.linalg.norm(CLOUD, axis=1, keepdims=True)
    stretched = directions * 10 ** np.random.default_rng(1).uniform(-15, 15, (400, 1))
    client.create_catalog(name, ids=range(400), vectors=stretched, metric="cosine", learn=False)
    person = SimulatedPerson(range(400), directions)
    screens = [person.play(client.start_search(name, seed=1), t).screens for t in range(8)]
    assert np.mean(screens) < 11


def test_demand_brings_popular_items_first(client, name):
    demand = np.where(np.arange(400) == 123, 1e4, 1)
    client.create_catalog(name, ids=range(400), vectors=CLOUD, demand=demand, learn=False)
    assert "123" in [item.id for item in client.start_search(name).query.items]


def test_a_catalog_larger_than_one_message_comes_back_the_same(client, name):
    rng = np.random.default_rng(0)
    ids = ["007", " a\tb ", "{é}*", "\x00", *(f"{row:0300}" for row in range(1996))]
    vectors, demand = rng.normal(size=(2000, 700)).astype(np.float32), rng.random(2000)
    metadata = [{"n": 2**70 + row, "text": "字" * 800, "tags": [1.5, None]} for row in range(2000)]
    client.create_catalog(name, ids=ids, vectors=vectors, demand=demand, metadata=metadata)

    exported = client.export_catalog(name)

    assert (exported.ids, exported.metadata) == (ids, metadata)
    assert np.array_equal(exported.vectors, vectors)
    assert np.array_equal(exported.demand, demand)
    vectors[1999, 5] = np.nan
    with refused("BAD_ITEMS", "row 1999"):
        client.create_catalog(name, ids=ids, vectors=vectors, replace=True)


def test_distances_rankings_and_bare_ids_come_back_the_same(client, name):
    client.create_catalog(name, ids=IDS, distances=SQUARE)
    assert client.export_catalog(name).distances.tolist() == SQUARE

    as_rows = [[1, 2], [2, 0], [1, 0]]
    for rankings in (["bc", "ca", "ba"], as_rows, np.array([[0, 1, 2], [1, 2, 0], [2, 1, 0]])):
        client.create_catalog(name, ids=IDS, rankings=rankings, replace=True)
        assert client.export_catalog(name).rankings.tolist() == as_rows
    client.create_catalog(name, ids=[7, 0, 1], rankings=[[0, 1], [1, 7], [0, 7]], replace=True)
    exported = client.export_catalog(name)
    assert (exported.ids, exported.rankings.tolist()) == (["7", "0", "1"], as_rows)

    client.create_catalog(name, ids=IDS, replace=True)
    exported = client.export_catalog(name)
    assert (exported.ids, exported.vectors, exported.catalog.geometry) == (IDS, None, "none")


@pytest.mark.parametrize("name", ["{a}:*", "../../etc", "Schuhe größe 42", "50%"])
def test_a_name_is_only_text(client, name):
    client.create_catalog(name, ids=IDS, learn=False)
    assert client.start_search(name).catalog == name
    client.delete_catalog(name)


@pytest.mark.parametrize("name", ["", " shoes", "a\nb", "x" * 129])
def test_a_name_that_would_mislead_is_refused(client, name):
    with refused("BAD_REQUEST", "name must be"):
        client.create_catalog(name, ids=IDS)


def parts(name, *batches, **header):
    yield Part(header=Part.Header(name=name, **header))
    for ids in batches:
        values = np.arange(len(ids), dtype="<f4").tobytes()
        yield Part(items=Items(ids=ids, vectors=Vectors(dimensions=1, values=values)))


def test_an_upload_that_breaks_off_changes_nothing(client, channel, cloud):
    upload, before = CatalogServiceStub(channel).UploadCatalog, client.get_catalog(cloud.name)
    with refused_on_the_wire("UPLOAD_INCOMPLETE", "after 3 items"):
        upload(parts(cloud.name, IDS, replace=True))

    sent, cancelled = threading.Event(), threading.Event()

    def stalling():
        yield from parts(cloud.name, IDS, replace=True)
        sent.set()
        cancelled.wait()

    call = upload.future(stalling())
    sent.wait()
    call.cancel()
    cancelled.set()
    assert client.get_catalog(cloud.name) == before


def test_the_server_checks_across_batches(channel, name):
    with refused_on_the_wire("BAD_ITEMS", 'row 4 (id "b"): row 1 has the same id'):
        CatalogServiceStub(channel).UploadCatalog(
            iter([*parts(name, IDS, ["d", "b"]), Part(commit=True)])
        )


def test_an_upload_is_safe_to_repeat_but_does_not_overwrite_another(client, channel, name):
    whole = [*parts(name, IDS, request_id=str(uuid.uuid4())), Part(commit=True)]
    upload = CatalogServiceStub(channel).UploadCatalog
    assert upload(iter(whole)) == upload(iter(whole))
    with refused("CATALOG_EXISTS", "replace"):
        client.create_catalog(name, ids=["other"])
