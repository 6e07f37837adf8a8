"""What the operator asks of the HTTP side."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class HttpSettings:
    port: int
    cors_origins: tuple[str, ...]
    """Sites whose pages may call the server, each as a browser writes it in `Origin`."""
    host_names: tuple[str, ...]
    """Names that the server goes by, besides localhost and IP addresses."""
    page: bool
    pictures: Path | None
    """The folder that items' `image` paths start from."""
