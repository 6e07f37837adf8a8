"""Named arrays in Redis. A blob belongs to one catalog, and never changes once written."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import redis
from numpy.typing import NDArray

from warmer.errors import Reason, WarmerError, quoted
from warmer_server.store import keys
from warmer_server.store.chunked import Bundle, Chunked
from warmer_server.store.database import Database
from warmer_server.store.v1.records_pb2 import CatalogRecord

# A blob expires unless a catalog's head comes to name it, so a writer that dies leaves no litter.
_STAGING_SECONDS = 900

_PUT = "redis.call('HSET', KEYS[1], ARGV[1], ARGV[2]) redis.call('EXPIRE', KEYS[1], ARGV[3])"


def blob_key(catalog: CatalogRecord, blob: str) -> str:
    return keys.of_catalog(catalog.name, catalog.incarnation, f"blob:{blob}")


class BlobStore:
    """A blob is a hash: `layout` gives each array's type, shape and number of chunks."""

    def __init__(self, database: Database) -> None:
        self._redis = database.redis
        self._put = database.redis.register_script(_PUT)

    @contextmanager
    def staging(self, catalog: CatalogRecord) -> Iterator[Callable[[Bundle], str]]:
        """Gives a function that writes a blob and returns its id.

        A blob lasts only if, inside the block, a head that names it is saved.
        """
        staged: list[str] = []

        def stage(arrays: Bundle) -> str:
            staged.append(blob := secrets.token_hex(8))
            self._write(catalog, blob, arrays)
            return blob

        try:
            yield stage
        finally:
            with suppress(redis.RedisError):
                for blob in staged:
                    # XX spares a blob that has no expiry, which is one that a head names.
                    self._redis.pexpire(blob_key(catalog, blob), 0, xx=True)

    def read(self, catalog: CatalogRecord, blob: str) -> dict[str, Chunked]:
        """The blob's arrays. Their chunks are fetched as they are used."""

        def field(name: str) -> bytes:
            content: bytes | None = self._redis.hget(blob_key(catalog, blob), name)
            if content is None:
                raise rewritten(catalog)
            return content

        def chunks(name: str, dtype: str, shape: list[int], count: int) -> Iterator[NDArray[Any]]:
            for number in range(1, count + 1) if all(shape) else ():
                yield np.frombuffer(field(f"{name}:{number}"), dtype).reshape(-1, *shape[1:])

        return {
            name: Chunked(dtype, tuple(shape), chunks(name, dtype, shape, count))
            for name, (dtype, shape, count) in json.loads(field("layout")).items()
        }

    def _write(self, catalog: CatalogRecord, blob: str, arrays: Bundle) -> None:
        key, layout = blob_key(catalog, blob), {}
        for name, array in arrays.items():
            chunked, count = Chunked.of(array), 0
            dtype = np.dtype(chunked.dtype).newbyteorder("<")
            for count, chunk in enumerate(chunked.chunks, start=1):
                content = chunk.astype(dtype, copy=False).tobytes()
                self._put([key], [f"{name}:{count}", content, _STAGING_SECONDS])
            layout[name] = (dtype.str, chunked.shape, count)
        self._put([key], ["layout", json.dumps(layout), _STAGING_SECONDS])
        # A failover can drop some chunks and keep the later ones.
        if self._redis.hlen(key) != 1 + sum(count for *_, count in layout.values()):
            raise rewritten(catalog)


def rewritten(catalog: CatalogRecord) -> WarmerError:
    """For a caller that finds a part of the catalog gone, because another has superseded it."""
    message = f"catalog {quoted(catalog.name)} was rewritten during the call; try again"
    return WarmerError(Reason.CONTENDED, message)
