"""The keys and the TLS of the gRPC port hold on the HTTP port."""

import ssl

import httpx
import pytest
import trustme

from warmer.testing import throwaway_server

KEY = "the-search-key-0123456789"
BEARER = {"Authorization": f"Bearer {KEY}"}
SERVICE = "warmer.v1.SearchService/"


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture(scope="module")
def url(redis_url, authority, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "pem")
    flags = [f"--redis-url={redis_url}", "--http-port=0", f"--pictures={folder}"]
    flags += [f"--tls-cert={folder}/pem", f"--tls-key={folder}/pem"]
    flags += [f"--tls-client-ca={folder}/ca.pem"]
    with throwaway_server(*flags, env={"WARMER_SEARCH_KEYS": KEY}) as server:
        yield server.url


def connect(url, authority, signer):
    context = ssl.create_default_context()
    authority.configure_trust(context)
    if signer:
        signer.issue_cert("frontend.example").configure_cert(context)
    return httpx.Client(base_url=url, verify=context, timeout=60)


def test_a_call_needs_a_key_that_may_make_it(url, authority, cloud):
    with connect(url, authority, authority) as http:
        start = {"url": SERVICE + "StartSearch", "json": {"catalog": cloud.name}}
        search = http.post(**start, headers=BEARER).raise_for_status().json()
        picture = {"search": search["id"], "item": search["query"]["items"][0]["id"]}
        refusals = [
            http.post(**start),
            http.post(**start, headers={"Authorization": f"Bearer {KEY}x"}),
            http.get("picture", params=picture),
            http.post(SERVICE + "ListSearches", json={}, headers=BEARER),
        ]
        assert http.get("/").status_code == 404  # The page was not asked for.
    told = [(reply.status_code, reply.headers["Warmer-Reason"]) for reply in refusals]
    assert told == [(401, "BAD_KEY")] * 3 + [(403, "NOT_ALLOWED")]


@pytest.mark.parametrize("signer", [None, trustme.CA()], ids=["none", "a stranger's"])
def test_a_caller_needs_a_certificate_of_the_authoritys(url, authority, signer):
    with connect(url, authority, signer) as http, pytest.raises(httpx.TransportError):
        http.post(SERVICE + "NextQuery", json={}, headers=BEARER)
