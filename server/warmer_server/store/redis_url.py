"""Reads `--redis-url`. It may hold passwords, so no error repeats any part of it."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

_SCHEMES = ("redis", "rediss", "unix")
_SCHEMES_OF_SEVERAL = ("redis+sentinel", "rediss+sentinel", "redis+cluster", "rediss+cluster")
_TLS_OPTIONS = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile", "ssl_password", "ssl_cert_reqs")
_SENTINEL_OPTIONS = ("sentinel_username", "sentinel_password")
_OPTIONS = ("db", "username", "password", "timeout", "wait_replicas", "wait_aof")

# Short, since there is always another sentinel to ask.
_SENTINEL_SECONDS = 1.0


@dataclass(frozen=True)
class RedisUrl:
    topology: str
    """Empty for a single address, or else "sentinel" or "cluster"."""
    addresses: list[tuple[str, int]]
    service: str
    """The name by which the sentinels know the primary."""
    connection: dict[str, Any] = field(repr=False)
    """Keywords for a client of the data."""
    sentinel_connection: dict[str, Any] = field(repr=False)
    timeout: float
    wait_replicas: int | None
    """None for every replica that a failover could promote."""
    wait_aof: bool


def parse(text: str) -> RedisUrl:
    """Raises ValueError, saying what is wrong."""
    try:
        url = urlsplit(text)
    except ValueError:
        raise _misquoted() from None
    if url.scheme not in (schemes := _SCHEMES + _SCHEMES_OF_SEVERAL):
        raise ValueError(f"the URL must begin with one of {', '.join(f'{s}://' for s in schemes)}")
    if url.fragment or (url.scheme != "unix" and "@" in url.path + url.query):
        raise _misquoted()
    transport, _, topology = url.scheme.partition("+")
    options = dict(parse_qsl(url.query.replace("+", "%2B"), keep_blank_values=True))
    known = [*_OPTIONS, *_TLS_OPTIONS * (transport == "rediss")]
    known += _SENTINEL_OPTIONS * (topology == "sentinel")
    if not set(options) <= set(known):
        raise ValueError(f"the options of a {url.scheme}:// URL are {', '.join(known)}")

    timeout = _number("timeout", options.get("timeout", "5"), least=1)
    shared: dict[str, Any] = {name: options[name] for name in _TLS_OPTIONS if name in options}
    shared |= {"socket_timeout": timeout, "socket_connect_timeout": timeout, "protocol": 2}
    shared |= {"ssl": True} if transport == "rediss" else {}
    connection = shared | {
        "username": unquote(url.username or "") or options.get("username"),
        "password": unquote(url.password or "") or options.get("password"),
    }
    addresses, service, path = [], "", url.path.strip("/")
    if transport == "unix":
        connection["unix_socket_path"], path = unquote(url.path), ""
    else:
        addresses = _addresses(url.netloc.rpartition("@")[2], topology)
    if topology == "sentinel":
        service, _, path = path.partition("/")
        if not service:
            raise ValueError("the URL must name the primary, as in redis+sentinel://HOST/NAME")
    if database := _number("the database", path or options.get("db", "0")):
        if topology == "cluster":
            raise ValueError("a cluster has only database 0")
        connection["db"] = database
    if options.get("wait_aof", "no") not in ("yes", "no"):
        raise ValueError("wait_aof must be yes or no")
    replicas = options.get("wait_replicas")
    return RedisUrl(
        topology=topology,
        addresses=addresses,
        service=unquote(service),
        connection=connection,
        sentinel_connection=shared
        | {"socket_timeout": _SENTINEL_SECONDS, "socket_connect_timeout": _SENTINEL_SECONDS}
        | {name.removeprefix("sentinel_"): options.get(name) for name in _SENTINEL_OPTIONS},
        timeout=timeout,
        wait_replicas=None if replicas is None else _number("wait_replicas", replicas),
        wait_aof=options.get("wait_aof") == "yes",
    )


def _addresses(hosts: str, topology: str) -> list[tuple[str, int]]:
    if "," in hosts and not topology:
        raise ValueError("several hosts need redis+sentinel:// or redis+cluster://")
    usual_port = 26379 if topology == "sentinel" else 6379
    try:
        places = [urlsplit(f"//{host}") for host in hosts.split(",")]
        return [(place.hostname or "localhost", place.port or usual_port) for place in places]
    except ValueError:
        raise ValueError("a host must be NAME or NAME:PORT, with a port up to 65535") from None


def _number(name: str, text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more")
    return int(text)


def _misquoted() -> ValueError:
    return ValueError("the URL is malformed; in a password, percent-encode each of / ? # @ [ ]")
