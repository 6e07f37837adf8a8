"""One module for each kind of file. Each has `read`, which gives a `Table`, and `write`."""

from warmer_server.cli.files.formats import arrays, delimited, parquet, records

MODULES = {
    "csv": delimited,
    "tsv": delimited,
    "json": records,
    "jsonl": records,
    "parquet": parquet,
    "npz": arrays,
    "npy": arrays,
}
