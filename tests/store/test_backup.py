import shutil

import pytest

from tests.api.servers import run
from tests.faults import history
from tests.faults.traffic import Traffic
from tests.store.contents import LONG_TTLS, check_that_it_all_still_works, contents, fill
from tests.support.catalogs import make_cloud
from tests.support.stores import Cluster, RedisServer
from warmer.testing import throwaway_server
from warmer_server.store import backup, embedded
from warmer_server.store.database import Database, UnusableStoreError
from warmer_server.store.vetting import vet


def succeed(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.output or result.exception
    return result.output


def fail(*arguments):
    result = run(*arguments)
    assert result.exit_code == 1, result.output
    return result.stderr


def every_key(url):
    database = Database(url)
    names = database.redis.scan_iter("warmer:*")
    return {name for name in names if database.redis.ttl(name) == -1}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A data folder whose server has stopped, and what that server said of it."""
    folder = tmp_path_factory.mktemp("original")
    with throwaway_server(f"--data-dir={folder}", LONG_TTLS) as server, server.client() as client:
        fill(client)
        return folder, contents(client)


@pytest.fixture(scope="module")
def file(original, tmp_path_factory):
    file = tmp_path_factory.mktemp("backups") / "a backup?.db"
    assert "Saved 6 catalogs" in succeed("backup", file, "--data-dir", original[0])
    return file


def test_a_backup_holds_every_key_and_is_private(original, file, tmp_path):
    assert "Restored 6 catalogs" in succeed("restore", file, "--data-dir", tmp_path)
    with embedded.running(original[0]) as before, embedded.running(tmp_path) as after:
        assert every_key(after.url) == every_key(before.url)
    assert file.stat().st_mode & 0o777 == 0o600
    assert list(file.parent.iterdir()) == [file]


def test_data_moves_from_the_embedded_store_through_a_cluster_to_one_redis(
    original, file, tmp_path
):
    with Cluster(tmp_path, replicas=0) as cluster, RedisServer(tmp_path) as single:
        succeed("restore", file, "--redis-url", cluster.url)
        succeed("backup", tmp_path / "again.db", "--redis-url", cluster.url)
        succeed("restore", tmp_path / "again.db", "--redis-url", single.url)
        with throwaway_server(f"--redis-url={single.url}") as server, server.client() as client:
            assert contents(client) == original[1]
            check_that_it_all_still_works(client)


def test_a_backup_under_traffic_has_all_that_came_before_it(tmp_path, monkeypatch):
    live, restored, file = tmp_path / "live", tmp_path / "restored", tmp_path / "backup.db"
    cloud = make_cloud("busy")
    with throwaway_server(f"--data-dir={live}") as server, server.client() as client:
        cloud.upload(client, learn=False)
        with Traffic([server.address], cloud, seed=0) as traffic:
            copy, replacements = backup._Backup._copy_at_once, [{"replace": True}]

            def copy_amid_changes(self, kinds):
                """The catalog loses its blobs between the reading of its head and theirs."""
                copy(self, kinds)
                if any("{catalog:" in key for key in kinds) and replacements:
                    cloud.upload(client, **replacements.pop())
                traffic.wait_for(1)

            monkeypatch.setattr(backup._Backup, "_copy_at_once", copy_amid_changes)
            traffic.wait_for(100)
            count = len(traffic.calls)
            succeed("backup", file, "--data-dir", live)
    assert not replacements

    succeed("restore", file, "--data-dir", restored)
    with throwaway_server(f"--data-dir={restored}") as server, server.client() as client:
        searches = client.list_searches()
        found = sum(search.result is not None for search in searches)
        assert client.learn(cloud.name).searches >= found > 0
    # To the backup, each later call is one that was cut short.
    later = [history.Call(c.request_id, c.operation, "UNAVAILABLE") for c in traffic.calls[count:]]
    stored = [history.stored(search.message) for search in searches]
    assert list(history.violations(traffic.calls[:count] + later, stored)) == []


def test_a_backup_fails_if_redis_restarts_under_it(file, tmp_path, monkeypatch):
    with RedisServer(tmp_path) as store:
        succeed("restore", file, "--redis-url", store.url)
        copy = backup._Backup._copy_catalogs

        def restart_and_copy(self):
            store.kill()
            store.start()
            copy(self)

        monkeypatch.setattr(backup._Backup, "_copy_catalogs", restart_and_copy)
        assert "Redis restarted" in fail("backup", tmp_path / "x.db", "--redis-url", store.url)
    assert not list(tmp_path.glob("*x.db*"))


def test_a_restore_overwrites_nothing(original, file):
    assert "already holds Warmer's data" in fail("restore", file, "--data-dir", original[0])


def test_a_restore_that_breaks_off_starts_no_server_and_can_be_run_again(file, tmp_path):
    with RedisServer(tmp_path) as store:
        store.client.execute_command("ACL SETUSER default -zadd")
        assert "zadd" in fail("restore", file, "--redis-url", store.url)
        store.client.execute_command("ACL SETUSER default +zadd")
        with pytest.raises(UnusableStoreError, match="broke off"):
            vet(store.url)
        succeed("restore", file, "--redis-url", store.url)
        vet(store.url)


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[::-1]])
def test_a_damaged_file_is_refused_before_anything_is_written(file, tmp_path, damage):
    (damaged := tmp_path / "damaged.db").write_bytes(damage(file.read_bytes()))
    with RedisServer(tmp_path) as store:
        assert "is not a whole backup" in fail("restore", damaged, "--redis-url", store.url)
        assert not store.client.keys()


def test_a_backup_of_the_wrong_place_fails_and_spares_the_last_one(file, tmp_path):
    last = shutil.copy(file, tmp_path / "last.db")
    assert "there is no data in" in fail("backup", last, "--data-dir", tmp_path)
    with RedisServer(tmp_path) as empty:
        assert "no data of Warmer's" in fail("backup", last, "--redis-url", empty.url)
    assert last.read_bytes() == file.read_bytes()
