"""The peak memory of commands on ten million rows, beside the log as a DataFrame."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.scale import ELISE, WINDOWED, command
from benchmarks.timing import Row, show

N_ROWS = 10_000_000
READING = "--on payment --time paid_at --positive-time reported_at"
OPTIONS = {
    "monitor": "--score score --threshold 0.1",
    "advise": "--ignore score --ignore card --costs amount,5 --every 56d,never --window 90d "
    "--wait 30d --learner sklearn.naive_bayes:GaussianNB --jobs 1",
}


def rows():
    with tempfile.TemporaryDirectory() as folder:
        events, labels, base = (
            Path(folder, n) for n in ("payments.csv", "chargebacks.csv", "a.db")
        )
        command(*ELISE, "make-log", folder, "--rows", str(N_ROWS))
        peaks = {
            name: command(*ELISE, name, events, "--labels", labels, *f"{READING} {own}".split())
            for name, own in OPTIONS.items()
        }
        length = "--set", f"stream.examples={N_ROWS}"
        command(*ELISE, "run", "no-drift", *WINDOWED, *length, "--base", base)
        seconds, megabytes = command(*ELISE, "report", base, "--out", "report.html")
        # Last, since a child's peak counts what its parent held.
        data = pd.read_csv(events, engine="pyarrow").memory_usage(deep=True).sum() / 1e6
    yield Row(f"`report`, in {seconds:.0f} s", "1 GB", megabytes, 1000, 1, "MB")
    for name, (seconds, megabytes) in peaks.items():
        work, beside = f"`{name}`, in {seconds:.0f} s", f"1 GB and the DataFrame's {data:.0f} MB"
        yield Row(work, beside, megabytes, data + 1000, 1, "MB")


if __name__ == "__main__":
    show(rows())
