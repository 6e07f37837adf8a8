"""`python -m tests.api.overload` is the long run, with its times."""

import asyncio
import json
from collections import Counter
from urllib.parse import urlsplit

import grpc

from tests.api.servers import watched_server
from tests.support.errors import reason_of
from warmer.v1.search_pb2 import StartSearchRequest
from warmer.v1.search_pb2_grpc import SearchServiceStub


def test_a_burst_meets_warmers_limits_and_not_grpcs(redis_url, cloud, tmp_path):
    flags = f"--redis-url={redis_url}", "--limit=calls=200"
    with (
        watched_server(tmp_path, *flags) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        start = SearchServiceStub(channel).StartSearch
        request = StartSearchRequest(catalog=cloud.name, choices=16, learn=False)
        start(request)
        calls = [start.future(request) for _ in range(5000)]
        outcomes = Counter(reason_of(call) if call.exception() else "OK" for call in calls)
        assert set(outcomes) == {"OK", "OVERLOADED"}
        # Had they waited inside gRPC, out of the limit's sight, nearly all would be served.
        assert outcomes["OVERLOADED"] > outcomes["OK"]
        assert server.metric("warmer_calls_total", reason="OVERLOADED") == outcomes["OVERLOADED"]
        assert server.metric("warmer_searches_started_total") == 1 + outcomes["OK"]
        assert start(request).query.items


def test_a_burst_over_http_meets_them_too(redis_url, cloud, tmp_path):
    body = json.dumps({"catalog": cloud.name, "choices": 16, "learn": False})
    request = (
        "POST /warmer.v1.SearchService/StartSearch HTTP/1.1\r\nHost: localhost\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    )

    async def status(url):
        reader, writer = await asyncio.open_connection(url.hostname, url.port)
        writer.write(request.encode())
        _, code, *_ = (await reader.readline()).split()
        writer.close()
        return int(code)

    async def burst(url):
        return Counter(await asyncio.gather(*(status(url) for _ in range(500))))

    flags = f"--redis-url={redis_url}", "--http-port=0", "--limit=calls=50"
    with watched_server(tmp_path, *flags) as server:
        statuses = asyncio.run(burst(urlsplit(server.server.url)))
        assert set(statuses) == {200, 429}
        assert server.metric("warmer_searches_started_total") == statuses[200]
