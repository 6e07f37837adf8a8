"""What takes an interpreter of its own to see."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize("way", ["before_any_call", "between_calls", "during_calls"])
def test_parent_and_child_both_use_a_client_after_a_fork(server, cloud, way):
    script = [sys.executable, HERE / "forking.py", way, server.address, cloud.name]
    subprocess.run(script, check=True, timeout=120)


def test_the_client_alone_declares_what_the_whole_does():
    client, whole = (
        tomllib.loads((HERE / "../.." / path).read_text())["project"]
        for path in ("client/pyproject.toml", "pyproject.toml")
    )
    assert set(client["dependencies"]) <= set(whole["dependencies"])
    assert all(client[field] == whole[field] for field in ("version", "requires-python"))
