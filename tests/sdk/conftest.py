"""These tests import nothing of the server, so that .ci/check-client can run them without it."""

import pytest

from tests.support.awaited import awaited_client
from tests.support.catalogs import make_cloud
from warmer import Client
from warmer.testing import throwaway_server


@pytest.fixture(scope="session")
def server():
    with throwaway_server() as server:
        yield server


@pytest.fixture(scope="session", params=[Client, awaited_client], ids=["blocking", "awaited"])
def connect(request):
    return request.param


@pytest.fixture
def client(connect, server):
    with connect(server.address) as client:
        yield client


@pytest.fixture(scope="session")
def cloud(server):
    cloud = make_cloud("cloud")
    with server.client() as client:
        cloud.upload(client, learn=False)
    return cloud
