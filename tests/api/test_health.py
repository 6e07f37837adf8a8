"""Health follows Redis, and a server that is told to stop finishes its calls first."""

import queue
import signal

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.api.servers import run, watched_server
from tests.support.stores import RedisServer
from tests.support.waiting import eventually
from warmer.v1.catalog_pb2 import GetCatalogRequest, UploadCatalogRequest
from warmer.v1.catalog_pb2_grpc import CatalogServiceStub

Status = health_pb2.HealthCheckResponse


def watch_health(channel):
    replies = health_pb2_grpc.HealthStub(channel).Watch(
        health_pb2.HealthCheckRequest(), timeout=120
    )
    return (reply.status for reply in replies)


def test_health_needs_no_key(guarded):
    assert run("health", "--address", guarded.address).stdout == "healthy\n"


def test_health_follows_redis(tmp_path):
    def verdicts():
        return [
            run("health", "--address", server.address).exit_code == 0,
            run("health", "--local", "--cache-dir", tmp_path).exit_code == 0,
            server.metric("warmer_healthy") == 1,
        ]

    with (
        RedisServer(tmp_path) as store,
        watched_server(tmp_path, f"--redis-url={store.url}", f"--cache-dir={tmp_path}") as server,
    ):
        eventually(lambda: all(verdicts()))
        store.kill()
        eventually(lambda: not any(verdicts()))
        store.start()
        eventually(lambda: all(verdicts()))
    assert "no answer" in run("health", "--address", server.address).stderr
    assert "no healthy server" in run("health", "--local", "--cache-dir", tmp_path).stderr


def test_sigterm_lets_a_call_finish_and_takes_no_new_one(tmp_path):
    parts = queue.SimpleQueue()
    with watched_server(tmp_path) as server, grpc.insecure_channel(server.address) as channel:
        catalogs, health = CatalogServiceStub(channel), watch_health(channel)
        assert next(health) == Status.SERVING
        upload = catalogs.UploadCatalog.future(iter(parts.get, None))
        parts.put(UploadCatalogRequest(header={"name": "late"}))
        eventually(lambda: server.metric("warmer_calls_in_flight", limit="long_calls"))

        server.server.process.send_signal(signal.SIGTERM)
        assert next(health) == Status.NOT_SERVING
        eventually(lambda: "no answer" in run("health", "--address", server.address).stderr)
        with pytest.raises(grpc.RpcError) as caught:
            catalogs.GetCatalog(GetCatalogRequest(name="late"))
        assert caught.value.code() == grpc.StatusCode.UNAVAILABLE

        for part in ({"items": {"ids": ["a", "b"]}}, {"commit": True}):
            parts.put(UploadCatalogRequest(**part))
        parts.put(None)
        assert upload.result().item_count == 2
        assert server.server.process.wait() == 0
