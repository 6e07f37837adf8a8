"""The jobs, run by hand on a store that no server works on, so that a test decides each step."""

import time
from functools import partial

import pytest

from tests.support.crowds import make_world
from tests.support.errors import refused
from warmer._wire.comparisons import to_batches
from warmer.testing import throwaway_server
from warmer.v1 import learning_pb2 as pb
from warmer.v1 import search_pb2
from warmer_server.jobs.learning import fit_now, is_due
from warmer_server.service.access import Caller
from warmer_server.service.backend import Backend
from warmer_server.service.learning import fitting, upkeep
from warmer_server.service.learning.comparisons import add_comparisons
from warmer_server.service.learning.lessons import lesson_of_search
from warmer_server.service.learning.models import list_models, restore_model
from warmer_server.service.learning.requests import learn
from warmer_server.service.searches import lifecycle
from warmer_server.service.settings import BackendSettings

NAMES = ["twice", "stalled", "failing", "restored", "due", "kept"]


@pytest.fixture(scope="module")
def quiet_store(start_store):
    """It has a catalog for each test."""
    url = start_store()
    with throwaway_server(f"--redis-url={url}") as server, server.client() as client:
        for name in NAMES:
            make_world(name).upload(client, learn=True)
    return url


class Catalog:
    def __init__(self, url, folder, name):
        self.skew = 0
        self.backend = Backend(BackendSettings(url, folder), lambda: time.time() + self.skew)
        self.name = name
        self.store = self.backend.learning(self.head)

    @property
    def head(self):
        return self.backend.catalogs.head(self.name)

    def call(self, use_case, request):
        return use_case(self.backend, Caller(), request)

    def add(self, count):
        seed = self.store.tally().added
        [batch] = to_batches(make_world(self.name).comparisons(count, seed))
        batch.catalog = self.name
        self.call(add_comparisons, iter([batch]))

    def finish_a_search(self):
        search = self.call(lifecycle.start_search, search_pb2.StartSearchRequest(catalog=self.name))
        self.call(
            lifecycle.end_search, search_pb2.EndSearchRequest(search_id=search.id, target="item-1")
        )
        return search.id

    def restore(self, version):
        self.call(restore_model, pb.RestoreModelRequest(catalog=self.name, version=version))

    def fit(self):
        fit_now(self.backend, self.head)

    def is_due(self):
        return is_due(self.backend, self.head)


@pytest.fixture
def catalog_named(quiet_store, tmp_path):
    return partial(Catalog, quiet_store, tmp_path)


def die(*arguments):
    raise MemoryError


def test_a_collection_that_dies_before_it_acknowledges_counts_once(catalog_named, monkeypatch):
    catalog = catalog_named("twice")
    catalog.finish_a_search()
    with monkeypatch.context() as patch, pytest.raises(MemoryError):  # noqa: PT012
        patch.setattr(catalog.backend.searches, "acknowledge", die)
        upkeep.collect(catalog.backend)
    entries = list(catalog.store.entries())

    upkeep.collect(catalog.backend)

    assert list(catalog.store.entries()) == entries
    assert (len(entries), catalog.store.tally().added) == (1, 1)
    assert not list(catalog.backend.searches.outbox())


def test_a_collector_that_stalls_cannot_bring_back_a_deleted_search(catalog_named):
    catalog = catalog_named("stalled")
    search_id = catalog.finish_a_search()

    def read_and_stall():
        lesson = lesson_of_search(catalog.backend.searches.find(search_id).record)
        catalog.call(lifecycle.delete_search, search_pb2.DeleteSearchRequest(search_id=search_id))
        upkeep.collect(catalog.backend)
        return {search_id: lesson}

    assert not catalog.store.rewrite(read_and_stall)
    assert not list(catalog.store.entries())


def test_a_fit_that_fails_leaves_the_live_model_and_is_given_up(catalog_named, monkeypatch):
    catalog = catalog_named("failing")
    catalog.add(300)
    catalog.fit()
    live = catalog.head
    catalog.add(3000)
    replies = catalog.call(learn, pb.LearnRequest(catalog=catalog.name))

    with monkeypatch.context() as patch:
        patch.setattr(fitting, "expected_screens", die)
        for _ in range(3):
            with pytest.raises(MemoryError):
                catalog.fit()
            assert (catalog.head, catalog.is_due()) == (live, True)
        catalog.fit()

    with refused("FIT_FAILED", "live model is unchanged"):
        list(replies)
    assert (catalog.head.model_blob, catalog.is_due()) == (live.model_blob, False)
    assert len(list(catalog.backend.database.redis.scan_iter("*failing*:blob:*"))) == 3
    catalog.fit()
    assert catalog.head.model_version == 2


def test_a_restoration_stands_against_a_fit_under_way(catalog_named, monkeypatch):
    catalog = catalog_named("restored")
    catalog.add(300)
    catalog.fit()
    catalog.add(3000)
    monkeypatch.setattr(fitting, "_index_ahead", lambda *_: catalog.restore(0))

    catalog.fit()

    catalog.skew = 86_400
    assert (catalog.head.model_version, catalog.is_due()) == (0, False)


def test_fits_fall_due_as_the_log_grows_and_rarely_otherwise(catalog_named):
    catalog = catalog_named("due")
    catalog.add(100)
    assert not catalog.is_due()
    catalog.add(900)
    assert catalog.is_due()
    catalog.fit()

    catalog.skew = 500
    catalog.add(300)
    assert not catalog.is_due()
    catalog.add(150)
    assert catalog.is_due()
    catalog.fit()

    catalog.skew = 86_400
    assert not catalog.is_due()
    catalog.add(1)
    assert catalog.is_due()


def test_only_the_last_models_are_kept(catalog_named, monkeypatch):
    catalog = catalog_named("kept")
    monkeypatch.setattr(fitting, "_MODELS_KEPT", 2)
    for _ in range(3):
        catalog.restore(0)
        catalog.add(300)
        catalog.fit()

    listed = catalog.call(list_models, pb.ListModelsRequest(catalog=catalog.name))
    assert [model.version for model in listed.models] == [3, 2]
    assert len(list(catalog.backend.database.redis.scan_iter("*kept*:blob:*"))) == 2 + 2
