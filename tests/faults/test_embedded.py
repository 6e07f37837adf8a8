"""The default deployment: one server, which runs its own store."""

import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.faults.rigs import Replica
from tests.support.catalogs import make_cloud
from tests.support.waiting import eventually
from warmer_server.store import embedded
from warmer_server.store.database import Database, UnusableStoreError


def serve(*flags):
    command = [sys.executable, "-m", "warmer_server", "serve", *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def socket_folders(server):
    sockets = (c.laddr for process in server.family() for c in process.net_connections("unix"))
    return {Path(path).parent for path in sockets if path}


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    """Far too long for a socket's path, and with all that a shell or Valkey might trip on."""
    return tmp_path_factory.mktemp("data") / "my 'data' $HOME \"é\" #1" / ("long " * 40)


@pytest.fixture(scope="module")
def server(data_dir, tmp_path_factory):
    with Replica(tmp_path_factory.mktemp("server"), f"--data-dir={data_dir}") as server:
        yield server


def test_a_search_survives_kill_9_and_nothing_else_does(server):
    cloud = make_cloud("survivor")
    with server.client() as client:
        cloud.upload(client)
        search = client.start_search(cloud.name)
        for _ in range(3):
            search.pick(search.query.items[0].id)
        before = client.get_search(search.id)
        family, folders = server.family(), socket_folders(server)
        assert len(folders) == 2  # The store's and the workers'.

        server.kill()
        eventually(lambda: all(map(is_gone, family)))
        assert not any(folder.exists() for folder in folders)
        server.start()

        after = client.get_search(search.id)
        assert (after.query, after.history) == (before.query, before.history)
        assert cloud.person().play(after, "item-7").result.id == "item-7"
    assert len(list(server.cache.glob("warmer-run-*"))) == 1


def test_a_server_that_is_stopped_leaves_only_its_data(server):
    family, folders = server.family(), socket_folders(server)
    server.server.stop()
    assert server.server.process.returncode == 0
    eventually(lambda: all(map(is_gone, family)))
    assert not any(folder.exists() for folder in folders)
    assert not list(server.cache.glob("warmer-run-*"))
    server.start()


def test_a_second_server_is_refused_the_folder_and_the_port(server, data_dir, tmp_path):
    cache = f"--cache-dir={tmp_path}"
    same_folder = serve(cache, "--port=0", f"--data-dir={data_dir}")
    assert same_folder.returncode == 1
    assert "another server is using" in same_folder.stderr
    same_port = serve(cache, f"--port={server.port}", f"--data-dir={tmp_path / 'other'}")
    assert same_port.returncode == 1
    assert f"cannot listen on {server.address}" in same_port.stderr
    with server.client() as client, embedded.borrowed(data_dir) as url:
        client.list_catalogs()
        assert Database(url).is_reachable()


def test_a_write_that_a_power_cut_tore_is_dropped_and_damage_is_refused(tmp_path):
    with embedded.running(tmp_path) as store:
        Database(store.url).swap("kept", None, b"yes")
    [log] = tmp_path.glob("appendonlydir/*.incr.aof")
    whole = log.read_bytes()

    log.write_bytes(whole + b"*3\r\n$3\r\nSET\r\n$4\r\nto")
    with embedded.running(tmp_path) as store:
        assert Database(store.url).redis.get("kept") == b"yes"

    log.write_bytes(b"damage" + whole)
    with pytest.raises(UnusableStoreError, match="Bad file format"), embedded.running(tmp_path):
        pass
    assert log.read_bytes() == b"damage" + whole


def test_a_full_disk_loses_nothing(tmp_path):
    """On a small disk in memory, mounted where only the scenario's own processes see it."""
    private = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("needs a mount namespace")
    scenario = [sys.executable, "-m", "tests.faults.full_disk", tmp_path]
    run = subprocess.run([*private, *scenario], stderr=subprocess.PIPE, text=True, timeout=240)
    assert run.returncode == 0, run.stderr
    assert f"the disk of {tmp_path / 'data'} is full" in run.stderr
