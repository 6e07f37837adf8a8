import httpx
import pytest


@pytest.fixture(scope="session")
def pictures(tmp_path_factory):
    return tmp_path_factory.mktemp("pictures")


@pytest.fixture(scope="session")
def site(start_server, pictures):
    """A replica with no keys, as on a laptop."""
    return start_server(
        "--http-port=0",
        "--page",
        f"--pictures={pictures}",
        "--cors-origin=HTTPS://Shop.Example:443/",
        "--http-host=warmer.internal",
        "--limit=message_bytes=100000",
        "--limit=request_seconds=2",
    )


@pytest.fixture
def http(site):
    with httpx.Client(base_url=site.url, timeout=60) as http:
        yield http


@pytest.fixture
def post(http):
    return lambda method, **options: http.post(f"warmer.v1.SearchService/{method}", **options)
