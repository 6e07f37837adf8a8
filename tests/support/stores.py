"""Real stores on loopback: the embedded one, and Redis's own alone, under Sentinel or as a cluster.

Each is a context manager with a `url`.
"""

import random
import socket
import subprocess
from contextlib import ExitStack, suppress

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.programs import require_program
from tests.support.waiting import eventually
from warmer_server.store import embedded

_DURABLE = {"appendonly": "yes", "appendfsync": "always", "save": '""'}
_SLOTS = 16384


def free_port():
    """From below the ephemeral range, so that nothing takes it while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class RedisServer:
    """One durable server. `settings` are lines of its configuration, with `_` for `-`."""

    def __init__(self, folder, *flags, program=None, **settings):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.url = f"redis://{self.address}"
        self.client = redis.Redis(
            "127.0.0.1",
            self.port,
            password=settings.get("requirepass"),
            protocol=2,
            retry=Retry(NoBackoff(), 1),
        )
        self._command = [program or require_program("redis-server"), "redis.conf", *flags]
        self._folder = folder / f"redis-{self.port}"
        self._folder.mkdir(parents=True)
        usual = {"bind": "127.0.0.1", "port": self.port, "logfile": "redis.log"}
        usual |= {} if "--sentinel" in flags else _DURABLE | {"repl_diskless_sync_delay": 0}
        lines = [f"{name.replace('_', '-')} {value}" for name, value in (usual | settings).items()]
        (self._folder / "redis.conf").write_text("\n".join(lines))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.process = subprocess.Popen(self._command, cwd=self._folder)
        eventually(self._is_up, ignoring=redis.ConnectionError)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def is_running(self):
        return self.process.poll() is None

    def is_primary(self):
        return self.is_running() and self.client.info("replication")["role"] == "master"

    def is_following(self):
        return self.client.info("replication").get("master_link_status") == "up"

    def _is_up(self):
        assert self.is_running(), (self._folder / "redis.log").read_text()
        return self.client.ping()


class _Group(ExitStack):
    """Several servers, of which `nodes` hold the data."""

    def __init__(self, folder, replicas=1, **settings):
        super().__init__()
        self._folder = folder
        self._replicas = replicas
        self._settings = settings

    def __enter__(self):
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._start()
            eventually(self.is_whole, ignoring=redis.RedisError)
            on_failure.pop_all()
        return self

    def primaries(self):
        return [node for node in self.nodes if node.is_primary()]

    def _add_node(self, **settings):
        return self.enter_context(RedisServer(self._folder, **self._settings | settings))


class Sentinel(_Group):
    """A primary called "main", its replicas, and three sentinels."""

    def _start(self):
        primary = self._add_node()
        follow = {"replicaof": f"127.0.0.1 {primary.port}"}
        self.nodes = [primary, *(self._add_node(**follow) for _ in range(self._replicas))]
        eventually(lambda: all(node.is_following() for node in self.nodes[1:]))
        watch = {
            "sentinel monitor main": f"127.0.0.1 {primary.port} 2",
            "sentinel down-after-milliseconds main": 2000,
            "sentinel failover-timeout main": 4000,
        }
        if password := self._settings.get("requirepass"):
            watch |= {"sentinel auth-pass main": password, "requirepass": password}
        self.sentinels = [
            self.enter_context(RedisServer(self._folder, "--sentinel", **watch)) for _ in range(3)
        ]
        self.url = f"redis+sentinel://{','.join(s.address for s in self.sentinels)}/main"

    def is_whole(self):
        """Whether it is ready for a failover."""
        views = [sentinel.client.sentinel_master("main") for sentinel in self.sentinels]
        primaries = [node.port for node in self.nodes if not node.is_following()]
        return all(
            [view["port"]] == primaries
            and (view["flags"], view["num-other-sentinels"]) == ("master", 2)
            and view["num-slaves"] == self._replicas
            for view in views
        )


class Cluster(_Group):
    """Three primaries, each with its replicas."""

    def _start(self):
        bus_ports = [free_port() for _ in range(3 * (1 + self._replicas))]
        self.nodes = [
            self._add_node(cluster_enabled="yes", cluster_port=port, cluster_node_timeout=2000)
            for port in bus_ports
        ]
        for place, node in enumerate(self.nodes):
            run = node.client.execute_command
            run("CLUSTER SET-CONFIG-EPOCH", place + 1)
            if place < 3:
                run("CLUSTER ADDSLOTSRANGE", _SLOTS * place // 3, _SLOTS * (place + 1) // 3 - 1)
            for earlier, port in zip(self.nodes[:place], bus_ports, strict=False):
                run("CLUSTER MEET", "127.0.0.1", earlier.port, port)
        for place, node in enumerate(self.nodes[3:]):
            self._follow(node, self.nodes[place % 3])
        self.url = f"redis+cluster://{','.join(node.address for node in self.nodes[:3])}"

    def is_whole(self):
        """Whether it is ready for a failover."""
        layouts = set()
        for node in self.nodes:
            view = node.client.execute_command("CLUSTER NODES").values()
            roles = sorted(n["flags"].removeprefix("myself,") for n in view)
            layouts.add(frozenset((n["node_id"], n["master_id"], n["epoch"]) for n in view))
            is_ok = node.client.execute_command("CLUSTER INFO")["cluster_state"] == "ok"
            if not is_ok or roles != ["master"] * 3 + ["slave"] * 3 * self._replicas:
                return False
        # A replica that has not heard its primary's latest epoch would be refused every vote.
        following = sum(node.is_following() for node in self.nodes)
        return len(layouts) == 1 and following == 3 * self._replicas

    def _follow(self, node, primary):
        command = ("CLUSTER REPLICATE", primary.client.execute_command("CLUSTER MYID"))
        eventually(lambda: node.client.execute_command(*command), ignoring=redis.ResponseError)


STORES = {
    "embedded": embedded.running,
    "redis": RedisServer,
    "sentinel": Sentinel,
    "cluster": Cluster,
}
