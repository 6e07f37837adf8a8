"""The faults. Each breaks a rig under traffic, and returns once it has mended what it broke."""

import time

import redis

from tests.faults import states
from tests.support.waiting import eventually
from warmer_server.store import keys

# Longer than the rigs' Redis timeout.
_SPELL_SECONDS = 1.3


def kill_worker(rig, rng):
    rng.choice(rng.choice(rig.replicas).workers()).kill()


def kill_learner(rig, rng):
    rng.choice(rig.replicas).learner().kill()


def kill_server(rig, rng):
    replica = rng.choice(rig.replicas)
    replica.kill()
    replica.start()


def terminate_server(rig, rng):
    replica = rng.choice(rig.replicas)
    replica.server.stop()
    replica.start()


def lose_replies_to_clients(rig, rng):
    for _ in range(5):
        assert rng.choice(rig.doors).lose_reply(containing=b"item-").wait(60)


def kill_valkey(rig, rng):
    rig.replicas[0].valkey().kill()


def hang_valkey(rig, rng):
    _endure(states.hung(rig.replicas[0].valkey().pid))


def lose_replies_from_redis(rig, rng):
    for _ in range(5):
        assert rig.link.lose_reply(to=b"EVAL").wait(60)


def kill_redis(rig, rng):
    _endure(states.dead(rig.store), 0.3)


def hang_redis(rig, rng):
    _endure(states.hung(rig.store.process.pid))


def cut_off_redis(rig, rng):
    _endure(states.out_of_reach(rig.link), 0.3)


def fill_redis(rig, rng):
    _endure(states.full(rig.store), 0.3)


def make_redis_read_only(rig, rng):
    _endure(states.read_only(rig.store), 0.3)


def flush_scripts(rig, rng):
    rig.store.client.script_flush()


def kill_primary(rig, rng):
    _fail_over(rig, rng, states.dead)


def hang_primary(rig, rng):
    """It wakes with calls waiting, and takes itself for the primary still."""
    _fail_over(rig, rng, lambda node: states.hung(node.process.pid))


def kill_redis_replica(rig, rng):
    _endure(states.dead(rng.choice(_followers(rig))))
    _wait_until_whole(rig)


def kill_sentinel(rig, rng):
    _endure(states.dead(rng.choice(rig.store.sentinels)))
    _wait_until_whole(rig)


def force_failover(rig, rng):
    """The old primary stays up, and takes writes that its heir will never see."""
    heir = rng.choice(followers := _followers(rig))
    if rig.kind == "sentinel":
        ask, command = rig.store.sentinels[0].client, ("SENTINEL FAILOVER", "main")
    else:
        ask, command = heir.client, ("CLUSTER FAILOVER", "TAKEOVER")
    eventually(lambda: ask.execute_command(*command), ignoring=redis.ResponseError)
    eventually(lambda: any(node.is_primary() for node in followers))
    _wait_until_whole(rig)


def move_slot(rig, rng):
    """Reshards one partition of the searches, a few keys at a time."""
    _wait_until_whole(rig)
    clients = [node.client for node in rig.store.primaries()]
    slot = redis.crc.key_slot(keys.outbox(rng.randrange(keys.PARTITIONS)).encode())
    spans = clients[0].execute_command("CLUSTER SLOTS")
    owner = next(span[2][1] for span in spans if span[0] <= slot <= span[1])
    source = next(node for node in rig.store.nodes if node.port == owner)
    sink = rng.choice([node for node in rig.store.primaries() if node is not source])
    source_id, sink_id = (node.client.execute_command("CLUSTER MYID") for node in (source, sink))
    sink.client.execute_command("CLUSTER SETSLOT", slot, "IMPORTING", source_id)
    source.client.execute_command("CLUSTER SETSLOT", slot, "MIGRATING", sink_id)
    while names := source.client.execute_command("CLUSTER GETKEYSINSLOT", slot, 10):
        source.client.migrate("127.0.0.1", sink.port, names, 0, 60_000)
        time.sleep(0.02)
    for node in (sink, source):
        node.client.execute_command("CLUSTER SETSLOT", slot, "NODE", sink_id)


OF_SERVERS = [kill_worker, kill_learner, kill_server, terminate_server, lose_replies_to_clients]
_OF_GROUPS = [kill_primary, hang_primary, force_failover, kill_redis_replica]
OF_STORE = {
    "embedded": [kill_valkey, hang_valkey],
    "redis": [
        *(lose_replies_from_redis, kill_redis, hang_redis, cut_off_redis),
        *(fill_redis, make_redis_read_only, flush_scripts),
    ],
    "sentinel": [*_OF_GROUPS, kill_sentinel],
    "cluster": [*_OF_GROUPS, move_slot],
}


def _endure(state, seconds=_SPELL_SECONDS):
    with state:
        time.sleep(seconds)


def _fail_over(rig, rng, state_of):
    followers = _followers(rig)
    with state_of(rng.choice(rig.store.primaries())):
        eventually(lambda: any(node.is_primary() for node in followers))
        time.sleep(_SPELL_SECONDS)
    _wait_until_whole(rig)


def _followers(rig):
    _wait_until_whole(rig)
    return [node for node in rig.store.nodes if not node.is_primary()]


def _wait_until_whole(rig):
    eventually(rig.store.is_whole, seconds=120, ignoring=redis.RedisError)
