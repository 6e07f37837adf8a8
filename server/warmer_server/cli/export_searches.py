"""`warmer export-searches`"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from warmer_server.cli.calls import with_client

if TYPE_CHECKING:
    from warmer import Client

_TIME = click.DateTime(["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S%z"])


def _pairs(context: click.Context, option: click.Option, labels: list[str]) -> dict[str, str]:
    if not all("=" in label for label in labels):
        raise click.BadParameter("a label is NAME=VALUE")
    return dict(label.split("=", 1) for label in labels)


@click.command("export-searches")
@click.argument("name")
@click.option("--state", help="Only searches in this state, such as found or given_up.")
@click.option(
    "--label",
    "labels",
    multiple=True,
    callback=_pairs,
    metavar="NAME=VALUE",
    help="Only searches with this label. May be repeated.",
)
@click.option("--respondent", metavar="ID", help="Only searches that they took part in.")
@click.option("--since", type=_TIME, metavar="TIME", help="From this local date or time on.")
@click.option("--until", type=_TIME, metavar="TIME", help="Before this local date or time.")
@with_client
def export_searches(client: Client, name: str, **filters: Any) -> None:
    """Print a catalog's searches as JSON Lines, oldest first."""
    count = client.export_searches(name, sys.stdout, **filters)
    click.echo(f"Exported {count:,} search{'es' * (count != 1)}.", err=True)
