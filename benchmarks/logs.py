"""Reading a log with its outcomes in a second table, beside the pandas that only joins them."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.readers import N_ROWS, NOMINAL, WITHIN_HALF_AGAIN, log, read, write_csv
from benchmarks.timing import Row, best_of, show
from elise.streams.readers.formats import SETTLED_AFTER

KEYS = {"on": "id", "time": "applied", "label_time": "decided", "class_": "outcome"}


def _with_pandas(events: Path, labels: Path) -> pd.DataFrame:
    dated = {"dtype": NOMINAL, "date_format": "ISO8601"}
    left = pd.read_csv(events, parse_dates=["applied"], **dated)
    return left.merge(pd.read_csv(labels, parse_dates=["decided"], **dated), on="id", how="left")


def _joined(work: str, frame: pd.DataFrame, reported: pd.Series, folder: Path) -> Row:
    events, labels = folder / "events.csv", folder / "labels.csv"
    write_csv(frame.drop(columns=["decided", "outcome"]), events)
    write_csv(frame.loc[reported, ["id", "decided", "outcome"]].sort_values("decided"), labels)
    time.sleep(SETTLED_AFTER)  # as with a user's file, which was not written this instant
    ours = best_of(lambda: read(events, labels=labels, **KEYS))
    theirs = best_of(lambda: _with_pandas(events, labels))
    return Row(work, "pandas.read_csv and merge", ours, theirs, WITHIN_HALF_AGAIN)


def rows() -> Iterator[Row]:
    frame = log(N_ROWS)
    numbers = pd.Series(np.random.default_rng(2).permutation(N_ROWS) + 10**7)
    back = frame["decided"].notna()
    rare = back & (frame["region"] == "v0") & (frame["outcome"] == "v1")
    with tempfile.TemporaryDirectory() as name:
        for ids, kind in ((numbers, "numbers"), ("tx-" + numbers.astype(str), "text")):
            frame["id"] = ids
            work = f"join a million events and 900,000 outcomes, with {kind} for ids"
            yield _joined(work, frame, back, Path(name))
        yield _joined("the same, one-sided, with 11,000 reports", frame, rare, Path(name))


if __name__ == "__main__":
    show(rows())
