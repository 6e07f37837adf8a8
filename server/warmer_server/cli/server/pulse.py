"""A file whose time says when a worker was last healthy. Reading it needs no port, TLS or key."""

import os
import time
from contextlib import suppress
from pathlib import Path

_NAME = "pulse"
_FRESH_SECONDS = 10


def beat(run_folder: Path, is_healthy: bool) -> None:
    with suppress(OSError):
        (run_folder / _NAME).touch()
        if not is_healthy:
            os.utime(run_folder / _NAME, (0, 0))


def is_beating(cache_dir: Path) -> bool:
    """Whether any server that uses this cache folder is healthy."""
    for pulse in cache_dir.glob(f"*/{_NAME}"):
        with suppress(FileNotFoundError):
            if time.time() - pulse.stat().st_mtime < _FRESH_SECONDS:
                return True
    return False
