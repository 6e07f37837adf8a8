"""`warmer learn` and `warmer export-searches`"""

import json
from datetime import datetime

import pytest
from click.testing import CliRunner

from tests.support.catalogs import shown
from warmer_server.cli.main import main


@pytest.fixture
def warmer(server):
    return lambda *words: CliRunner().invoke(main, [*words, f"--address={server.address}"])


def test_learn_tells_what_changed(warmer, client, world):
    assert "no finished searches or comparisons" in warmer("learn", world.name).output
    client.add_comparisons(world.name, world.comparisons(600))

    first, again = (warmer("learn", world.name).output for _ in range(2))

    report = client.learn(world.name)
    assert first.startswith(f"{world.name}: model 1 is now live\n")
    assert f"{report.accuracy_before:.1%} → {report.accuracy_after:.1%}" in first
    assert f"→ {report.screens_after.mean:.1f} ± " in first
    assert "nothing is new since the last fit, so model 1 stays live" in again
    missing = warmer("learn", "nowhere")
    assert (missing.exit_code, missing.stderr) == (1, 'Error: there is no catalog "nowhere"\n')


def test_searches_are_exported_with_labels_respondents_and_timing(warmer, client, world):
    labels, who = {"arm": "b=1"}, 'Café\n"\u2028'
    search = client.start_search(world.name, labels=labels, metadata={"cart": 2**60})
    items = shown(search)
    client.submit_answer(
        search.id, search.query.id, closest=items[1], respondent=who, time_taken=1.25
    )
    client.get_search(search.id).found("item-3")
    client.start_search(world.name, labels={"arm": "a"})

    everything = warmer("export-searches", world.name)
    [line] = warmer("export-searches", world.name, "--label=arm=b=1").stdout.splitlines()

    assert (len(everything.stdout.splitlines()), everything.stderr) == (2, "Exported 2 searches.\n")
    row = json.loads(line)
    assert (row["id"], row["state"], row["result"], row["screens"]) == (
        search.id,
        "found",
        "item-3",
        2,
    )
    assert (row["labels"], row["metadata"]) == (labels, {"cart": 2**60})
    assert datetime.fromisoformat(row["created"]) == search.created
    first, [answer] = row["history"][0], row["history"][0]["answers"]
    assert (first["shown"], answer["closest"]) == (items, items[1:])
    assert (answer["respondent"], answer["seconds_taken"], answer["late"]) == (who, 1.25, False)
    assert warmer("export-searches", world.name, "--until=2020-01-01").stdout == ""
    assert warmer("export-searches", world.name, "--state=open").stdout.count("\n") == 1
    assert warmer("export-searches", world.name, "--label=arm").exit_code == 2
