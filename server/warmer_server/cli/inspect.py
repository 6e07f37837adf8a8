"""`warmer inspect`: how many screens a catalog will take, and then the papers' figures."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from warmer_server.cli.calls import printable, with_client

if TYPE_CHECKING:
    from warmer import Client
    from warmer.v1.inspection_pb2 import Inspection

_ASSUMPTIONS = """
The people are simulated: the careful one always picks the closest item, and the careless
one confuses items about equally close and clicks at random one time in ten. This assumes
that the catalog's distances match what people see. Where they do not, searches take longer
until the catalog has learned. No searcher can beat the floor with one pick a screen."""


@click.command()
@click.argument("name")
@with_client
def inspect(client: "Client", name: str) -> None:
    """Tell how many screens a search of a catalog will take."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        row = bar.add_task("loading the catalog", total=1)
        found = client.inspect_catalog(
            name, progress=lambda task, done: bar.update(row, description=task, completed=done)
        )
    learned = f", as model {found.model_version} sees them" if found.model_version else ""
    items = f"{found.item_count:,} item{'s' * (found.item_count != 1)}"
    click.secho(f"{printable(name)}: {items}{learned}\n", bold=True)
    click.echo("\n".join(_screens(found)))
    click.echo(_ASSUMPTIONS)
    click.secho("\nWhat makes it hard", bold=True)
    for label, value in _figures(found):
        click.echo(f"  {label:<20}{value}")


def _screens(found: "Inspection") -> Iterator[str]:
    yield click.style("Screens per search, on average", bold=True)
    yield f"  {'items a screen':<20}{'careful':<16}{'careless':<16}floor"
    estimates = []
    for forecast in found.forecasts:
        estimates += [forecast.careful, forecast.careless]
        careful, careless = map(_estimate, estimates[-2:])
        yield f"  {forecast.choices:<20}{careful:<16}{careless:<16}{forecast.floor:.1f}"
    if any(estimate.cut_off for estimate in estimates):
        yield "  > Some searches were cut off at 200 screens, so the true mean is higher."


def _estimate(screens: "Inspection.Estimate") -> str:
    return f"{'> ' if screens.cut_off else ''}{screens.mean:.1f} ± {screens.standard_error:.1f}"


def _figures(found: "Inspection") -> Iterator[tuple[str, str]]:
    if found.HasField("duplicates"):
        yield "duplicates", f"{found.duplicates:,}"
    yield "entropy", f"{found.entropy:.2f} bits"
    yield "max-entropy", f"{found.max_entropy:.2f} bits"
    if found.HasField("doubling"):
        yield "doubling constant", _constant(found.doubling)
    if found.HasField("disorder"):
        yield "disorder constant", _constant(found.disorder)
        ratios = found.experiment
        spread = f"median {ratios.median:.2f}, 95% under {ratios.percentile_95:.2f}"
        yield "rank experiment", f"{spread}, greatest {ratios.greatest:.2f}"
        yield "", f"({ratios.trials:,} trials up to rank {ratios.reach}; not the constant's ratio)"
    if found.HasField("memoryless_bound"):
        basis = "" if found.doubling.exact else " (from the sampled constant)"
        yield "memoryless bound", f"{found.memoryless_bound:.2g} comparisons{basis}"
        yield "epsilon_net bound", f"{found.epsilon_net_bound:.2g} comparisons{basis}"


def _constant(constant: "Inspection.Constant") -> str:
    value = f"{constant.value:,.1f}" if constant.value < 1e9 else f"{constant.value:.2g}"
    return value if constant.exact else f"at least {value} (sampled)"
