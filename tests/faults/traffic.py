"""Simulated people who search through several addresses at once, and note all that they are told.

They use the bare stubs, so that each try is seen, and send an operation until it is settled.
"""

import random
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import grpc

from tests.faults.history import OK, REFUSALS, Answer, Call, Screen, Start, Undo
from tests.support.errors import reason_of
from warmer.people import SLOPPY
from warmer.snapshot import SearchSnapshot
from warmer.v1 import search_pb2 as pb
from warmer.v1.search_pb2_grpc import SearchServiceStub

_PEOPLE = 4
_CHANNEL = [("grpc.use_local_subchannel_pool", 1), ("grpc.max_reconnect_backoff_ms", 200)]
_PATIENCE_SECONDS = 120


class Traffic:
    """Runs for as long as its `with` block. `pause` is each person's time over a screen."""

    def __init__(self, addresses, cloud, seed, pause=0.0):
        self.calls = []
        self.acknowledged = set()
        """The different answers that were."""
        self.fault = ""
        self._channels = [grpc.insecure_channel(address, _CHANNEL) for address in addresses]
        self._stubs = [SearchServiceStub(channel) for channel in self._channels]
        self._cloud = cloud
        self._seed = seed
        self._pause = pause
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(3 * _PEOPLE)

    def __enter__(self):
        self._people = [self._pool.submit(self._keep_searching, n) for n in range(_PEOPLE)]
        return self

    def __exit__(self, *_):
        self._stopping.set()
        try:
            for person in self._people:
                person.result()
        finally:
            self._pool.shutdown()
            for channel in self._channels:
                channel.close()

    def wait_for(self, more):
        """Returns once this many more answers have been acknowledged."""
        goal = len(self.acknowledged) + more
        while len(self.acknowledged) < goal:
            for person in self._people:
                if person.done():
                    person.result()
            time.sleep(0.05)

    def _keep_searching(self, number):
        rng = random.Random(f"{self._seed} {number}")
        person = self._cloud.person(SLOPPY, seed=rng.getrandbits(32))
        while not self._stopping.is_set():
            self._search(rng, person)

    def _search(self, rng, person):
        start, target = Start(str(uuid.uuid4())), rng.choice(self._cloud.ids)
        voters = ["w1", "w2"] if rng.random() < 0.2 else ["w1"]
        opening = pb.StartSearchRequest(
            catalog=self._cloud.name,
            request_id=start.request_id,
            labels={"request": start.request_id},
            votes=len(voters),
            seed=rng.getrandbits(32),
        )
        search = self._race(opening, None, [start, start], rng)
        while search and not self._stopping.wait(self._pause):
            if not search.HasField("query"):
                if rng.random() > 0.2:
                    return
                operations = [Undo(search.last_answered_query_id)]
            else:
                said = person.answer(SearchSnapshot(search), target)
                closest, found = tuple(said.get("closest", ())), said.get("found", "")
                operations = [Answer(search.query.id, name, closest, found) for name in voters]
                operations += _rivals(operations[0], search, rng)
            search = self._race(opening, search.id, operations, rng)

    def _race(self, opening, search_id, operations, rng):
        """Sends the operations at once, each by another address. Gives the search as it then is."""
        first, raced = rng.randrange(len(self._stubs)), len(set(operations)) > 1
        # A deadline this short often passes between the write and the reply.
        deadline = rng.uniform(0.001, 0.01) if rng.random() < 0.03 else 5

        def settle(place):
            return self._settle(
                opening, search_id, operations[place], first + place, deadline, raced
            )

        if len(operations) == 1:
            return settle(0)
        replies = list(self._pool.map(settle, range(len(operations))))
        # A repeat of a winner changes nothing, and shows what all of them left.
        winners = [place for place, reply in enumerate(replies) if reply]
        return next(filter(None, map(settle, winners)), None)

    def _settle(self, opening, search_id, operation, way, deadline, raced):
        """The reply, or None if the operation is refused."""
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < give_up:
            stub = self._stubs[way % len(self._stubs)]
            try:
                search = _send(stub, opening, search_id, operation, deadline)
            except grpc.RpcError as error:
                outcome = reason_of(error) or error.code().name
                self.calls.append(
                    Call(opening.request_id, operation, outcome, raced, None, self.fault)
                )
                if outcome in REFUSALS or error.code() == grpc.StatusCode.NOT_FOUND:
                    return None
                way, deadline = way + 1, 5
                time.sleep(0.05)
            else:
                told = Call(opening.request_id, operation, OK, raced, _screen(search), self.fault)
                self.calls.append(told)
                if isinstance(operation, Answer):
                    self.acknowledged.add(operation)
                return search
        raise AssertionError(f"no address served {operation} for {_PATIENCE_SECONDS} s: {outcome}")


def _rivals(answer, search, rng):
    """Now and then: the same answer again, a different one, or an undo of the one before."""
    luck = rng.random()
    if luck < 0.04:
        return [answer]
    if luck < 0.07:
        return [replace(answer, closest=(), found="")]
    if luck < 0.1 and search.last_answered_query_id:
        return [Undo(search.last_answered_query_id)]
    return []


def _send(stub, opening, search_id, operation, deadline):
    match operation:
        case Start():
            return stub.StartSearch(opening, deadline)
        case Undo(query_id):
            request = pb.UndoAnswerRequest(search_id=search_id, query_id=query_id)
            return stub.UndoAnswer(request, deadline)
    skip = not (operation.closest or operation.found)
    request = pb.SubmitAnswerRequest(search_id=search_id, skip=skip, **asdict(operation))
    return stub.SubmitAnswer(request, deadline)


def _screen(search):
    shown = tuple(item.id for item in search.query.items)
    return Screen(search.query.id, search.screens, shown) if shown else None
