import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent


def stubs_under(root):
    found = [path for side in ("client", "server") for path in (root / side).rglob("*_pb2*.py*")]
    return {path.relative_to(root): path.read_bytes() for path in found if path.suffix != ".pyc"}


def test_the_committed_stubs_match_the_protos(tmp_path):
    command = ["uv", "run", "--isolated", "--only-group", "protos", "protos/generate.py"]
    environment = {name: value for name, value in os.environ.items() if name != "UV_NO_SYNC"}
    subprocess.run([*command, tmp_path], cwd=ROOT, env=environment, check=True)

    committed, fresh = stubs_under(ROOT), stubs_under(tmp_path)
    stale = [str(path) for path in committed | fresh if committed.get(path) != fresh.get(path)]
    assert fresh
    assert not stale, f"run: {' '.join(command)}"
