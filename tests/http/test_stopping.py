import json
import socket
from urllib.parse import urlsplit

from tests.support.waiting import eventually
from warmer.testing import throwaway_server


def test_a_call_under_way_is_finished_before_the_server_stops(redis_url, client, cloud):
    body = json.dumps({"catalog": cloud.name}).encode()
    head = (
        "POST /warmer.v1.SearchService/StartSearch HTTP/1.1\r\nHost: localhost\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        "Expect: 100-continue\r\n\r\n"
    )
    flags = [f"--redis-url={redis_url}", "--http-port=0", "--workers=2"]
    with throwaway_server(*flags, "--limit=request_seconds=60") as server:
        address = ("127.0.0.1", urlsplit(server.url).port)

        def is_refusing():
            with socket.socket() as probe:
                return probe.connect_ex(address) != 0

        with socket.create_connection(address, 60) as caller:
            caller.sendall(head.encode())
            assert caller.recv(100).startswith(b"HTTP/1.1 100")
            server.process.terminate()
            eventually(is_refusing)
            caller.sendall(body)
            assert caller.recv(100).startswith(b"HTTP/1.1 200")
        assert server.process.wait() == 0
    assert len(client.list_searches(cloud.name)) == 1
