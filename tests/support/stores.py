"""Redis's own server, for tests."""

import socket
import subprocess
from contextlib import contextmanager

import redis

from tests.support.waiting import eventually


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def redis_server(folder, *settings):
    """Runs a durable redis-server on loopback, and gives its URL."""
    port = free_port()
    durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), *durable, *settings]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            url = f"redis://127.0.0.1:{port}"
            eventually(redis.Redis.from_url(url).ping, ignoring=redis.ConnectionError)
            yield url
        finally:
            process.kill()
