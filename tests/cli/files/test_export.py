"""What `export` writes, `add` reads back the same."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from warmer import CatalogData
from warmer_server.cli.files.options import FileOptions
from warmer_server.cli.files.reading import read_catalog
from warmer_server.cli.files.writing import write_catalog

FORMATS = ["csv", "tsv", "json", "jsonl", "parquet", "npz"]
IDS = ["007", "=1+1", " a\n", "'-x", "1,5"]
METADATA = [
    {"name": "=HYPERLINK(1)", "price": -3, "code": "12", "cost": 2, "id": "x", "tags": ["a"]},
    {"name": '@a "b",\r\nc', "price": 1.125, "code": "13", "=sum": 1, "Vector": [1, 2]},
    {"name": "Café 👩‍🔬", "empty": "", "none": None, "Name": "true", "metadata": {"a": {"b": 1}}},
    {"name": "-", "big": 2**70, "dim_0": 1, "dim_1": 2, "metric": "cosine", "long": [0.5] * 40},
    {},
]
POINTS = np.random.default_rng(0).normal(size=(len(IDS), 3)).astype(np.float32)
DISTANCES = np.linalg.norm(POINTS[:, None] - POINTS, axis=2)
GEOMETRIES = {
    "euclidean": {"vectors": POINTS * 1e-20},
    "cosine": {"vectors": POINTS, "metric": "cosine"},
    "one dimension": {"vectors": POINTS[:, :1]},
    "far from zero": {"vectors": POINTS.astype(float).round() + 1e9},
    "distances": {"distances": DISTANCES},
    "rankings": {"rankings": DISTANCES.argsort()},
    "ids only": {},
}


def facts(data):
    arrays = (data.vectors, data.distances, data.rankings, data.demand)
    return (
        (data.ids, data.catalog.geometry, data.catalog.metric, data.catalog.private_fields),
        json.dumps(data.metadata, sort_keys=True),
        [None if array is None else array.tolist() for array in arrays],
    )


@pytest.mark.parametrize("geometry", GEOMETRIES.values(), ids=GEOMETRIES)
def test_every_kind_of_catalog_in_every_format(warmer, client, name, geometry):
    given = {"metadata": METADATA, "demand": [0, 1.125, 1e-9, 1e22, 3], "private_fields": ["cost"]}
    client.create_catalog(name, ids=IDS, **given, **geometry)
    for extension in [*FORMATS, "csv.gz"]:
        warmer("export", name, f"shop.{extension}")
        warmer("add", name + extension, f"shop.{extension}")
        copy = client.export_catalog(name + extension)
        assert facts(copy) == facts(client.export_catalog(name)), extension


TEXT = st.text("01,.;'\"=-e \t\n\ra[]{}é") | st.sampled_from(
    ["NA", "true", "1.500", "1,5", "1E+12"]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | TEXT
VALUES = SCALARS | st.lists(TEXT, max_size=2) | st.lists(SCALARS, max_size=2)
FIELDS = st.sampled_from(["a", "A", "label", "sku", "ID"]) | TEXT
ITEMS = st.dictionaries(TEXT.filter(bool), st.dictionaries(FIELDS, VALUES), min_size=1, max_size=3)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(items=ITEMS)
@example(items={"1,5": {"a": 1.125, "code": "01,5", "b": str([1] * 40), "a.b": []}})
def test_any_ids_and_metadata(client, cloud, tmp_path, items):
    catalog = client.get_catalog(cloud.name)
    data = CatalogData(catalog, list(items), np.ones(len(items)), list(items.values()))
    for extension in FORMATS:
        write_catalog(lambda: data, tmp_path / f"shop.{extension}", force=True)
        copy = read_catalog(tmp_path / f"shop.{extension}", FileOptions())
        by_id = dict(zip(copy.ids, copy.metadata, strict=True))
        assert json.dumps(by_id, sort_keys=True) == json.dumps(items, sort_keys=True), extension


def test_a_spreadsheet_finds_plain_columns_and_no_formulas(warmer, client, name):
    client.create_catalog(name, ids=IDS, vectors=POINTS, metadata=METADATA)
    warmer("export", name, "shop.csv")
    with Path("shop.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert [row[:3] for row in rows[:2]] == [
        ["id", "name", "price"],
        ["007", "'=HYPERLINK(1)", "-3"],
    ]
    starts = tuple("=+-@\t\r")
    assert [cell for row in rows for cell in row if cell.startswith(starts)] == ["-3"]


def test_a_file_is_overwritten_only_when_asked_and_only_by_a_whole_export(warmer, cloud, tmp_path):
    file = tmp_path / "shop.jsonl"
    file.write_text("mine")
    file.chmod(0o600)
    assert "add --force" in warmer("export", cloud.name, file, fails=True)
    warmer("export", "no-such-catalog", file, "--force", fails=True)
    assert (file.read_text(), list(tmp_path.iterdir())) == ("mine", [file])
    warmer("export", cloud.name, file, "--force")
    assert (len(file.read_text().splitlines()), file.stat().st_mode & 0o777) == (300, 0o600)


@pytest.mark.parametrize(
    ("file", "message"),
    [("shop", "must end in"), ("shop.npy", "must end in"), ("no/shop.csv", "No such file")],
)
def test_a_name_that_cannot_be_written(warmer, cloud, tmp_path, file, message):
    assert message in warmer("export", cloud.name, file, fails=True)
    assert not list(tmp_path.iterdir())
