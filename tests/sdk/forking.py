"""Forks as web servers and job queues do: `python forking.py WAY ADDRESS CATALOG`."""

import asyncio
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

from warmer import AsyncClient, Client

way, address, catalog = sys.argv[1:]
client = Client(address)


def search():
    assert client.start_search(catalog).skip().screens == 2


def in_a_child(work):
    if not (child := os.fork()):
        signal.alarm(60)
        with ThreadPoolExecutor(1) as thread:
            thread.submit(work).result()
        sys.exit()
    assert os.waitpid(child, 0)[1] == 0


def before_any_call():
    awaited = AsyncClient(address)
    in_a_child(search)
    in_a_child(lambda: asyncio.run(awaited.get_catalog(catalog)))


def between_calls():
    for _ in range(5):
        search()
        in_a_child(search)
    in_a_child(client.close)


def during_calls():
    done = threading.Event()

    def keep_calling():
        while not done.is_set():
            client.get_catalog(catalog)

    with ThreadPoolExecutor(1) as thread:
        calling = thread.submit(keep_calling)
        try:
            between_calls()
        finally:
            done.set()
        calling.result()


globals()[way]()
search()
