import numpy as np
import pytest
from click.testing import CliRunner

from tests.support.errors import refused
from warmer_server.cli.main import main

# Items 0 and 1 are duplicates.
LINE = {"ids": range(5), "vectors": [[0], [0], [1], [3], [7]], "demand": [1, 1, 2, 4, 8]}


def test_inspection_streams_its_progress_and_describes_the_live_items(client, name):
    client.create_catalog(name, **LINE)
    client.upsert_items(name, ids=["gone"], vectors=[[9]])
    client.delete_items(name, "gone")
    shares = []
    found = client.inspect_catalog(name, progress=lambda task, done: shares.append(done))

    assert shares == sorted(shares)
    assert shares[0] < 0.1 < 0.9 < shares[-1] <= 1
    assert (found.item_count, found.duplicates) == (5, 1)
    assert (found.entropy, found.max_entropy) == pytest.approx((1.875, 4))
    assert found.doubling.exact
    assert found.disorder.exact
    pairs, *_, sixteens = found.forecasts
    assert (pairs.choices, pairs.floor) == (2, pytest.approx(1.25))
    assert 1 < pairs.careful.mean < 2
    assert sixteens.careless.mean == 1


def test_the_command_puts_screens_first_and_leaves_out_what_rankings_cannot_tell(
    client, server, name
):
    client.create_catalog(name, ids=["a", "b", "c"], rankings=np.array([[1, 2], [0, 2], [1, 0]]))
    output = CliRunner().invoke(main, ["inspect", name, "--address", server.address]).output

    assert output.index("Screens per search") < output.index("simulated") < output.index("entropy")
    assert "disorder constant" in output
    assert "doubling" not in output


def test_a_missing_or_empty_catalog_is_refused(client, name):
    with refused("CATALOG_NOT_FOUND"):
        client.inspect_catalog(name)
    client.create_catalog(name, ids=["only"])
    client.delete_items(name, "only")
    with refused("CATALOG_EMPTY", "no items"):
        client.inspect_catalog(name)
