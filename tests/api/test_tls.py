import asyncio

import grpc
import pytest
import trustme

from tests.api.servers import run
from tests.support.errors import refused
from warmer import AsyncClient, Client, WarmerError
from warmer.testing import throwaway_server


@pytest.fixture(scope="module")
def pems(tmp_path_factory):
    """One authority's certificates for a server and a client, and a stranger's own."""
    folder, ours, theirs = tmp_path_factory.mktemp("pems"), trustme.CA(), trustme.CA()
    ours.cert_pem.write_to_path(folder / "ca")
    theirs.cert_pem.write_to_path(folder / "other-ca")
    for name, authority in {"server": ours, "client": ours, "stranger": theirs}.items():
        issued = authority.issue_cert("127.0.0.1")
        issued.cert_chain_pems[0].write_to_path(folder / name)
        issued.private_key_pem.write_to_path(folder / f"{name}-key")
    return folder


@pytest.fixture(scope="module")
def tls_flags(pems, redis_url):
    return f"--redis-url={redis_url}", f"--tls-cert={pems}/server", f"--tls-key={pems}/server-key"


def credentials(pems, ca, holder=None):
    names = [ca, f"{holder}-key", holder] if holder else [ca]
    return grpc.ssl_channel_credentials(*((pems / name).read_bytes() for name in names))


def gets_in(server, tls):
    """Even the refusal of a call shows that it arrived."""
    with server.client(tls=tls) as client, pytest.raises(WarmerError) as caught:
        client.get_catalog("none")
    assert caught.value.reason in ("CATALOG_NOT_FOUND", "UNAVAILABLE")
    return caught.value.reason == "CATALOG_NOT_FOUND"


@pytest.fixture(autouse=True)
def no_retries(monkeypatch):
    monkeypatch.setattr("warmer._retries._PAUSES", ())


def test_tls(tls_flags, pems, cloud):
    async def count_items(address):
        async with AsyncClient(address, tls=credentials(pems, "ca")) as client:
            return (await client.get_catalog(cloud.name)).item_count

    with throwaway_server(*tls_flags) as server:
        assert gets_in(server, credentials(pems, "ca"))
        assert asyncio.run(count_items(server.address)) == 300
        assert not gets_in(server, credentials(pems, "other-ca"))
        assert not gets_in(server, tls=True)
        assert not gets_in(server, tls=False)
        assert run("health", "--address", server.address, "--ca-cert", pems / "ca").exit_code == 0


def test_mutual_tls(tls_flags, pems, cloud, tmp_path):
    flags = *tls_flags, f"--tls-client-ca={pems}/ca", f"--cache-dir={tmp_path}"
    with throwaway_server(*flags) as server:
        assert gets_in(server, credentials(pems, "ca", "client"))
        assert not gets_in(server, credentials(pems, "ca", "stranger"))
        assert not gets_in(server, credentials(pems, "ca"))
        listing = "catalog", "list", "--address", server.address, "--ca-cert", pems / "ca"
        proof = "--client-cert", pems / "client", "--client-key", pems / "client-key"
        assert cloud.name in run(*listing, *proof).stdout
        assert run(*listing).exit_code == 1
        assert run("health", "--local", "--cache-dir", tmp_path).exit_code == 0


def test_a_path_is_not_taken_for_credentials():
    with refused("BAD_REQUEST", "ssl_channel_credentials"):
        Client(tls="ca.pem")
