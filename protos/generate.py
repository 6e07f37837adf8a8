"""Writes the Python stubs for the protos, into the repository or the folder given:

    uv run --isolated --only-group protos protos/generate.py [FOLDER]

Generated code refuses a runtime older than its generator, so the `protos` group pins the oldest
grpcio-tools whose runtime the SDK supports.
"""

import subprocess
import sys
from pathlib import Path

PROTOS = Path(__file__).parent


def generate(package: str, into: Path, plugins: list[str]) -> None:
    into.mkdir(parents=True, exist_ok=True)
    outputs = [f"--{plugin}_out={into}" for plugin in plugins]
    sources = sorted((PROTOS / package).rglob("*.proto"))
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={PROTOS}"]
    subprocess.run([*protoc, *outputs, *map(str, sources)], check=True)


if __name__ == "__main__":
    root = Path(sys.argv[1]) if sys.argv[1:] else PROTOS.parent
    generate("warmer", root / "client", ["python", "mypy", "grpc_python", "mypy_grpc"])
    generate("warmer_server", root / "server", ["python", "mypy"])
