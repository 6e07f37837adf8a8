"""Fills the disks of a server's data and of its cache. It must be run in a mount namespace."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.faults.rigs import Rig
from tests.faults.trial import trial
from tests.support.catalogs import make_cloud
from tests.support.errors import refused
from tests.support.waiting import eventually


@contextmanager
def full(folder):
    ballast = folder / "ballast"
    with suppress(OSError):
        ballast.write_bytes(bytes(32 << 20))
    try:
        yield
    finally:
        ballast.unlink()


def main(folder):
    data, cache = folder / "data", folder / "cache"
    for disk in (data, cache):
        disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], check=True)

    def fill_data_disk(rig, rng):
        with full(data):
            for _ in range(2):
                valkey = rig.replicas[0].valkey()
                eventually(lambda valkey=valkey: not valkey.is_running())

    def fill_cache_disk(rig, rng):
        large = make_cloud("large", size=2000, dimensions=64)
        with rig.replicas[0].client() as client:
            workers = rig.replicas[0].workers()
            with full(cache), refused("STORE_FULL", "--cache-dir"):
                large.upload(client)
            large.upload(client)
            assert all(worker.is_running() for worker in workers)

    with Rig("embedded", folder, f"--cache-dir={cache}", "--log-level=warning") as rig:
        verdict = trial(rig, [fill_data_disk, fill_cache_disk], seed=1, pause=0.05)
    assert verdict.violations == [], verdict.violations
    assert verdict.outcomes["STORE_UNAVAILABLE"]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
