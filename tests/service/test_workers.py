"""The workers of one server share one copy of a catalog, within the cache's bound."""

import sys

import psutil
import pytest

from tests.support.catalogs import make_cloud
from warmer.testing import throwaway_server


@pytest.mark.skipif(sys.platform != "linux", reason="reads the workers' memory maps")
def test_preloading_maps_one_file_into_every_worker(client, redis_url, name):
    make_cloud(name, size=1000, dimensions=300).upload(client, learn=False)
    flags = f"--redis-url={redis_url}", "--workers=2", "--preload=missing", f"--preload={name}"

    with throwaway_server(*flags) as server:
        children = psutil.Process(server.process.pid).children()
        mapped = [{m.path for m in c.memory_maps() if m.path.endswith(".npy")} for c in children]

    one, other = filter(None, mapped)
    assert one == other


def test_more_catalogs_than_fit_the_cache_are_all_served(redis_url, name, tmp_path):
    clouds = [make_cloud(f"{name}-{n}", size=1000, dimensions=300, seed=n) for n in range(5)]
    flags = f"--redis-url={redis_url}", f"--cache-dir={tmp_path}", "--cache-mb=3"

    with throwaway_server(*flags) as server, server.client() as client:
        for cloud in clouds:
            cloud.upload(client, learn=False)
        for cloud in clouds:
            search = client.start_search(cloud.name, choices=16)
            assert cloud.person().play(search, "item-7").result.id == "item-7"
            assert sum(512 * f.stat().st_blocks for f in tmp_path.glob("**/*.npy")) <= 3 << 20
