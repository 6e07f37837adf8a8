"""`warmer catalog`"""

from __future__ import annotations

import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from warmer_server.cli.calls import printable, with_client
from warmer_server.cli.files.options import FileOptions, with_file_options

if TYPE_CHECKING:
    from warmer import Catalog, Client


@click.group()
def catalog() -> None:
    """Add, list, show, export and remove catalogs."""


@catalog.command()
@click.argument("name")
@click.argument("path", metavar="FILE|FOLDER", type=click.Path(exists=True, path_type=Path))
@with_file_options
@click.option("--replace", is_flag=True, help="Replace the catalog if it exists, matching by id.")
@click.option(
    "--private",
    multiple=True,
    metavar="FIELD",
    help="A field that searches can filter on, but never show. May be repeated.",
)
@click.option("--learn/--no-learn", default=None, help="Learn from searches.  [default: learn]")
@click.option(
    "--retention",
    metavar="DAYS",
    type=click.FloatRange(0, 36_500, min_open=True),
    help="How long a search is kept after its last change.  [default: 365]",
)
@with_client
def add(
    client: Client,
    name: str,
    path: Path,
    options: FileOptions,
    replace: bool,
    private: tuple[str, ...],
    learn: bool | None,
    retention: float | None,
) -> None:
    """Make a catalog from a file, or from a folder of pictures.

    FILE is CSV, TSV, JSON, JSON Lines, Parquet, .npy or .npz. Columns named id, vector or
    embedding, and demand have those roles, and the others become metadata.
    """
    from warmer.errors import quoted
    from warmer_server.cli.files.contents import naming_the_file
    from warmer_server.cli.files.reading import read_catalog

    # Reading may take long, so the server's likely refusals come first.
    if (existing := _find(client, name)) and not replace:
        raise click.ClickException(f"catalog {quoted(name)} exists; add --replace to replace it")
    contents = read_catalog(path, options)
    with naming_the_file(path):
        hidden = contents.metadata.to_hide(private, existing.private_fields if existing else [])
    added = contents.upload(
        client,
        name,
        replace=replace,
        private_fields=hidden or None,
        learn=learn,
        retention=timedelta(days=retention) if retention else None,
    )
    click.echo(f"{name} is ready: {added.item_count:,} items, {_geometry(added)}.")


@catalog.command("list")
@with_client
def list_(client: Client) -> None:
    """List the catalogs."""
    catalogs = client.list_catalogs()
    width = max((len(each.name) for each in catalogs), default=0)
    for each in catalogs:
        click.echo(f"{each.name:{width}}  {each.item_count:>9,} items  {_geometry(each)}")
    if not catalogs:
        click.echo("There are no catalogs; `warmer catalog add` makes one.", err=True)


@catalog.command()
@click.argument("name")
@with_client
def show(client: Client, name: str) -> None:
    """Show a catalog's size and settings."""
    shown = client.get_catalog(name)
    facts = {
        "name": shown.name,
        "items": f"{shown.item_count:,}",
        "geometry": _geometry(shown),
        "private fields": ", ".join(shown.private_fields) or "none",
        "learning": "on" if shown.learn else "off",
        "model": f"version {shown.model_version}" if shown.model_version else "none yet",
        "retention": f"{shown.retention / timedelta(days=1):g} days",
        "revision": shown.revision,
        "created": f"{shown.created:%Y-%m-%d %H:%M:%S %Z}",
        "updated": f"{shown.updated:%Y-%m-%d %H:%M:%S %Z}",
    }
    for title, fact in facts.items():
        click.echo(f"{title:16}{printable(fact)}")


@catalog.command()
@click.argument("name")
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--learned", is_flag=True, help="Write the positions that searches now use.")
@click.option("--force", is_flag=True, help="Overwrite the file if it exists.")
@with_client
def export(client: Client, name: str, path: Path, learned: bool, force: bool) -> None:
    """Write a catalog to a file that `add` reads back.

    FILE ends in .parquet, .npz, .csv, .tsv, .json or .jsonl.
    """
    from warmer_server.cli.files.writing import write_catalog

    data = write_catalog(lambda: client.export_catalog(name, learned=learned), path, force=force)
    click.echo(f"Wrote {len(data.ids):,} items to {printable(path)}.")


@catalog.command()
@click.argument("name")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@with_client
def remove(client: Client, name: str, yes: bool) -> None:
    """Delete a catalog, with its searches and all that it has learned."""
    if not yes:
        doomed = f"{name} ({client.get_catalog(name).item_count:,} items), with its searches"
        if not sys.stdin.isatty():
            raise click.ClickException(f"this would delete {doomed}; add --yes to go ahead")
        click.confirm(f"Delete {doomed}?", abort=True)
    client.delete_catalog(name)
    click.echo(f"Removed {name}.")


def _find(client: Client, name: str) -> Catalog | None:
    from warmer import Reason, WarmerError

    try:
        return client.get_catalog(name)
    except WarmerError as error:
        if error.reason != Reason.CATALOG_NOT_FOUND:
            raise
        return None


def _geometry(catalog: Catalog) -> str:
    if catalog.geometry == "vectors":
        return f"{catalog.dimensions:,} dimensions, {catalog.metric}"
    return "ids only" if catalog.geometry == "none" else catalog.geometry
