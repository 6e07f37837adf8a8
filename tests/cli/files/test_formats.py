"""JSON, Parquet and numpy's files."""

import datetime
import decimal
import json
import uuid

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

RECORDS = [
    {"id": "007", "added": "2024-01-15", "size": 1, "tags": ["a"], "vector": [0.5, 1]},
    {"id": 8, "size": "XL", "note": None, "shop": {"floor": 2}, "vector": [2, 3]},
]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
VECTORS = np.array([[0.5, 1], [2, 3]], np.float32)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("shop.jsonl", LINES),
        ("shop.ndjson", "\ufeff\n" + LINES.replace("\n", "\r\n \r\n")),
        ("shop.jsonl", json.dumps(RECORDS)),
        ("shop.jsonl", LINES.replace("null", "NaN").replace('"id": 8', '"id": 8.0')),
        ("shop.jsonl", LINES.replace("[0.5, 1]", '"[0.5, 1]"').replace("[2, 3]", '["2", "3"]')),
        ("shop.json", LINES),
        ("shop.json", json.dumps(RECORDS, indent=2)),
    ],
    ids=["lines", "Windows", "array", "pandas", "numbers as text", "lines in .json", "indented"],
)
def test_json_keeps_each_value_as_it_is(add, file, content):
    data = add(file, content)
    assert (data.ids, data.vectors.tolist()) == (["007", "8"], VECTORS.tolist())
    assert data.metadata == [
        {"added": "2024-01-15", "size": 1, "tags": ["a"]},
        {"size": "XL", "note": None, "shop": {"floor": 2}},
    ]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("a.jsonl", LINES + '\n{"id": "c"}', 'line 4 (id "c"): the vector is missing'),
        ("a.jsonl", LINES + '{"id": "c", "vec', "line 3: this is not valid JSON"),
        ("a.jsonl", LINES + '{"id": 1.5}', 'line 3: the id is "1.5"'),
        ("a.jsonl", LINES.replace("3]", "NaN]"), 'line 2 (id "8"): value 2 of the vector is empty'),
        ("a.jsonl", json.dumps(RECORDS, indent=2), "add --format json"),
        ("a.json", json.dumps(RECORDS * 2), 'record 3 (id "007"): record 1 has the same id'),
        ("a.json", '[\n{"id": "a"},\n]', "line 3: this is not valid JSON"),
        ("a.json", "[[1, 2]]", 'record 1: "[1, 2]" is not an object'),
        ("a.json", '{"id": {"0": "a"}, "vector": {"0": [1]}}', 'orient="records"'),
        ("a.json", "[" * 100_000, "damaged"),
        ("a.json.gz", LINES, "Not a gzipped file"),
        ("a.parquet", LINES, "not a whole Parquet file"),
        ("a.npz", "PK\3\4 cut short", "damaged"),
        ("a.xlsx", "PK", 'save it as "CSV UTF-8"'),
    ],
    ids=range(14),
)
def test_refusals(refusal, file, content, message):
    assert message in refusal(file, content)


def test_a_metadata_column_is_spread_into_fields(add):
    record = {"id": "a", "values": [1, 2], "price": 3, "metadata": {"id": "x", "colour": "red"}}
    data = add("index.jsonl", json.dumps(record), "--vector=values")
    assert data.metadata == [{"price": 3, "id": "x", "colour": "red"}]


def test_a_second_embedding_does_not_ride_on_every_screen(warmer, client, name, tmp_path):
    record = {"id": "a", "vector": [1, 2], "clip": [0.5] * 64, "rgb": [1, 2, 3]}
    (tmp_path / "shop.jsonl").write_text(json.dumps(record))
    assert 'left out   "clip"' in warmer("add", name, "shop.jsonl")
    assert client.export_catalog(name).metadata == [{"rgb": [1, 2, 3]}]


@pytest.mark.parametrize(
    "lists",
    [
        pa.array(VECTORS.tolist()),
        pa.array(VECTORS.tolist(), pa.large_list(pa.float32())),
        pa.FixedSizeListArray.from_arrays(VECTORS.astype(np.float16).ravel(), 2),
        pa.FixedShapeTensorArray.from_numpy_ndarray(VECTORS),
        pa.array(["[0.5,1]", "[2,3]"]),
    ],
    ids=lambda lists: str(lists.type),
)
def test_parquet_vectors(add, lists):
    pq.write_table(pa.table({"id": [7, 8], "embedding": lists}), "shop.parquet")
    data = add("shop.parquet")
    assert (data.ids, data.vectors.tolist()) == (["7", "8"], VECTORS.tolist())


