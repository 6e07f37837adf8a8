"""The `warmer` command. Each subcommand imports its work as it runs, so that help is quick."""

import io
import sys

import click

from warmer_server.cli.backup import backup, restore
from warmer_server.cli.catalog import catalog
from warmer_server.cli.demo import demo
from warmer_server.cli.export_searches import export_searches
from warmer_server.cli.health import health
from warmer_server.cli.inspect import inspect
from warmer_server.cli.learn import learn
from warmer_server.cli.search import search
from warmer_server.cli.serve import serve


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="warmer")
def main() -> None:
    """Finds the item that a person has in mind but cannot name."""
    # A terminal's encoding may lack some characters of users' text, or of our own bars.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


main.add_command(serve)
main.add_command(health)
main.add_command(demo)
main.add_command(search)
main.add_command(catalog)
main.add_command(inspect)
main.add_command(learn)
main.add_command(export_searches)
main.add_command(backup)
main.add_command(restore)
