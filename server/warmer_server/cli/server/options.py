"""All that the operator asked for. Each group of flags in `serve.py` fills one field."""

from dataclasses import dataclass
from pathlib import Path

from warmer_server.api.access import Access
from warmer_server.api.http.settings import HttpSettings
from warmer_server.cli.server.logs import Logs
from warmer_server.cli.server.store_flags import StoreChoice
from warmer_server.service.limits import Limits


@dataclass(frozen=True)
class ServerOptions:
    host: str
    port: int
    workers: int
    store: StoreChoice
    accept_data_loss: bool
    cache_dir: Path
    cache_mb: int
    preload: tuple[str, ...]
    limits: Limits
    access: Access
    http: HttpSettings | None
    logs: Logs
    metrics_address: tuple[str, int] | None
