"""Offers one worker several times the answers that it can serve, and watches it recover.

python -m tests.api.overload --times 5 --seconds 60

It fails if a call ends other than served or shed, if the worker dies or fails a health check, or if
it recovers late.
"""

import argparse
import asyncio
import gc
import sys
import time
from collections import Counter, deque
from typing import NamedTuple

import grpc
import numpy as np
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from tests.api.servers import workers_of
from tests.support.catalogs import make_cloud
from tests.support.errors import reason_of
from warmer.testing import throwaway_server
from warmer.v1 import search_pb2 as pb
from warmer.v1.search_pb2_grpc import SearchServiceStub

_NORMAL_LOAD = 0.3
_RECOVERY_SECONDS = 5
_SCREENS = 20
_PROBE_SECONDS = 1  # What Kubernetes allows by default.


class Sent(NamedTuple):
    due: float
    seconds: float
    outcome: str


class Crowd:
    """Each turn answers an open search, or starts one if none is free. Nothing is retried."""

    def __init__(self, channel, catalog):
        self._stub, self._catalog = SearchServiceStub(channel), catalog
        self._free = deque()

    async def capacity(self, seconds):
        async def keep_busy(until):
            served = 0
            while time.monotonic() < until:
                served += (await self._turn(time.monotonic())).outcome == "OK"
            return served

        until = time.monotonic() + seconds
        return sum(await asyncio.gather(*(keep_busy(until) for _ in range(32)))) / seconds

    async def offer(self, rate, seconds):
        """Starts turns on schedule, and gives them without waiting for them to end."""
        began, turns = time.monotonic(), []
        for number in range(round(rate * seconds)):
            due = began + number / rate
            if (early := due - time.monotonic()) > 0 or number % 32 == 0:
                await asyncio.sleep(early)
            turns.append(asyncio.create_task(self._turn(time.monotonic())))
        return turns

    async def _turn(self, due):
        search, outcome = self._free.popleft() if self._free else None, "OK"
        try:
            search = await self._call(search)
        except grpc.RpcError as error:
            outcome = reason_of(error) or error.code().name
        if search and search.query.items:
            self._free.append(search)
        return Sent(due, time.monotonic() - due, outcome)

    def _call(self, search):
        if search is None:
            start = pb.StartSearchRequest(catalog=self._catalog, max_screens=_SCREENS, learn=False)
            return self._stub.StartSearch(start, timeout=30)
        query = search.query
        answer = pb.SubmitAnswerRequest(
            search_id=search.id, query_id=query.id, closest=[query.items[0].id]
        )
        return self._stub.SubmitAnswer(answer, timeout=30)


async def _watch(worker, channel, sizes, probes):
    while True:
        sizes.append(worker.memory_info().rss >> 20)
        due = time.monotonic()
        try:
            reply = await HealthStub(channel).Check(HealthCheckRequest(), timeout=_PROBE_SECONDS)
            outcome = HealthCheckResponse.ServingStatus.Name(reply.status)
        except grpc.RpcError as error:
            outcome = error.code().name
        probes.append(Sent(due, time.monotonic() - due, outcome))
        await asyncio.sleep(0.25)


async def overload(server, catalog, times, seconds):
    [worker] = workers_of(server)
    sizes, probes = [], []
    async with grpc.aio.insecure_channel(server.address) as channel:
        crowd = Crowd(channel, catalog)
        await crowd.capacity(2)  # Warms the worker's caches.
        capacity = await crowd.capacity(5)
        before = await crowd.offer(_NORMAL_LOAD * capacity, 5)
        watching = asyncio.create_task(_watch(worker, channel, sizes, probes))
        during = await crowd.offer(times * capacity, seconds)
        eased = time.monotonic()
        after = await crowd.offer(_NORMAL_LOAD * capacity, 2 * _RECOVERY_SECONDS)
        watching.cancel()
        # The latest first: gathering the many would hold up those that are still under way.
        after, during, before = [await asyncio.gather(*turns) for turns in (after, during, before)]

    print(f"capacity: {capacity:,.0f} calls a second")
    phases = {"before": before, "during": during, "after": after, "health": probes}
    for title, calls in phases.items():
        print(f"{title}: {_summary(calls)}")
    quarters = ", ".join(str(part.max()) for part in np.array_split(sizes, 4))
    print(f"the worker's memory: {sizes[0]} MB before, then by quarters at most {quarters} MB")
    recovery = _recovery(before, after, eased)
    print(f"back to normal in {recovery:.1f} s")
    outcomes = {call.outcome for call in (*before, *during, *after, *probes)}
    is_up = workers_of(server) == [worker]
    return is_up and outcomes <= {"OK", "OVERLOADED", "SERVING"} and recovery <= _RECOVERY_SECONDS


def _summary(calls):
    span = calls[-1].due - calls[0].due
    parts = [f"{len(calls) / span:,.0f} offered a second"]
    for outcome, count in Counter(call.outcome for call in calls).most_common():
        times = [1000 * call.seconds for call in calls if call.outcome == outcome]
        p50, p99 = np.percentile(times, [50, 99])
        parts.append(f"{count / span:,.0f} {outcome} (p50 {p50:,.0f} ms, p99 {p99:,.0f} ms)")
    return "; ".join(parts)


def _recovery(before, after, eased):
    """Seconds until the last call that failed, or took over twice as long as any had before."""
    slow = 2 * max(call.seconds for call in before)
    abnormal = [call.due for call in after if call.outcome != "OK" or call.seconds > slow]
    return max(abnormal, default=eased) - eased


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=float, default=5)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    gc.disable()  # A pause of this process would count as the server's.
    with throwaway_server() as server, server.client() as client:
        make_cloud("cloud", size=10_000, dimensions=32).upload(client, learn=False)
        sys.exit(not asyncio.run(overload(server, "cloud", options.times, options.seconds)))


if __name__ == "__main__":
    main()
