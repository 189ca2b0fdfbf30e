"""Start-up, growth with the length of the stream, and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

from benchmarks.engine import stored
from benchmarks.timing import Row, best_of, show
from elise.learners.builtin import BUILT_IN

ELISE = [sys.executable, "-m", "elise"]
WINDOWED = "--set learner.window=2000 --set episodes.test=0 --set until=1e9".split()  # noqa: SIM905


def command(*words, **environment):
    """Return the seconds and the peak megabytes of a command, run in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, env=os.environ | environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        assert status == 0, words
        return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def start_up_rows():
    ours, theirs = (
        min(command(*words)[0] for _ in range(7))
        for words in ([*ELISE, "--help"], [sys.executable, "-c", "import pandas"])
    )
    yield Row("`elise --help`", "`import pandas`", ours, theirs)
    for scenario in ("two-drifts", "cut-tree", "active-learning"):
        with tempfile.TemporaryDirectory() as cache:
            run = partial(command, *ELISE, "run", scenario, "--jobs", "1", NUMBA_CACHE_DIR=cache)
            first, second = run()[0], run()[0]
        yield Row(f"`elise run {scenario}`, the first time", "30 seconds", first, 30, 1)
        yield Row(f"`elise run {scenario}`, again", "the first time", second, first, None)


def growth_rows():
    for name in [name for name in BUILT_IN if name != "score"]:
        size = 5_000 if name in ("self-training", "latest-label") else 30_000

        def play(n_examples, name=name):
            scenario = {
                "stream": {"synthetic": "moving", "initial": 100, "examples": n_examples},
                "verification": {"distribution": "exponential", "mean": 200},
                "learner": {"name": name, "window": 2000},
                "episodes": {"test": 0} | ({} if name == "parzen" else {"every": 500}),
            }
            stored(scenario)

        small, large = best_of(partial(play, size)), best_of(partial(play, 10 * size), 2)
        work = f"`{name}` with a window, {10 * size:,} examples"
        yield Row(work, "12 times a tenth of them", large, 12 * small, 1)


def memory_row():
    length = "--set", "stream.examples=20000000"
    _, megabytes = command(*ELISE, "run", "no-drift", *WINDOWED, *length)
    return Row("20 million examples stored, windowed CD3", "500 MB", megabytes, 500, 1, "MB")


def rows():
    yield memory_row()  # first, since a child's peak counts what its parent held
    yield from start_up_rows()
    yield from growth_rows()


if __name__ == "__main__":
    show(rows())
