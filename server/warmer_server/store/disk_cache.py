"""Arrays derived from Redis, in files that all the processes of one server map, and so share."""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from warmer_server.store.chunked import Bundle, Chunked

# Smaller arrays are read instead, since each mapping holds a file descriptor.
_MAPPED_BYTES = 1 << 20
# An entry may be made ahead of the head that names its blobs.
_GRACE_SECONDS = 120
# Measuring the cache is slow, so a process does so again only when it has filled its share of the
# room that was left. There are more shares than a server has processes.
_SHARES = 128


@contextmanager
def cache_folder(parent: Path) -> Iterator[Path]:
    """A private folder for one run of a server. Clears away those of servers that were killed."""
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(parent / "warmer.lock"):
        for earlier in parent.glob("warmer-run-*"):
            with suppress(Timeout, OSError), FileLock(earlier / "owner", timeout=0):
                shutil.rmtree(earlier)
        folder = Path(tempfile.mkdtemp(prefix="warmer-run-", dir=parent))
        ownership = FileLock(folder / "owner").acquire()
    with ownership:
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


class DiskCache:
    """An entry is a folder of .npy files, named for the blobs that it was made from.

    Removing one is always safe: a process that has it mapped keeps its pages.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.max_bytes = max_bytes
        self._folder = folder
        self._share_left = 0

    def get(
        self, blobs: Collection[str], what: str, make: Callable[[], Bundle]
    ) -> dict[str, NDArray[Any]]:
        """The entry's arrays, made by whichever process asks first.

        Each call maps them afresh, copy-on-write: a change is seen by no other caller.
        """
        digest = hashlib.sha256(what.encode()).hexdigest()[:16]
        entry = self._folder / "-".join(["entry", digest, *filter(None, blobs)])
        with self._lock(entry):
            if is_new := not entry.exists():
                _write(entry, make())
                self._share_left -= _size(entry)
            os.utime(entry)
            arrays = {path.stem: _read(path) for path in entry.iterdir()}
        if is_new and self._share_left < 0:
            self._trim(keep=entry)
        return arrays

    def scratch_file(self) -> IO[bytes]:
        """A file with no name, which therefore outlives no process."""
        return tempfile.TemporaryFile(dir=self._folder)

    def sweep(self, live_blobs: set[str]) -> None:
        """Removes what was made from blobs that no catalog names any more."""
        for entry, used, _ in self._entries():
            is_stale = not set(entry.name.split("-")[2:]) <= live_blobs
            if is_stale and used < time.time() - _GRACE_SECONDS:
                self._remove(entry)

    def _trim(self, keep: Path) -> None:
        entries = sorted(self._entries(), key=lambda entry: entry[1])
        total = sum(size for *_, size in entries)
        for entry, _, size in entries:
            if total > self.max_bytes and entry != keep:
                self._remove(entry)
                total -= size
        self._share_left = (self.max_bytes - total) // _SHARES

    def _entries(self) -> Iterator[tuple[Path, float, int]]:
        """Each entry, when it was last asked for, and its size on disk."""
        for entry in self._folder.glob("entry-*"):
            with suppress(FileNotFoundError):
                yield entry, entry.stat().st_mtime, _size(entry)

    def _remove(self, entry: Path) -> None:
        with suppress(Timeout), self._lock(entry).acquire(timeout=0):
            shutil.rmtree(entry, ignore_errors=True)
            Path(self._lock(entry).lock_file).unlink()

    def _lock(self, entry: Path) -> FileLock:
        return FileLock(entry.with_name(f"lock-{entry.name}"))


def _write(entry: Path, arrays: Bundle) -> None:
    """An array that yields fewer rows than its shape ends in zeros, which take no space."""
    draft = entry.with_name(f"draft-{entry.name}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        for name, array in arrays.items():
            chunked = Chunked.of(array)
            path = draft / f"{name}.npy"
            start = np.lib.format.open_memmap(path, "w+", chunked.dtype, chunked.shape).offset
            # Written through the file, not the mapping: a full disk is then an error, not a crash.
            with path.open("r+b") as file:
                file.seek(start)
                for chunk in chunked.chunks:
                    file.write(chunk.astype(chunked.dtype, copy=False).tobytes())
        draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _size(entry: Path) -> int:
    return sum(512 * path.stat().st_blocks for path in entry.iterdir())


def _read(path: Path) -> NDArray[Any]:
    is_large = path.stat().st_size >= _MAPPED_BYTES
    return np.asarray(np.load(path, mmap_mode="c" if is_large else None))
