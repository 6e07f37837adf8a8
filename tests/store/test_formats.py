"""What one release wrote, every later one opens whole.

`formats/` has a backup in each format, beside what the build that wrote it said of it. Never
rewrite one. A new format adds its own: python -m tests.store.test_formats
"""

import json
import tempfile
from pathlib import Path

import pytest

from tests.api.servers import run
from tests.store.contents import LONG_TTLS, check_that_it_all_still_works, contents, fill
from warmer.testing import throwaway_server
from warmer_server.store.vetting import FORMAT_VERSION

FOLDER = Path(__file__).parent / "formats"


def assert_holds(found, expected, path=""):
    """A later build may say more than the one that wrote the data, but nothing different."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value, f"{path}/{name}")
    elif isinstance(expected, list):
        for place, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{path}/{place}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-5), path
    else:
        assert found == expected, path


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_stored_data_opens_whole(version, start_store):
    url = start_store()
    assert run("restore", FOLDER / f"{version}.db", "--redis-url", url).exit_code == 0
    with throwaway_server(f"--redis-url={url}") as server, server.client() as client:
        assert_holds(contents(client), json.loads((FOLDER / f"{version}.json").read_text()))
        check_that_it_all_still_works(client)


def write_this_format():
    with (
        tempfile.TemporaryDirectory() as data,
        throwaway_server(f"--data-dir={data}", LONG_TTLS) as server,
        server.client() as client,
    ):
        fill(client)
        with (FOLDER / f"{FORMAT_VERSION}.json").open("x") as file:
            print(json.dumps(contents(client)), file=file)
        assert run("backup", FOLDER / f"{FORMAT_VERSION}.db", "--data-dir", data).exit_code == 0


if __name__ == "__main__":
    write_this_format()
