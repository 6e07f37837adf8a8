"""What an answer costs through each interface, and how long the SDK takes to import.

python -m tests.bench.interfaces CATALOG.npz
"""

import argparse
import asyncio
import json
import struct
import subprocess
import sys
import time
from http.client import HTTPConnection
from itertools import count
from urllib.parse import urlsplit

import numpy as np
import psutil
from google.protobuf.json_format import MessageToDict

from tests.bench.harness import Dataset, bench_server, print_header, print_row
from warmer import AsyncClient
from warmer.v1 import search_pb2 as pb

CHOICES = 8
SCREENS = 5


def interfaces(server, client, runner):
    """Each sends a SubmitAnswerRequest, and gives the next query's id and first item."""
    awaited = AsyncClient(server.address)
    connection = HTTPConnection(urlsplit(server.url).netloc)

    def post(kind, body):
        path = "/warmer.v1.SearchService/SubmitAnswer"
        connection.request("POST", path, body, {"Content-Type": kind})
        return connection.getresponse().read()

    def blocking(request):
        ids = request.search_id, request.query_id
        return following(client.submit_answer(*ids, closest=request.closest).message)

    def awaiting(request):
        ids = request.search_id, request.query_id
        return following(runner.run(awaited.submit_answer(*ids, closest=request.closest)).message)

    def connect_json(request):
        query = json.loads(post("application/json", json.dumps(MessageToDict(request))))["query"]
        return query["id"], query["items"][0]["id"]

    def grpc_web(request):
        body = request.SerializeToString()
        reply = post("application/grpc-web+proto", struct.pack(">BI", 0, len(body)) + body)
        return following(pb.Search.FromString(reply[5 : 5 + int.from_bytes(reply[1:5])]))

    return {
        "Client": blocking,
        "AsyncClient": awaiting,
        "Connect JSON": connect_json,
        "gRPC-Web": grpc_web,
    }


def following(search):
    return search.query.id, search.query.items[0].id


def print_answers(dataset, searches):
    with bench_server("--http-port=0") as server, server.client() as client:
        dataset.upload(client, learn=False)
        for target in dataset.targets(searches, seed=0):  # Start-up is not what is measured.
            dataset.person("exact", 0).play(client.start_search(dataset.name), target)
        family = psutil.Process(server.process.pid).children()

        def clocks():
            served = sum(sum(process.cpu_times()[:2]) for process in family)
            return np.array([served, time.process_time()])

        seeds = count()  # None is used twice, or later rows would find their screens cached.
        print_header("interface", "server CPU ms", "caller CPU ms", "median wait ms")
        with asyncio.Runner() as runner:
            for name, answer in interfaces(server, client, runner).items():
                started = [
                    client.start_search(dataset.name, choices=CHOICES, seed=next(seeds))
                    for _ in range(searches)
                ]
                before = clocks()
                waits = [wait for search in started for wait in play(search, answer)]
                costs = [*(clocks() - before) / len(waits), np.median(waits)]
                print_row(name, *(f"{1000 * cost:.2f}" for cost in costs))


def play(search, answer):
    """Always picks the first item, and gives the seconds that each answer took."""
    query_id, pick = following(search.message)
    for _ in range(SCREENS):
        request = pb.SubmitAnswerRequest(search_id=search.id, query_id=query_id, closest=[pick])
        start = time.perf_counter()
        query_id, pick = answer(request)
        yield time.perf_counter() - start


def print_import():
    clocks = "time.perf_counter(), time.thread_time()"
    code = f"import time; a = {clocks}; import warmer; print(*a, {clocks})"
    runs = [subprocess.check_output([sys.executable, "-c", code]).split() for _ in range(9)]
    times = np.array(runs, dtype=float)
    wall, cpu = np.median(times[:, 2:] - times[:, :2], axis=0)
    print(f"\n`import warmer`, median of 9: {wall:.3f} s, of which {cpu:.3f} s on the CPU.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=Dataset.read)
    parser.add_argument("--searches", type=int, default=100)
    options = parser.parse_args()
    print_answers(options.catalog, options.searches)
    print_import()
