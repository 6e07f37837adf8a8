"""What the tests of access and limits need of a server."""

import json
import os
import urllib.request
from contextlib import ExitStack, contextmanager

import psutil
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from warmer.testing import throwaway_server
from warmer_server.cli.main import main

ADMIN_KEY = "admin-key-0123456789"
NEXT_ADMIN_KEY = "next-admin-key-0123456789"
SEARCH_KEY = "search-key-0123456789"
SHOP_KEY = "shop-search-key-0123456789"
SHOP_ADMIN_KEY = "shop-admin-key-0123456789"


def key_table(name, secret, role, catalogs=None):
    scope = "" if catalogs is None else f"catalogs = {json.dumps(catalogs)}\n"
    return f'[[key]]\nname = "{name}"\nsecret = "{secret}"\nrole = "{role}"\n{scope}'


def bearing(key):
    return [("authorization", f"Bearer {key}")]


def run(*arguments, **environment):
    """Runs the `warmer` command, with none of its variables but those given."""
    unset = {name: None for name in os.environ if name.startswith("WARMER_")}
    return CliRunner().invoke(main, list(map(str, arguments)), env=unset | environment)


def workers_of(server):
    """The processes that listen on its port."""
    port = int(server.address.rpartition(":")[2])
    return [
        child
        for child in psutil.Process(server.process.pid).children()
        if any(c.status == "LISTEN" and c.laddr.port == port for c in child.net_connections())
    ]


class Watched:
    """A server, with its log and its metrics."""

    def __init__(self, server, log):
        self.server, self.log = server, log
        self.address, self.client = server.address, server.client

    def events(self, **fields):
        events = map(json.loads, self.log.read_text().rpartition("\n")[0].splitlines())
        return [event for event in events if fields.items() <= event.items()]

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        [serving] = self.events(message="serving metrics")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{serving['port']}/metrics") as page:
            families = text_string_to_metric_families(page.read().decode())
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )


@contextmanager
def watched_server(folder, *flags, env=None):
    log = folder / "log"
    with ExitStack() as cleanup:
        with log.open("ab") as file:
            flags = ("--log-level=debug", "--metrics-port=0", *flags)
            server = cleanup.enter_context(throwaway_server(*flags, env=env, stderr=file))
        yield Watched(server, log)
