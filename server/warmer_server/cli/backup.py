"""`warmer backup` and `warmer restore`"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warmer_server.cli.server.flags import FILE
from warmer_server.cli.server.store_flags import (
    StoreChoice,
    accept_data_loss_option,
    with_store_flags,
)

if TYPE_CHECKING:
    from warmer_server.store.database import Database


@click.command()
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@with_store_flags
def backup(path: Path, store: StoreChoice) -> None:
    """Copy every catalog, search and model to a file. Servers may keep running."""
    from warmer_server.store.backup import back_up
    from warmer_server.store.embedded import has_been_used

    if store.redis_url is None and not has_been_used(store.data_dir):
        raise click.ClickException(f"there is no data in {store.data_dir}")
    with _opened(store) as database:
        back_up(database, path)
        click.echo(f"Saved {_contents(database)} to {path} ({path.stat().st_size:,} bytes)")


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@with_store_flags
@accept_data_loss_option
def restore(path: Path, store: StoreChoice, accept_data_loss: bool) -> None:
    """Fill an empty store from a backup."""
    from warmer_server.store import backup, vetting

    with _opened(store) as database:
        vetting.check_servers(database, accept_data_loss=accept_data_loss)
        backup.restore(database, path)
        click.echo(f"Restored {_contents(database)} from {path}")


@contextmanager
def _opened(store: StoreChoice) -> Iterator["Database"]:
    from warmer_server.store import embedded, vetting
    from warmer_server.store.database import UnusableStoreError

    url = store.redis_url
    try:
        with (
            embedded.borrowed(store.data_dir) if url is None else nullcontext(url) as url,
            vetting.opened(url) as database,
        ):
            yield database
    except (UnusableStoreError, OSError) as error:
        raise click.ClickException(str(error)) from None


def _contents(database: "Database") -> str:
    from warmer_server.store.catalogs import CatalogStore

    count = sum(1 for _ in CatalogStore(database).heads())
    return f"{count:,} catalog{'s' * (count != 1)}"
