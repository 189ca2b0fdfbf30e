"""Inspecting, querying and exporting a base, beside the same work in pandas."""

import contextlib
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

import elise
from benchmarks.timing import Row, best_of, show
from elise.cli.main import app

SMALL, LARGE, RUNS = 100_000, 1_000_000, 50_000
EXAMPLES = "SELECT * FROM examples WHERE run_id = 1"
JOINED = "SELECT * FROM examples JOIN attributes_1 USING (example_id) WHERE run_id = 1"


def make_base(path: Path, n_examples: int) -> Path:
    changes = {"repeats": 1, "until": 2 * n_examples, "stream.examples": n_examples}
    changes |= {"episodes.every": n_examples / 50, "episodes.test": 1000}
    changes |= {"stream.drift_points": [n_examples / 3, n_examples / 1.5]}
    elise.run("two-drifts", base=path, learner="majority", set=changes)
    return path


def make_study(path: Path) -> Path:
    """One run's row, copied, since the list of runs reads no other table."""
    elise.run("two-drifts", base=path, set={"repeats": 1, "record": "summary"})
    with contextlib.closing(sqlite3.connect(path)) as base, base:
        names = ", ".join(row[1] for row in base.execute("PRAGMA table_info(runs)") if row[0])
        copy = f"INSERT INTO runs ({names}) SELECT {names} FROM runs WHERE run_id = 1"
        base.executemany(copy, [()] * (RUNS - 1))
        base.execute("UPDATE runs SET variant = json_object('verification.mean', run_id / 10)")
    return path


def command(*arguments: object) -> None:
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
        app(list(map(str, arguments)), standalone_mode=False)


def read(path: Path, query: str) -> pd.DataFrame:
    with contextlib.closing(sqlite3.connect(path)) as base:
        return pd.read_sql(query, base)


def summarise_in_pandas(path: Path) -> None:
    """Fates, latencies and batches, from only the columns that they need."""
    columns = "concept, true_class, fate, classified_at, arrived_at"
    rows = read(path, EXAMPLES.replace("*", columns))
    at = read(path, "SELECT at FROM episodes WHERE run_id = 1")["at"]
    rows.groupby(["true_class", "fate"]).size()
    (rows["arrived_at"] - rows["classified_at"]).groupby(rows["true_class"]).quantile([0.5, 0.9])
    rows.groupby([at.searchsorted(rows["arrived_at"], "right"), "concept"]).size()


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = (make_base(folder / f"{n}.db", n) for n in (SMALL, LARGE))
        yield from inspecting(small, large, make_study(folder / "study.db"))
        yield from exporting(small, large, folder)


def inspecting(small: Path, large: Path, study: Path) -> Iterator[Row]:
    costs = [best_of(partial(command, "inspect", base, "--run", 1), 2) for base in (small, large)]
    peer = best_of(partial(summarise_in_pandas, large), 1)
    yield Row("inspect a run of 1,000,000 examples", "pandas", costs[1], peer)
    yield Row("the same", "10 times a run of 100,000", costs[1], 10 * costs[0], target=1)
    ours = best_of(partial(command, "inspect", study))
    peer = best_of(lambda: read(study, "SELECT * FROM runs").groupby("study").size(), 1)
    yield Row("list a base of 50,000 runs", "pandas", ours, peer)


def exporting(small: Path, large: Path, folder: Path) -> Iterator[Row]:
    def export(base: Path, ending: str) -> None:
        command("export", base, "--out", folder / f"ours.{ending}", "--overwrite")

    for ending, write in (("csv", pd.DataFrame.to_csv), ("parquet", pd.DataFrame.to_parquet)):
        ours = best_of(partial(export, small, ending), 2)
        peer = best_of(lambda w=write: w(read(small, JOINED), folder / "peer", index=False), 2)
        yield Row(f"export 100,000 examples with attributes as {ending}", "pandas", ours, peer)
    cost = best_of(partial(export, large, "parquet"), 1)
    yield Row("export 1,000,000 as parquet", "12 times 100,000", cost, 12 * ours, target=1)
    ours = best_of(partial(command, "sql", small, EXAMPLES, "--csv"), 2)
    peer = best_of(lambda: read(small, EXAMPLES).to_csv(os.devnull, index=False), 2)
    yield Row("print a query of 100,000 rows as CSV", "pandas", ours, peer)


if __name__ == "__main__":
    show(rows())
