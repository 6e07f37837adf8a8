"""What every process of one server is told."""

from dataclasses import dataclass, field
from pathlib import Path

from warmer_server.service.limits import Limits


@dataclass(frozen=True)
class BackendSettings:
    redis_url: str = field(repr=False)
    cache_folder: Path
    cache_bytes: int = 8 << 30
    limits: Limits = field(default_factory=Limits)
