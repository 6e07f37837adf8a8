"""The name of every key in Redis. Keys that one script writes share the tag in braces."""

from urllib.parse import quote

FORMAT = "warmer:format"
CATALOG_NAMES = "warmer:catalogs"
TRASH = "warmer:trash"
NUDGES = "warmer:nudges"

PARTITIONS = 32
"""Searches are spread over this many cluster slots. It is part of the stored format."""


def lease(name: str) -> str:
    return f"warmer:lease:{name}"


def catalog_head(name: str) -> str:
    return f"warmer:{{catalog:{quote(name, safe='')}}}"


def of_catalog(name: str, incarnation: str, part: str) -> str:
    """Whatever is named this way goes when its catalog is deleted."""
    return f"{catalog_head(name)}:{incarnation}:{part}"


def partition_of(search_id: str) -> int:
    return int(search_id[:2], 16) % PARTITIONS


def of_partition(partition: int, part: str) -> str:
    return f"warmer:{{searches:{partition}}}:{part}"


def search(search_id: str) -> str:
    return of_partition(partition_of(search_id), f"search:{search_id}")


def search_index(partition: int, incarnation: str) -> str:
    return of_partition(partition, f"index:{incarnation}")


def open_searches(partition: int, incarnation: str) -> str:
    return of_partition(partition, f"open:{incarnation}")


def outbox(partition: int) -> str:
    return of_partition(partition, "outbox")
