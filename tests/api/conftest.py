import pytest

from tests.api import servers
from tests.api.servers import key_table, watched_server


@pytest.fixture(scope="session")
def keys_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "keys.toml"
    path.write_text(
        key_table("shop", servers.SHOP_KEY, "search", ["shop"])
        + key_table("shop-admin", servers.SHOP_ADMIN_KEY, "admin", ["shop"])
    )
    return path


@pytest.fixture(scope="session")
def guarded(redis_url, keys_file, tmp_path_factory):
    """A server of two workers that asks for keys."""
    flags = f"--redis-url={redis_url}", f"--keys-file={keys_file}", "--workers=2"
    env = {
        "WARMER_ADMIN_KEYS": f"{servers.ADMIN_KEY}, {servers.NEXT_ADMIN_KEY}",
        "WARMER_SEARCH_KEYS": servers.SEARCH_KEY,
    }
    with watched_server(tmp_path_factory.mktemp("guarded"), *flags, env=env) as server:
        yield server


@pytest.fixture(scope="session")
def admin(guarded):
    with guarded.client(api_key=servers.ADMIN_KEY) as client:
        yield client


@pytest.fixture(scope="session")
def searcher(guarded):
    with guarded.client(api_key=servers.SEARCH_KEY) as client:
        yield client
