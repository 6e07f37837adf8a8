"""TLS and passwords toward Redis, with no secret in any log or error."""

import subprocess
import sys

import pytest
import trustme

from tests.support.catalogs import make_cloud
from tests.support.stores import Cluster, RedisServer, Sentinel, free_port
from tests.support.waiting import eventually
from warmer import WarmerError
from warmer.testing import throwaway_server
from warmer_server.store.database import Database, UnusableStoreError
from warmer_server.store.vetting import vet

PASSWORD = "hunter2-of-redis"
LOCKED = {"requirepass": PASSWORD, "masterauth": PASSWORD}


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pems"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other-ca.pem")
    for name in ("127.0.0.1", "elsewhere.test"):
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(folder / name)
    return folder


def tls_settings(pems, name="127.0.0.1"):
    """Redis asks each client for a certificate."""
    files = {"tls_cert_file": pems / name, "tls_key_file": pems / name}
    return files | {"tls_ca_cert_file": pems / "ca.pem", "tls_port": free_port()}


def tls_url(pems, settings, user="", ca="ca.pem"):
    files = f"ssl_ca_certs={pems / ca}&ssl_certfile={pems / '127.0.0.1'}"
    return f"rediss://{user}:{PASSWORD}@127.0.0.1:{settings['tls_port']}?{files}"


def refusal_of(url):
    with pytest.raises(UnusableStoreError) as caught:
        vet(url)
    assert "hunter2" not in str(caught.value)
    return str(caught.value)


def test_a_server_works_over_mutual_tls_as_a_user_with_few_rights(pems, tmp_path):
    settings, cloud, log = tls_settings(pems), make_cloud("secret"), tmp_path / "log"
    user = f"warmer on >{PASSWORD} ~warmer:* +@all -@dangerous +info"
    with RedisServer(tmp_path, user=user, **settings) as store, log.open("ab") as stderr:
        environment = {"WARMER_REDIS_URL": tls_url(pems, settings, "warmer")}
        with (
            throwaway_server("--log-level=debug", env=environment, stderr=stderr) as server,
            server.client() as client,
            server.client(timeout=1) as hasty,
        ):
            cloud.upload(client)
            search = cloud.person().play(client.start_search(cloud.name), "item-7")
            assert client.learn(cloud.name).searches == 1
            assert {entry["object"] for entry in store.client.acl_log()} <= {"config|get"}

            store.client.execute_command("ACL SETUSER warmer resetpass >another")
            store.client.client_kill_filter(user="warmer")
            with pytest.raises(WarmerError) as caught:
                hasty.get_search(search.id)
            eventually(lambda: "is waiting for Redis" in log.read_text())
    assert "invalid username-password pair" in log.read_text()
    for secret in (PASSWORD, search.id):
        assert secret not in log.read_text() + str(caught.value)


def test_a_redis_that_cannot_prove_its_name_is_refused(pems, tmp_path):
    right, wrong = tls_settings(pems), tls_settings(pems, "elsewhere.test")
    with RedisServer(tmp_path, **LOCKED | right), RedisServer(tmp_path, **LOCKED | wrong):
        vet(tls_url(pems, right))
        assert "certificate verify failed" in refusal_of(tls_url(pems, right, ca="other-ca.pem"))
        assert "mismatch" in refusal_of(tls_url(pems, wrong))
        assert "No such file" in refusal_of(tls_url(pems, right, ca="absent.pem"))


@pytest.mark.parametrize("kind", [Sentinel, Cluster])
def test_sentinels_and_clusters_take_passwords(kind, tmp_path):
    with kind(tmp_path, replicas=0, **LOCKED) as store:
        url = store.url.replace("://", f"://:{PASSWORD}@")
        url += f"?sentinel_password={PASSWORD}" * (kind is Sentinel)
        vet(url)
        assert Database(url).swap("{a}", None, b"1")
        assert "invalid username-password" in refusal_of(url.replace("-of-redis", "-wrong"))
    assert "cannot use Redis" in refusal_of(url)


def test_sentinels_and_clusters_take_tls(pems, tmp_path):
    data, watch, shard = (LOCKED | tls_settings(pems) for _ in range(3))
    watch |= {"tls_replication": "yes", "sentinel monitor main": f"127.0.0.1 {data['tls_port']} 1"}
    watch |= {"sentinel auth-pass main": PASSWORD}
    del watch["masterauth"]
    shard |= {"cluster_enabled": "yes", "cluster_port": free_port(), "tls_cluster": "yes"}
    with (
        RedisServer(tmp_path, **data),
        RedisServer(tmp_path, "--sentinel", **watch),
        RedisServer(tmp_path, **shard) as cluster,
    ):
        cluster.client.execute_command("CLUSTER ADDSLOTSRANGE", 0, 16383)
        for url in (
            tls_url(pems, watch)
            .replace("rediss", "rediss+sentinel")
            .replace("?", f"/main?sentinel_password={PASSWORD}&"),
            tls_url(pems, shard).replace("rediss", "rediss+cluster"),
        ):
            eventually(lambda url=url: vet(url) is None, ignoring=UnusableStoreError)
            assert Database(url).swap("{a}", None, b"1")


def test_a_wrong_password_stops_the_server_and_is_not_shown(tmp_path):
    with RedisServer(tmp_path, **LOCKED) as store:
        flags = ["--port=0", f"--redis-url=redis://:hunter2@{store.address}"]
        command = [sys.executable, "-m", "warmer_server", "serve", "--log-level=debug", *flags]
        run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert run.returncode == 1
    assert "cannot use Redis: invalid username-password pair" in run.stderr
    assert "hunter2" not in run.stdout + run.stderr
