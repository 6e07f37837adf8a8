"""Bad states for a store to be in, each for the length of a `with` block."""

import socket
from contextlib import contextmanager

import psutil


@contextmanager
def hung(pid):
    process = psutil.Process(pid)
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@contextmanager
def dead(node):
    node.kill()
    try:
        yield
    finally:
        node.start()


@contextmanager
def out_of_reach(proxy):
    proxy.cut()
    try:
        yield
    finally:
        proxy.mend()


@contextmanager
def set_to(node, name, value):
    before = node.client.config_get(name)[name]
    node.client.config_set(name, value)
    try:
        yield
    finally:
        node.client.config_set(name, before)


def full(node):
    return set_to(node, "maxmemory", 1)


@contextmanager
def read_only(node):
    """It follows a port that is held here, where nothing listens."""
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        node.client.replicaof(*nobody.getsockname())
        try:
            yield
        finally:
            node.client.replicaof("NO", "ONE")
