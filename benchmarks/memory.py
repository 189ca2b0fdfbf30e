"""The peak memory of commands on ten million rows, beside the log as a DataFrame."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.scale import ELISE, WINDOWED, command
from benchmarks.timing import Row, show

N_ROWS = 10_000_000
READING = "--on payment --time paid_at --positive-time reported_at"
ADVISE = "advise --ignore score --costs amount,5 --wait 30d --jobs 1"
COMMANDS = {
    "`monitor`": "monitor --score score --threshold 0.1",
    "`advise` with `forest`": f"{ADVISE} --every label --speeds none",
    "`advise` with refits on all the past": f"{ADVISE} --ignore card --every 56d,never "
    "--window 90d --learner sklearn.naive_bayes:GaussianNB",
}


def rows():
    with tempfile.TemporaryDirectory() as folder:
        events, labels, base = (
            Path(folder, n) for n in ("payments.csv", "chargebacks.csv", "a.db")
        )
        command(*ELISE, "make-log", folder, "--rows", str(N_ROWS))
        peaks = {
            name: command(*ELISE, *words.split(), events, "--labels", labels, *READING.split())
            for name, words in COMMANDS.items()
        }
        length = "--set", f"stream.examples={N_ROWS}"
        command(*ELISE, "run", "no-drift", *WINDOWED, *length, "--base", base)
        seconds, megabytes = command(*ELISE, "report", base, "--out", "report.html")
        # Last, since a child's peak counts what its parent held.
        data = pd.read_csv(events, engine="pyarrow").memory_usage(deep=True).sum() / 1e6
    yield Row(f"`report`, in {seconds:.0f} s", "1 GB", megabytes, 1000, 1, "MB")
    for name, (seconds, megabytes) in peaks.items():
        work, beside = f"{name}, in {seconds:.0f} s", f"1 GB and the DataFrame's {data:.0f} MB"
        yield Row(work, beside, megabytes, data + 1000, 1, "MB")


if __name__ == "__main__":
    show(rows())
