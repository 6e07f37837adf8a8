"""What a Redis must be before a server starts on it."""

import pytest

from tests.faults import states
from tests.support.stores import RedisServer, free_port
from warmer_server.store import keys
from warmer_server.store.database import UnusableStoreError
from warmer_server.store.vetting import vet

NO_CONFIG = {"rename_command": 'CONFIG ""'}


@pytest.mark.parametrize(
    ("settings", "saying"),
    [
        ({"appendonly": "no"}, "`appendonly no`"),
        ({"maxmemory_policy": "allkeys-lru"}, "`maxmemory-policy allkeys-lru`"),
        ({"maxmemory_policy": "volatile-ttl"}, "`maxmemory-policy volatile-ttl`"),
    ],
)
def test_a_redis_that_can_lose_data_takes_a_flag(tmp_path, settings, saying, caplog):
    with RedisServer(tmp_path, **settings | NO_CONFIG) as store:
        with pytest.raises(UnusableStoreError, match=f"{saying}.*--accept-data-loss"):
            vet(store.url)
        assert not store.client.keys()
        vet(store.url, accept_data_loss=True)
    assert saying in caplog.text


def test_a_sound_redis_needs_no_config_command(tmp_path, caplog):
    with RedisServer(tmp_path, **NO_CONFIG) as store:
        vet(store.url)
        assert store.client.get(keys.FORMAT) == b"1"
    assert not caplog.text


def test_a_redis_that_syncs_late_is_warned_of(tmp_path, caplog):
    with RedisServer(tmp_path, appendfsync="everysec") as store:
        vet(store.url)
    assert "`appendfsync everysec`" in caplog.text


def test_a_server_restarts_on_a_full_redis_but_not_on_a_replica_or_a_later_format(tmp_path):
    with RedisServer(tmp_path) as store:
        vet(store.url)
        with states.full(store):
            vet(store.url)
        with states.read_only(store), pytest.raises(UnusableStoreError, match="read-only replica"):
            vet(store.url)
        store.client.set(keys.FORMAT, 2)
        with pytest.raises(UnusableStoreError, match=r"has format 2.*upgrade Warmer"):
            vet(store.url)


@pytest.mark.parametrize(
    ("flags", "settings", "scheme"),
    [
        ([], {"cluster_enabled": "yes", "cluster_port": free_port()}, "cluster"),
        (["--sentinel"], {}, "sentinel"),
    ],
)
def test_a_url_of_the_wrong_kind_is_told_the_right_one(tmp_path, flags, settings, scheme):
    with (
        RedisServer(tmp_path, *flags, **settings) as store,
        pytest.raises(UnusableStoreError, match=rf"must begin with redis\+{scheme}://"),
    ):
        vet(store.url)
