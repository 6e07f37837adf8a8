"""Teaches a catalog with a crowd, by way of the CSV files that crowdsourcing platforms take.

    uv run examples/crowd_batch.py ask CATALOG tasks.csv --count 2000
    uv run examples/crowd_batch.py collect CATALOG results.csv

Each row of tasks.csv asks which of item_1, item_2 and so on is most like the anchor. The platform
gives the rows back, days later and in any order, with three more columns: closest, worker and
seconds. Collecting the same file twice counts it once. Ask again after collecting: the next
questions go where the model is least sure.
"""

import argparse
import csv
import os
from pathlib import Path

from warmer import BadItemError, Client, Comparison


def ask(client: Client, catalog: str, path: Path, count: int) -> None:
    questions = client.get_questions(catalog, count)
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["anchor", *(f"item_{n + 1}" for n in range(len(questions[0].items)))])
        for question in questions:
            rows.writerow([item.id for item in [question.anchor, *question.items]])
    print(f"Wrote {len(questions):,} tasks to {path}.")


def collect(client: Client, catalog: str, path: Path) -> None:
    with path.open(newline="", encoding="utf-8-sig") as file:
        answered = [row for row in csv.DictReader(file) if row["closest"]]
    try:
        added = client.add_comparisons(catalog, map(comparison, answered))
    except BadItemError as error:
        raise SystemExit(f"{path}: nothing was added, because of answered {error}") from None
    report = client.learn(catalog)
    print(f"Added {added:,} answers. Model {report.model.version} is live.")
    if report.held_out:
        print(f"Held-out accuracy: {report.accuracy_before:.0%} → {report.accuracy_after:.0%}.")
    for worker in client.list_respondents(catalog):
        if worker.reliability < 0.5:
            print(f"{worker.id} seems to click without looking ({worker.picks:,} answers).")


def comparison(row: dict[str, str]) -> Comparison:
    return Comparison(
        anchor=row["anchor"],
        shown=[item_id for column, item_id in row.items() if column.startswith("item_")],
        closest=row["closest"],
        respondent=row["worker"],
        time_taken=float(row["seconds"]) if row["seconds"] else None,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=["ask", "collect"])
    parser.add_argument("catalog")
    parser.add_argument("file", type=Path)
    parser.add_argument("--count", type=int, default=1000, help="how many tasks to ask for")
    parser.add_argument("--address", default="localhost:50051")
    options = parser.parse_args()
    with Client(options.address, api_key=os.environ.get("WARMER_API_KEY")) as warmer:
        if options.step == "ask":
            ask(warmer, options.catalog, options.file, options.count)
        else:
            collect(warmer, options.catalog, options.file)
