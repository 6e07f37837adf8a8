"""Deployments to break: servers that can be restarted, on each kind of store."""

from contextlib import ExitStack

import psutil

from tests.faults.proxy import Proxy
from tests.support.stores import STORES, free_port
from tests.support.waiting import eventually
from warmer import Client
from warmer.testing import Server


class Replica:
    """A `warmer serve` that starts with the same command each time."""

    def __init__(self, folder, *flags, workers=1):
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.cache = folder / f"cache-{self.port}"
        self._workers = workers
        self._flags = [f"--port={self.port}", f"--workers={workers}", f"--cache-dir={self.cache}"]
        self._flags += flags

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.server.stop()

    def start(self):
        self.server = Server(*self._flags)

    def client(self, **options):
        return Client(self.address, **options)

    def kill(self):
        """`kill -9` of the supervisor alone, which the others must not outlive."""
        self.server.process.kill()
        self.server.process.communicate()

    def family(self):
        return psutil.Process(self.server.process.pid).children(recursive=True)

    def workers(self):
        return eventually(self._children, ignoring=psutil.Error)[0]

    def learner(self):
        """The process that runs the jobs."""
        return eventually(self._children, ignoring=psutil.Error)[1]

    def valkey(self):
        return eventually(
            lambda: next((p for p in self.family() if p.name() == "valkey-server"), None),
            ignoring=psutil.Error,
        )

    def _children(self):
        """The workers and the learner, once all are up."""
        children = [p for p in self.family() if "--multiprocessing-fork" in p.cmdline()]
        workers = [p for p in children if any(c.status == "LISTEN" for c in p.net_connections())]
        others = [p for p in children if p not in workers]
        return (workers, others[0]) if (len(workers), len(others)) == (self._workers, 1) else None


class Rig(ExitStack):
    """Two replicas on one Redis, or one server with two workers on its embedded store.

    Attributes:
        doors: Two proxies, through which clients reach the servers.
        link: For a single Redis, the proxy through which the servers reach it.
    """

    def __init__(self, kind, folder, *flags, url_options="", **redis_settings):
        super().__init__()
        self.kind = kind
        flags = ("--log-level=error", *flags)
        with ExitStack() as parts:
            enter = parts.enter_context
            if kind == "embedded":
                data = f"--data-dir={folder / 'data'}"
                self.replicas = [enter(Replica(folder, data, *flags, workers=2))]
            else:
                self.store = enter(STORES[kind](folder, **redis_settings))
                url = self.store.url
                if kind == "redis":
                    self.link = enter(Proxy(self.store.port))
                    url = f"redis://{self.link.address}"
                flags += (f"--redis-url={url}?timeout=1&{url_options}",)
                self.replicas = [enter(Replica(folder, *flags)) for _ in range(2)]
            self.doors = [enter(Proxy(self.replicas[place].port)) for place in (0, -1)]
            self.push(parts.pop_all())
