"""The flags that say where the data is."""

from dataclasses import dataclass, field
from pathlib import Path

import click
import platformdirs
from click.core import ParameterSource

from warmer_server.cli.server.flags import FOLDER, group, option


@dataclass(frozen=True)
class StoreChoice:
    data_dir: Path
    redis_url: str | None = field(repr=False)
    """None for the embedded store."""


@group(
    "store",
    option(
        "--data-dir",
        default=platformdirs.user_data_path("warmer"),
        type=FOLDER,
        help="Where the embedded store keeps its data.",
    ),
    option("--redis-url", metavar="URL", help="Use this Redis instead of the embedded store."),
)
def with_store_flags(data_dir: Path, redis_url: str | None) -> StoreChoice:
    source_of = click.get_current_context().get_parameter_source
    if source_of("data_dir") != ParameterSource.COMMANDLINE:
        return StoreChoice(data_dir, redis_url)
    if source_of("redis_url") == ParameterSource.COMMANDLINE:
        raise ValueError("give --data-dir or --redis-url, not both")
    return StoreChoice(data_dir, None)  # A flag beats a variable.


accept_data_loss_option = option(
    "--accept-data-loss",
    is_flag=True,
    help="Use even a Redis that evicts keys or keeps no append-only file.",
)
