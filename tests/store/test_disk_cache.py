import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from warmer_server.store.chunked import Chunked
from warmer_server.store.disk_cache import DiskCache, cache_folder

MEGABYTE = 1 << 20


class Maker:
    """Makes two megabytes of ones, and counts how often it had to."""

    calls = 0

    def __call__(self):
        self.calls += 1
        return {"ones": np.ones(2 * MEGABYTE, np.uint8)}


def test_an_entry_is_made_once_however_many_ask(tmp_path):
    make = Maker()
    caches = [DiskCache(tmp_path, 8 * MEGABYTE) for _ in range(4)]

    with ThreadPoolExecutor() as threads:
        got = list(threads.map(lambda cache: cache.get(["blob"], "x", make)["ones"], caches))

    assert make.calls == 1
    assert len({array.base.filename for array in got}) == 1


def test_a_change_to_an_array_stays_with_its_caller(tmp_path):
    cache = DiskCache(tmp_path, 8 * MEGABYTE)
    cache.get(["blob"], "x", Maker())["ones"][:] = 0

    assert cache.get(["blob"], "x", Maker())["ones"].all()


def test_the_bound_drops_the_oldest_entry_and_spares_those_who_use_it(tmp_path):
    cache, make = DiskCache(tmp_path, 5 * MEGABYTE), Maker()
    oldest = cache.get(["a"], "x", make)["ones"]
    os.utime(next(tmp_path.glob("entry-*")), (0, 0))
    for blob in "bcbc":
        cache.get([blob], "x", make)

    assert (make.calls, sorted(e.name[-1] for e in tmp_path.glob("entry-*"))) == (3, ["b", "c"])
    assert oldest.all()


def test_many_small_entries_of_several_processes_keep_to_the_bound(tmp_path):
    caches = [DiskCache(tmp_path, 2 * MEGABYTE) for _ in range(4)]
    for number in range(400):
        caches[number % 4].get([str(number)], "x", lambda: {"ones": np.ones(1000)})

    used = sum(512 * path.stat().st_blocks for path in tmp_path.glob("*/*.npy"))
    assert 0.9 < used / (2 * MEGABYTE) <= 1


def test_an_entry_that_fails_halfway_leaves_nothing(tmp_path):
    def chunks():
        yield np.ones(1)
        raise ConnectionError

    cache = DiskCache(tmp_path, 8 * MEGABYTE)
    with pytest.raises(ConnectionError):
        cache.get(["blob"], "x", lambda: {"ones": Chunked(np.float64, (2,), chunks())})

    assert not list(tmp_path.glob("**/*.npy"))
    assert cache.get(["blob"], "x", Maker())["ones"].all()


def test_a_sweep_drops_only_old_entries_of_blobs_that_are_gone(tmp_path):
    cache = DiskCache(tmp_path, 64 * MEGABYTE)
    for blobs in (["live"], ["gone"], ["live", "gone"]):
        cache.get(blobs, "x", Maker())
    for entry in tmp_path.glob("entry-*"):
        os.utime(entry, (0, 0))
    cache.get(["staged"], "x", Maker())

    cache.sweep({"live"})

    assert sorted(e.name.split("-", 2)[2] for e in tmp_path.glob("entry-*")) == ["live", "staged"]


def test_a_server_clears_the_folders_of_dead_servers_only(tmp_path):
    (dead := tmp_path / "warmer-run-killed").mkdir()

    with cache_folder(tmp_path) as first, cache_folder(tmp_path) as second:
        assert (dead.exists(), first.exists(), second.exists()) == (False, True, True)

    assert not list(tmp_path.glob("warmer-run-*"))
