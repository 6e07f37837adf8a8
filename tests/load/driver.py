"""Sends answers on a fixed schedule, whether or not the server keeps up."""

import asyncio
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count, cycle

import grpc
import numpy as np

from warmer.snapshot import SearchSnapshot
from warmer.v1 import search_pb2 as pb
from warmer.v1.search_pb2_grpc import SearchServiceStub

_DEADLINE_SECONDS = 10
_OWN_CONNECTION = [("grpc.use_local_subchannel_pool", 1), ("grpc.lb_policy_name", "round_robin")]


@dataclass(frozen=True)
class Plan:
    rate: float = field(default=400, metadata={"help": "answers a second"})
    seconds: float = field(default=60, metadata={"help": "how long new searches keep starting"})
    people: int = field(default=1000, metadata={"help": "searches open at once"})
    choices: int = field(default=2, metadata={"help": "items on a screen"})
    person: str = field(default="sloppy", metadata={"help": "how the simulated people answer"})
    connections: int = field(default=32, metadata={"help": "calls take them in turn"})


@dataclass
class Tally:
    """The first three cover the plan's seconds; the rest, the searches still open then too."""

    answer_ms: list[float] = field(default_factory=list)
    start_ms: list[float] = field(default_factory=list)
    found_in_time: int = 0
    started: int = 0
    found: int = 0
    errors: dict = field(default_factory=lambda: defaultdict(list))
    """The messages, by method and status."""

    @property
    def is_clean(self):
        return not self.errors and self.found == self.started

    def lines(self, seconds):
        yield f"{len(self.answer_ms) / seconds:.1f} answers a second: {_spread(self.answer_ms)}"
        yield f"{len(self.start_ms) / seconds:.1f} starts a second: {_spread(self.start_ms)}"
        yield f"{self.found_in_time / seconds:.1f} searches a second found their target"
        yield f"{self.found:,} of {self.started:,} searches found their target in the end"
        yield f"{sum(map(len, self.errors.values())):,} errors"
        for kind, messages in self.errors.items():
            yield f"  {len(messages):,} × {kind}, such as: {messages[0]}"


def _spread(milliseconds):
    if not milliseconds:
        return "none"
    return "p50 {:.1f} ms, p99 {:.1f} ms, p99.9 {:.1f} ms, slowest {:.1f} ms".format(
        *np.percentile(milliseconds, [50, 99, 99.9, 100])
    )


class Driver:
    """Simulated people take turns to answer, and one who finds their target starts again.

    An answer's time counts from when it was due, so a stall shows in every answer that it delays.
    Calls go through the bare stubs, because the SDK's retries would hide errors.
    """

    def __init__(self, address, dataset, catalog, plan, *, api_key=None, tls=False):
        self._address, self._catalog, self._plan, self._tls = address, catalog, plan, tls
        self._metadata = (("authorization", f"Bearer {api_key}"),) if api_key else None
        self._person = dataset.person(plan.person, seed=0)
        self._targets = (target for seed in count() for target in dataset.targets(10_000, seed))
        self._thinking = asyncio.Queue()  # For each person, their search and target, if any.
        self._is_timed = False
        self._tally = Tally()

    def run(self):
        asyncio.run(self._run())
        return self._tally

    async def _run(self):
        channels = [self._channel() for _ in range(self._plan.connections)]
        self._stubs = cycle([SearchServiceStub(channel) for channel in channels])
        for _ in range(self._plan.people):
            if not (opened := await self._start()):
                break
            self._thinking.put_nowait(opened)
        else:
            await self._keep_schedule()
            await asyncio.gather(*(self._finish_open_searches() for _ in range(4)))
        for channel in channels:
            await channel.close()

    async def _keep_schedule(self):
        self._is_timed, began = True, time.monotonic()
        async with asyncio.TaskGroup() as turns:
            for number in range(round(self._plan.rate * self._plan.seconds)):
                due = began + number / self._plan.rate
                await asyncio.sleep(due - time.monotonic())
                turns.create_task(self._take_turn(due))
        self._is_timed = False

    async def _take_turn(self, due):
        opened = await self._thinking.get() or await self._start()
        going = opened and (await self._answer(*opened, due) or await self._start())
        self._thinking.put_nowait(going)

    async def _finish_open_searches(self):
        while not self._thinking.empty():
            going = self._thinking.get_nowait()
            while going:
                going = await self._answer(*going, time.monotonic())

    async def _start(self):
        request = pb.StartSearchRequest(
            catalog=self._catalog,
            choices=self._plan.choices,
            learn=False,
            request_id=str(uuid.uuid4()),
        )
        self._tally.started += 1
        search = await self._call("StartSearch", request, time.monotonic(), self._tally.start_ms)
        return (search, next(self._targets)) if search else None

    async def _answer(self, search, target, due):
        """Gives the search and its target, if it is still open."""
        answer = self._person.answer(SearchSnapshot(search), target)
        request = pb.SubmitAnswerRequest(search_id=search.id, query_id=search.query.id, **answer)
        if not (search := await self._call("SubmitAnswer", request, due, self._tally.answer_ms)):
            return None
        if search.state == pb.SEARCH_STATE_OPEN:
            return search, target
        if search.state == pb.SEARCH_STATE_FOUND and search.result.id == target:
            self._tally.found += 1
            self._tally.found_in_time += self._is_timed
        return None

    async def _call(self, method, request, due, times):
        call = getattr(next(self._stubs), method)
        try:
            reply = await call(request, timeout=_DEADLINE_SECONDS, metadata=self._metadata)
        except grpc.RpcError as error:
            self._tally.errors[f"{method} {error.code().name}"].append(error.details())
            return None
        if self._is_timed:
            times.append(1000 * (time.monotonic() - due))
        return reply

    def _channel(self):
        if self._tls:
            credentials = grpc.ssl_channel_credentials()
            return grpc.aio.secure_channel(self._address, credentials, _OWN_CONNECTION)
        return grpc.aio.insecure_channel(self._address, _OWN_CONNECTION)
