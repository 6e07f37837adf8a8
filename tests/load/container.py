"""Builds the Dockerfile, runs the image beside a durable redis-server, and load-tests it.

python -m tests.load.container CATALOG.npz --seconds 300

It needs Linux, and Docker or else buildah.
"""

import secrets
import socket
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.bench import usage
from tests.bench.harness import print_header, print_row
from tests.load.engines import available_engine
from tests.load.run import load_test, parser_for, plan_of
from tests.support.stores import RedisServer, free_port
from tests.support.waiting import eventually

_CHECKOUT = Path(__file__).parents[2]
_SAMPLES = 10


@contextmanager
def watching(pid, seconds):
    """Prints the server's memory and CPU while the block runs."""
    done = threading.Event()

    def watch():
        print_header(
            "seconds", "server MB, summed RSS", "server CPU, % of a core", "machine CPU, %"
        )
        began, before, _ = time.monotonic(), usage.cpu_seconds(pid), psutil.cpu_percent()
        while not done.wait(seconds):
            memory, cpu = usage.rss(pid), usage.cpu_seconds(pid)
            share = 100 * (cpu - before) / seconds
            row = time.monotonic() - began, memory / 1e6, share, psutil.cpu_percent()
            print_row(*map(round, row))
            before = cpu

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--image", default="localhost/warmer")
    parser.add_argument("--no-build", action="store_true", help="run the image as it is")
    parser.add_argument(
        "--build-flag",
        action="append",
        default=[],
        help="passed to the build, as in --build-flag=--build-arg=BASE=localhost/debian-python",
    )
    options = parser.parse_args()
    engine, plan = available_engine(), plan_of(options)
    if not options.no_build:
        engine.build(options.image, _CHECKOUT, options.build_flag)

    key, port = secrets.token_hex(24), free_port()
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        env = {
            "WARMER_HOST": "127.0.0.1",
            "WARMER_PORT": port,
            "WARMER_REDIS_URL": redis.url,
            "WARMER_ADMIN_KEYS": key,
        }
        with engine.running(options.image, env) as (server, run_inside):
            eventually(lambda: socket.create_connection(("127.0.0.1", port)), 180, OSError).close()
            print("The image's health check says:", run_inside("warmer", "health", "--local"))
            with watching(server.pid, plan.seconds / _SAMPLES):
                tally = load_test(f"127.0.0.1:{port}", options.catalog, plan, api_key=key)
    sys.exit(not tally.is_clean)


if __name__ == "__main__":
    main()
