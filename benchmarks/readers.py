"""Reading and checking files, beside the library call that only reads them."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.timing import Row, best_of, show
from elise.core.seeds import Seeds
from elise.scenario.sources.data import Data
from elise.streams.readers.formats import SETTLED_AFTER
from elise.streams.tables.loading import forget

N_ROWS = 1_000_000
NOMINAL = {"region": "category", "channel": "category", "outcome": "category"}
TIMES = {"time": "applied", "label_time": "decided"}
WITHIN_HALF_AGAIN = 1 / 1.5

_PEAK_MEMORY = """
import sys
from pathlib import Path
from elise.core.seeds import Seeds
from elise.scenario.sources.data import Data
def peak():
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
import elise.streams.tables.loading
before = peak()
Data(file=sys.argv[1], time="applied", label_time="decided").build(Seeds(1)).reading
print(peak() - before)
"""


def log(n_rows: int) -> pd.DataFrame:
    """Return a log out of time order, with a few gaps and a tenth of its labels still out."""
    rng = np.random.default_rng(1)
    applied = np.datetime64("2020-01-01T00:00:00") + rng.integers(0, 10**8, n_rows)
    decided = applied + rng.exponential(10**6, n_rows).astype(int)
    decided[rng.random(n_rows) < 0.1] = np.datetime64("NaT")
    numbers = {f"x{index}": rng.normal(0, 100, n_rows).round(3) for index in range(8)}
    numbers["x0"][rng.random(n_rows) < 0.05] = np.nan
    words = {
        name: pd.Categorical.from_codes(
            rng.integers(0, size, n_rows), [f"v{v}" for v in range(size)]
        )
        for name, size in zip(NOMINAL, (40, 5, 2), strict=True)
    }
    return pd.DataFrame({"applied": applied, "decided": decided, **numbers, **words})


def write_csv(frame: pd.DataFrame, path: Path, times: int = 1) -> None:
    options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(pa.concat_tables([pa.table(frame)] * times), path, options)


def read(file: object, **keys: object) -> None:
    forget()
    Data(file=file, **keys).build(Seeds(1))


def _beside_read_csv(work: str, path: Path, keys: dict, arguments: dict, rounds: int = 3) -> Row:
    time.sleep(SETTLED_AFTER)  # as with a user's file, which was not written this instant
    ours = best_of(lambda: read(path, **keys), rounds)
    theirs = best_of(lambda: pd.read_csv(path, dtype=NOMINAL, **arguments), rounds)
    return Row(work, "pandas.read_csv, which checks nothing", ours, theirs, WITHIN_HALF_AGAIN)


def _csv_rows(frame: pd.DataFrame, folder: Path) -> Iterator[Row]:
    path, plain = folder / "log.csv", frame.drop(columns=list(TIMES.values()))
    write_csv(plain, path)
    yield _beside_read_csv("read and check a CSV of a million rows", path, {}, {})
    write_csv(frame, path)
    dates = {"parse_dates": list(TIMES.values()), "date_format": "ISO8601"}
    work = "the same with two ISO date-times, sorted and checked for leaks"
    yield _beside_read_csv(work, path, TIMES, dates)

    spelling = "%d.%m.%Y %H:%M"
    frame[: N_ROWS // 5].to_csv(path, sep=";", decimal=",", date_format=spelling, index=False)
    arguments = dates | {"date_format": spelling, "sep": ";", "decimal": ","}
    work = "200,000 rows with semicolons, decimal commas and day-first dates"
    yield _beside_read_csv(work, path, TIMES, arguments, rounds=2)


def _arff_row(frame: pd.DataFrame, path: Path) -> Row:
    import arff

    frame = frame.drop(columns=list(TIMES.values()))
    kinds = {name: "{" + ",".join(frame[name].cat.categories) + "}" for name in NOMINAL}
    header = "".join(f"@attribute {name} {kinds.get(name, 'numeric')}\n" for name in frame)
    data = frame.to_csv(header=False, index=False, na_rep="?")
    path.write_text(f"@relation log\n{header}@data\n{data}")
    ours, theirs = best_of(lambda: read(path)), best_of(lambda: arff.loads(path.read_text()))
    return Row("read and check an ARFF file of 100,000 rows", "liac-arff", ours, theirs)


def _memory_row(frame: pd.DataFrame, path: Path) -> Row:
    write_csv(frame, path, times=10)
    command = [sys.executable, "-c", _PEAK_MEMORY, str(path)]
    used = int(subprocess.run(command, capture_output=True, check=True).stdout)
    columns = 10 * frame.memory_usage(index=False).sum()
    work, beside = "peak memory for a CSV of 10 million rows", "its columns in a DataFrame"
    return Row(work, beside, used / 1e6, columns / 1e6, 1 / 2, "MB")


def rows() -> Iterator[Row]:
    frame = log(N_ROWS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _csv_rows(frame, folder)
        yield _arff_row(frame[: N_ROWS // 10], folder / "log.arff")
        if sys.platform == "linux":
            yield _memory_row(frame, folder / "log.csv")


if __name__ == "__main__":
    show(rows())