def test_parquet_types_become_json(add):
    ids = [uuid.UUID(int=1), uuid.UUID(int=2)]
    columns = {
        "id": pa.array([item_id.bytes for item_id in ids], pa.uuid()),
        "day": [datetime.date(2024, 1, 15), None],
        "seen": pa.array([1, None], pa.timestamp("ns", "UTC")),
        "price": [decimal.Decimal("1.50"), None],
        "weight": [2.5, float("nan")],
        "shop": [{"floor": 2}, None],
        "kind": pa.array(["a", "a"]).dictionary_encode(),
        "photo": [{"bytes": b"\xff"}, None],
        "dim_0": VECTORS[:, 0],
        "dim_1": VECTORS[:, 1],
    }
    pq.write_table(pa.table(columns), "shop.parquet")
    data = add("shop.parquet")
    assert (data.ids, data.vectors.tolist()) == (list(map(str, ids)), VECTORS.tolist())
    first = {"day": "2024-01-15", "seen": "1970-01-01T00:00:00Z", "price": 1.5, "weight": 2.5}
    assert data.metadata == [first | {"shop": {"floor": 2}, "kind": "a"}, {"kind": "a"}]


@pytest.mark.parametrize("index", ["id", None])
def test_ids_that_pandas_stored_as_a_range(add, index):
    bounds = {"kind": "range", "name": index, "start": 1, "stop": 3, "step": 1}
    described = {"pandas": json.dumps({"index_columns": [bounds]})}
    pq.write_table(pa.table({"vector": VECTORS.tolist()}, metadata=described), "shop.parquet")
    assert add("shop.parquet").ids == ["1", "2"]


@pytest.mark.parametrize(("last", "problem"), [([1.0], "has 1 values"), (None, "is missing")])
def test_a_fault_deep_in_a_parquet_file(refusal, last, problem):
    table = pa.table({"id": range(5001), "vector": [[1.0, 2.0]] * 5000 + [last]})
    pq.write_table(table, "shop.parquet", row_group_size=3000)
    assert f'row 5000 (id "5000"): the vector {problem}' in refusal("shop.parquet")


def test_npy_alone_and_beside_a_table(add, refusal):
    np.save("vectors.npy", VECTORS)
    beside = "--vectors-file=vectors.npy"
    assert refusal("shop.csv", "id\na\n", beside) == "vectors.npy: there are 2 vectors for 1 items"
    assert add("vectors.npy").ids == ["0", "1"]
    data = add("shop.csv", "id,price\na,1\nb,2\n", beside)
    assert (data.ids, data.vectors.tolist()) == (["a", "b"], VECTORS.tolist())


def test_the_other_arrays_of_an_npz(add):
    others = {"price": [1.5, np.nan], "name": [b"a", b"b"], "triplets": np.zeros((5, 3)), "v": 2}
    np.savez("shop.npz", **others, IDs=[7, 8], embeddings=VECTORS)
    data = add("shop.npz")
    assert (data.ids, data.vectors.tolist()) == (["7", "8"], VECTORS.tolist())
    assert data.metadata == [{"price": 1.5, "name": "a"}, {"name": "b"}]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"ids": np.array(["a", "b"], object), "vectors": VECTORS}, "pickled objects are never"),
        ({"ids": ["a", "b"], "vectors": VECTORS, "demand": [1]}, '"demand" has the shape (1,)'),
        ({"vectors": np.zeros((2, 3, 4))}, "not (items, dimensions)"),
    ],
)
def test_npz_refusals(refusal, arrays, message):
    np.savez("shop.npz", **arrays)
    assert message in refusal("shop.npz")


def test_integers_in_a_ranking_are_ids(add):
    ranked = [[0, 1], [2, 0], [1, 2]]
    np.savez("shop.npz", ids=[2, 1, 0], rankings=ranked)
    text = 'id,rankings\n2,"[0,1]"\n1,"[2,0]"\n0,"[1,2]"\n'
    for data in (add("shop.npz"), add("shop.csv", text)):
        assert [[int(data.ids[row]) for row in rows] for rows in data.rankings] == ranked
