"""Times every feature through gRPC, the SDK and the command line, on small and large catalogs.

python -m tests.bench.features --sizes 1000x32 1000000x128

"gRPC" is the part of the SDK's time that passes between a finished request and its reply. The
server's CPU is counted in steps of 10 ms, so it is rough for a quick feature.
"""

import argparse
import io
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from tests.bench.stopwatch import Stopwatch
from tests.bench.synthetic import made_up_items, made_up_metadata
from warmer.testing import throwaway_server
from warmer_server.engine.policies import POLICIES
from warmer_server.store import embedded

_TIMES = 20
_SHOP = "shop"


def pick(search):
    return search.pick(search.query.items[-1].id, respondent="someone")


def time_files(watch, shop, folder):
    client, file = watch.client, folder / "shop.parquet"
    upload = partial(shop.upload, client, _SHOP, metadata=made_up_metadata(len(shop.ids)))
    watch.time("upload", lambda _: upload(learn=False))
    watch.time(
        "export", lambda _: client.export_catalog(_SHOP), command=["catalog", "export", _SHOP, file]
    )
    watch.time(
        "replace",
        lambda _: upload(replace=True),
        command=["catalog", "add", _SHOP, file, "--replace"],
    )
    watch.time("list the items", lambda _: client.list_items(_SHOP))
    watch.time("show", lambda _: client.get_catalog(_SHOP), command=["catalog", "show", _SHOP])
    watch.time("inspect", lambda _: client.inspect_catalog(_SHOP), command=["inspect", _SHOP])


def time_searches(watch, shop, _):
    client, often = watch.client, partial(watch.time, times=_TIMES)

    def played(screens, **settings):
        search = client.start_search(_SHOP, learn=False, **settings)
        for _ in range(screens):
            pick(search)
        return search

    often("start a search", lambda _: played(0), command=["search", _SHOP, "--no-learn"])
    often("start with a hint", lambda turn: played(0, hint=shop.vectors[turn]))
    often("answer screen 5", pick, before=lambda _: played(4))
    often("answer screen 5, of 16 choices", pick, before=lambda _: played(4, choices=16))
    often("answer screen 5, for the nearest", pick, before=lambda _: played(4, goal="nearest"))
    long = played(199)
    often("answer screen 200", lambda _: pick(long))
    often("undo screen 200", lambda _: long.undo(), before=lambda _: pick(long))
    often("read 200 screens", lambda _: client.get_search(long.id))
    watch.time("list the searches", lambda _: client.list_searches(_SHOP))
    watch.time(
        "export the searches",
        lambda _: client.export_searches(_SHOP, io.StringIO()),
        command=["export-searches", _SHOP],
    )
    for field, test in {"in_stock": True, "brand": "brand-7", "price": {"lt": 500}}.items():
        watch.time(f"index {field}", lambda _, f=field, t=test: played(0, where={f: t}))
    often("answer, filtered", pick, before=lambda _: played(4, where={"in_stock": True}))
    often("start with a new filter", lambda turn: played(0, where={"price": {"lt": 400 + turn}}))
    often("start with a new exclusion", lambda turn: played(0, exclude=shop.ids[turn : turn + 500]))
    often("change the filter at screen 200", lambda n: long.update(where={"price": {"gt": n}}))


def time_changes(watch, shop, _):
    client, often = watch.client, partial(watch.time, times=_TIMES)
    upsert = partial(client.upsert_items, _SHOP)
    search = client.start_search(_SHOP, learn=False, where={"in_stock": True})
    changes = {
        "sell out an item": lambda n: upsert(ids=[shop.ids[n]], metadata=[{"in_stock": False}]),
        "change a demand": lambda n: upsert(ids=[shop.ids[n]], demand=[n]),
        "add an item": lambda n: upsert(ids=[f"new-{n}"], vectors=shop.vectors[n : n + 1]),
        "delete an item": lambda n: client.delete_items(_SHOP, shop.ids[n]),
    }
    for title, change in changes.items():
        often(title, change)
        often(
            "the answer after it", lambda _: pick(search), before=lambda n, c=change: c(_TIMES + n)
        )
    many = slice(len(shop.ids) // 2, len(shop.ids) // 2 + len(shop.ids) // 60)
    watch.time(
        "move 1.7% of the items", lambda _: upsert(ids=shop.ids[many], vectors=-shop.vectors[many])
    )
    often("answers after it", lambda _: pick(search))


def time_learning(watch, shop, _):
    client, rng = watch.client, np.random.default_rng(0)
    # These people weigh the dimensions unevenly, which leaves something to learn.
    weights = np.geomspace(1, 1e-6, shop.vectors.shape[1])
    rows = rng.integers(2 * _TIMES, len(shop.ids), (20_000, 3))
    rows = rows[(np.diff(np.sort(rows)) > 0).all(axis=1)]
    seen = shop.vectors[rows] * weights
    is_swapped = np.less(*np.linalg.norm(seen[:, :0:-1] - seen[:, :1], axis=2).T)
    rows[is_swapped, 1:] = rows[is_swapped, :0:-1]
    triplets = [tuple(shop.ids[row] for row in triplet) for triplet in rows]
    watch.time("get 100 questions", lambda _: client.get_questions(_SHOP, 100))
    watch.time("add 20,000 comparisons", lambda _: client.add_comparisons(_SHOP, triplets))
    watch.time("learn from them", lambda _: client.learn(_SHOP))
    watch.time("the first screen after it", lambda _: client.start_search(_SHOP, learn=False))
    watch.time("learn with nothing new", lambda _: client.learn(_SHOP), command=["learn", _SHOP])


def time_policies(watch, shop, _):
    for policy in sorted(POLICIES.keys() - {"auto"}):

        def start(_, policy=policy):
            return watch.client.start_search(_SHOP, policy=policy, learn=False)

        watch.time(f"{policy}: the first start", start)
        watch.time(f"{policy}: answer", pick, times=_TIMES, before=start)


GROUPS = {
    "files": time_files,
    "searches": time_searches,
    "policies": time_policies,
    "changes": time_changes,
    "learning": time_learning,
}


def time_size(shop, groups, folder):
    with embedded.running(folder / "data") as store:
        began, url = time.perf_counter(), f"--redis-url={store.url}"
        with throwaway_server(url) as server:
            print(f"\n{shop.name}; the server started in {time.perf_counter() - began:.1f} s.\n")
            watch = Stopwatch(server)
            if "files" not in groups:
                shop.upload(
                    watch.client, _SHOP, metadata=made_up_metadata(len(shop.ids)), learn=False
                )
            for group in groups:
                GROUPS[group](watch, shop, folder)
            if "files" in groups:
                file = folder / "backup"
                watch.time_command("back up", "backup", file, url)
                watch.time_command("restore", "restore", file, f"--data-dir={folder / 'restored'}")
            watch.time("delete the catalog", lambda _: watch.client.delete_catalog(_SHOP))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", default=["1000x32", "1000000x128"])
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    options = parser.parse_args()
    groups = [group for group in GROUPS if group in options.groups]
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            time_size(made_up_items(*map(int, size.split("x"))), groups, Path(folder))


if __name__ == "__main__":
    main()
