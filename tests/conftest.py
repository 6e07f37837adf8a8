"""Service tests call a real `warmer serve`, on a real store.

By default that is the embedded Valkey. `--store` picks Redis's own server instead, from PATH.
"""

import uuid
from contextlib import ExitStack

import grpc
import pytest
from hypothesis import settings

from tests.support.awaited import awaited_client
from tests.support.catalogs import make_cloud
from tests.support.crowds import make_world
from tests.support.stores import STORES
from warmer import Client
from warmer.testing import throwaway_server
from warmer_server.service.backend import Backend
from warmer_server.service.settings import BackendSettings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--store", choices=STORES, default="embedded", help="what the servers run on")
    parser.addoption("--async-client", action="store_true", help="call through AsyncClient")


@pytest.fixture(scope="session")
def start_store(request, tmp_path_factory):
    """Starts an empty store, for the rest of the session, and gives its URL."""
    make_store = STORES[request.config.getoption("--store")]
    with ExitStack() as cleanup:
        yield lambda: cleanup.enter_context(make_store(tmp_path_factory.mktemp("store"))).url


@pytest.fixture(scope="session")
def redis_url(start_store):
    return start_store()


@pytest.fixture(scope="session")
def start_server(redis_url):
    """Starts another replica on the shared store."""
    with ExitStack() as cleanup:
        shared = f"--redis-url={redis_url}"
        yield lambda *flags: cleanup.enter_context(throwaway_server(shared, *flags))


@pytest.fixture(scope="session")
def server(start_server):
    return start_server()


@pytest.fixture(scope="session")
def client(request, server):
    connect = awaited_client if request.config.getoption("--async-client") else Client
    with connect(server.address) as client:
        yield client


@pytest.fixture(scope="session")
def replica(start_server):
    """A client of a second server, which shares only Redis with the first."""
    with start_server().client() as client:
        yield client


@pytest.fixture(scope="session")
def channel(server):
    """For requests that the SDK would never send."""
    with grpc.insecure_channel(server.address) as channel:
        yield channel


@pytest.fixture
def backend(redis_url, tmp_path):
    """The shared store from inside, as a replica with cold caches sees it."""
    return Backend(BackendSettings(redis_url, tmp_path))


@pytest.fixture
def name():
    """A catalog name that no other test uses."""
    return f"catalog-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def cloud(client, name):
    """300 random points, uploaded with learning off so that screens are repeatable."""
    cloud = make_cloud(name)
    cloud.upload(client, learn=False)
    return cloud


@pytest.fixture
def world(client, name):
    """60 items whose vectors mislead, so that there is something to learn."""
    world = make_world(name)
    world.upload(client)
    return world
