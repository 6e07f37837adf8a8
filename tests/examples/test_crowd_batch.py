import csv
import subprocess
import sys
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parents[2] / "examples/crowd_batch.py"


def test_a_simulated_crowd_teaches_a_catalog_through_csv_files(server, world, tmp_path):
    def run(step, file):
        command = [sys.executable, EXAMPLE, step, world.name, file, f"--address={server.address}"]
        return subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")

    assert run("ask", "tasks.csv") == "Wrote 1,000 tasks to tasks.csv.\n"
    header, *tasks = csv.reader((tmp_path / "tasks.csv").read_text().splitlines())
    points = dict(zip(world.ids, world.perceived, strict=True))
    with (tmp_path / "results.csv").open("w", newline="") as file:
        results = csv.writer(file)
        results.writerow([*header, "closest", "worker", "seconds"])
        for number, (anchor, *items) in enumerate(reversed(tasks)):
            closest = min(items, key=lambda item: np.linalg.norm(points[item] - points[anchor]))
            worker = number % 5
            results.writerow([anchor, *items, closest if worker else items[0], f"w{worker}", 2.5])

    added, _, *doubted = run("collect", "results.csv").splitlines()

    assert added == "Added 1,000 answers. Model 1 is live."
    assert doubted == ["w0 seems to click without looking (200 answers)."]
    assert run("collect", "results.csv").startswith("Added 0 answers. Model 1 is live.")
