"""The tables of docs/server.md are complete and true."""

import re
from pathlib import Path

from prometheus_client.metrics import MetricWrapperBase

from warmer_server.cli.health import health
from warmer_server.cli.serve import serve
from warmer_server.service import metrics
from warmer_server.service.limits import Limit

PAGE = (Path(__file__).parents[2] / "docs/server.md").read_text()


def rows_under(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return [row.strip("| ").split(" | ") for row in re.findall(r"^\| `.*", section, re.MULTILINE)]


def test_the_limits():
    assert [row[:3] for row in rows_under("Limits")] == [
        [f"`{limit.name.lower()}`", f"{limit.default:,}", limit.counts] for limit in Limit
    ]


def test_the_flags_and_their_variables():
    options = [o for o in (*serve.params, *health.params) if not o.hidden and o.name != "local"]
    listed = {flag for row in rows_under("Flags") for flag in re.findall(r"--[\w-]+", row[0])}
    assert listed == {option.opts[0] for option in options}
    assert [o.envvar for o in options] == [f"WARMER_{o.name.upper()}" for o in options]


def test_the_metrics():
    kept = [value for value in vars(metrics).values() if isinstance(value, MetricWrapperBase)]
    listed = {row[0].strip("`").removesuffix("_total") for row in rows_under("Metrics")}
    assert listed == {metric.describe()[0].name for metric in kept}
