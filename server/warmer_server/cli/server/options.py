"""All that the operator asked for. Each group of flags in `serve.py` fills one field."""

from dataclasses import dataclass, field
from pathlib import Path

from warmer_server.api.access import Access
from warmer_server.api.http.settings import HttpSettings
from warmer_server.cli.server.logs import Logs
from warmer_server.service.limits import Limits


@dataclass(frozen=True)
class ServerOptions:
    host: str
    port: int
    workers: int
    data_dir: Path
    redis_url: str | None = field(repr=False)
    cache_dir: Path
    cache_mb: int
    limits: Limits
    access: Access
    http: HttpSettings | None
    logs: Logs
    metrics_address: tuple[str, int] | None
