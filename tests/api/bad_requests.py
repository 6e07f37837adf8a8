"""Sends spoilt requests to every RPC, until a given number have been refused.

python -m tests.api.bad_requests --count 100000

A refusal must come in time, give a reason, and leave Redis as it was. A request that is still
sound is served, so that later ones meet whatever it left behind.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import grpc
import redis
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from tests.api.mutations import Mutator
from tests.api.sound_requests import World
from tests.support.errors import reason_of
from tests.support.stores import STORES
from warmer import Client, Reason
from warmer.v1.search_pb2 import Search
from warmer_server.api.gate import Gate
from warmer_server.api.grpc_server import GrpcServer
from warmer_server.api.keyring import Keyring
from warmer_server.api.routes import ROUTES
from warmer_server.cli.server.ports import address_of, claim_port
from warmer_server.service.backend import Backend
from warmer_server.service.limits import Limit
from warmer_server.service.settings import BackendSettings
from warmer_server.store import keys

METHODS = [method for service in ROUTES for method in service.methods]

_DEADLINE_SECONDS = 60
_REQUESTS_PER_WORLD = 1000
_CALLERS_FAULTS = {"INVALID_ARGUMENT", "NOT_FOUND", "ALREADY_EXISTS", "FAILED_PRECONDITION"}
# By how many fields there are to get wrong.
_WEIGHTS = {"StartSearch": 8, "UploadCatalog": 4, "SubmitAnswer": 4, "UpsertItems": 3}
_WEIGHTS |= {"AddComparisons": 3, "UpdateSearch": 2, "InspectCatalog": 0.2}

_DIGEST_OF_EACH_KEY = """
local keys = redis.call("KEYS", "*")
for place, key in ipairs(keys) do keys[place] = redis.sha1hex(key .. redis.call("DUMP", key)) end
return table.concat(keys, " ")
"""


@dataclass
class Findings:
    refused: Counter = field(default_factory=Counter)
    reasons: Counter = field(default_factory=Counter)
    served: int = 0
    faults: list[str] = field(default_factory=list)


def path_of(method):
    return f"/{method.containing_service.full_name}/{method.name}"


@contextmanager
def _lone_worker():
    """A server without its jobs, so that every write to Redis is some request's."""
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        for part in ("store", "cache"):
            (folder / part).mkdir()
        url = cleanup.enter_context(STORES["embedded"](folder / "store")).url
        address = address_of(cleanup.enter_context(claim_port("127.0.0.1", 0)))
        # A small cache, since no job sweeps this one.
        gate = Gate(Backend(BackendSettings(url, folder / "cache", 4 << 20)), Keyring())
        server = GrpcServer(gate, address, folder / "socket")
        server.start()
        cleanup.callback(server.drain)
        yield address, cleanup.enter_context(redis.Redis.from_url(url))


def send_bad_requests(count, seed):
    rng, findings = random.Random(seed), Findings()
    weights = [_WEIGHTS.get(method.name, 1) for method in METHODS]
    with (
        _lone_worker() as (address, store),
        Client(address) as client,
        grpc.insecure_channel(address) as channel,
    ):
        while findings.refused.total() < count and len(findings.faults) < 20:
            store.flushall()
            world = World(client, rng)
            mutator = Mutator(rng, world.words)
            for method in rng.choices(METHODS, weights, k=_REQUESTS_PER_WORLD):
                kind = GetMessageClass(method.input_type)
                messages = [kind(**fields) for fields in world.request_for(method.name)]
                sent = mutator.spoil_stream(messages)
                if _would_wait_for_a_job(store, method, sent):
                    continue
                if fault := _try(channel, store, method, sent, world, findings):
                    request = " ".join(str(messages).split())
                    findings.faults.append(f"{method.name}: {fault}: {request:.600}")
    return findings


def _would_wait_for_a_job(store, method, sent):
    """Whether this is a sound request for a fit, which a server with no jobs never ends."""
    if method.output_type.name != "LearnResponse" or not sent:
        return False
    try:
        request = GetMessageClass(method.input_type).FromString(sent[0])
    except DecodeError:
        return False
    respondent = getattr(request, "respondent", "anyone").encode()
    exists = store.exists(keys.catalog_head(request.catalog))
    return exists and 0 < len(respondent) <= Limit.ID_BYTES.default


def _try(channel, store, method, sent, world, findings):
    """Makes the call, and says what was wrong with its outcome, if anything was."""
    path, state = path_of(method), _state(store, method)
    try:
        if len(sent) == 1 and not method.server_streaming:
            replies = [channel.unary_unary(path)(sent[0], timeout=_DEADLINE_SECONDS)]
        else:
            replies = list(channel.stream_stream(path)(iter(sent), timeout=_DEADLINE_SECONDS))
    except grpc.RpcError as error:
        findings.refused[method.name] += 1
        findings.reasons[reason := reason_of(error)] += 1
        if error.code().name not in _CALLERS_FAULTS or reason not in Reason.__members__:
            return f"{error.code().name}: {error.details()}"
        return "it was refused, yet changed Redis" if _state(store, method) != state else None
    findings.served += 1
    if method.output_type is Search.DESCRIPTOR:
        world.follow(Search.FromString(replies[0]))
    return None


def _state(store, method):
    """A stream may stage data and take it back. Any other call may not write at all."""
    if method.client_streaming:
        return set(store.eval(_DIGEST_OF_EACH_KEY, 0).split())
    return store.info("persistence")["rdb_changes_since_last_save"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    findings = send_bad_requests(**vars(parser.parse_args()))
    print(f"{findings.refused.total():,} refused, over {len(findings.refused)} RPCs")
    print(*(f"  {n:,} {reason}" for reason, n in findings.reasons.most_common()), sep="\n")
    print(f"{findings.served:,} more were still sound, and were served")
    print(f"{len(findings.faults)} faults", *findings.faults, sep="\n")
    sys.exit(bool(findings.faults))


if __name__ == "__main__":
    main()
