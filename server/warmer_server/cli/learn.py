"""`warmer learn`: fits now, and tells what changed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from warmer_server.cli.calls import printable, with_client

if TYPE_CHECKING:
    from warmer import Client, LearnReport
    from warmer.types import Estimate

_ASSUMPTION = """
The accuracy is measured on answers that neither model was fitted to. The screens are those
of people simulated from the live model, among at most 20,000 of the items, so real searches
will take more."""


@click.command()
@click.argument("name")
@with_client
def learn(client: Client, name: str) -> None:
    """Fit a catalog to its answers now, and tell what changed."""
    report = client.learn(name)
    click.secho(f"{printable(name)}: {_verdict(report)}", bold=True)
    for label, figure in _figures(report):
        click.echo(f"  {label:<20}{figure}")
    if report.screens_after:
        click.echo(_ASSUMPTION)


def _verdict(report: LearnReport) -> str:
    version = report.model.version
    stays = f"model {version} stays live" if version else "the catalog stays as it was given"
    if report.changed:
        return f"model {version} is now live"
    if not report.picks and not report.searches:
        return f"there are no finished searches or comparisons to learn from, so {stays}"
    if report.up_to_date:
        return f"nothing is new since the last fit, so {stays}"
    if not report.held_out:
        return f"there are too few new answers to judge a model by, so {stays}"
    return f"the new fit is not clearly better, so {stays}"


def _figures(report: LearnReport) -> Iterator[tuple[str, str]]:
    yield "in the log", f"{report.picks:,} picks, {report.searches:,} searches"
    if report.held_out:
        accuracy = f"{report.accuracy_before:.1%} → {report.accuracy_after:.1%}"
        yield "held-out accuracy", f"{accuracy} of {report.held_out:,} picks"
        yield "gain", f"{_estimate(report.gain, '+.3f')} nats a pick"
    if report.demand_gain.standard_error:
        yield "gain in demand", f"{_estimate(report.demand_gain, '+.3f')} nats a search"
    if (before := report.screens_before) and (after := report.screens_after):
        change = f"{_estimate(before, '.1f')} → " if before != after else ""
        yield "expected screens", f"{change}{_estimate(after, '.1f')}, of {report.choices} items"
    if (model := report.model).dimensions:
        yield "positions", f"learned, in {model.dimensions} dimensions"
    if model.sharpness is not None:
        yield "answer noise", f"sharpness {model.sharpness:.1f}, {model.lapse:.0%} at random"
    if model.learned_demand:
        yield "demand", f"{model.learned_demand:.0%} follows the targets found"


def _estimate(estimate: Estimate, form: str) -> str:
    return f"{estimate.mean:{form}} ± {estimate.standard_error:{form.lstrip('+')}}"
