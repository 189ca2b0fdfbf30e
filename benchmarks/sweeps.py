"""What a sweep costs beyond its simulations. Run on a quiet machine with two cores or more.

Each sweep is a whole `elise run` command, timed by the clock from start to exit. At the
sizes of the targets this takes some minutes; two arguments give other numbers of runs.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Row, show
from elise.scenario.loading import load_scenario
from elise.scenario.playing import play
from elise.studies.sweeping.sweep import variants_of

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "NUMBA")}
_SCENARIO = """
repeats = {repeats}
stream = {{ synthetic = "d0", examples = {examples} }}
learner = {{ name = "parzen", window = 500 }}
active = {{ budget = 0.08, offered = 0.8, simulate = "{simulate}" }}

[sweep]
"active.strategy" = ["var-uncertainty", "pal"]
"verification.mean" = [50, 100, 200, 300, 400]
"""
_VARIANTS = 10


def rows(n_short: int = 10_000, n_long: int = 40) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        short = _scenario(folder / "short.toml", n_short, 4_000, "none")
        long = _scenario(folder / "long.toml", n_long, 400_000, "fuzzy")
        work = f"a sweep of {n_short:,} runs of 4,000 examples"

        simulating = _simulating(short) * n_short
        one, two = _command(short, "one.db", jobs=1), _command(short, "two.db", jobs=2)
        yield Row(work, "its simulations alone", one, simulating, target=1 / 1.3)
        yield Row(f"{work}, two workers", "one worker", two, one, target=1.8)
        kilobytes = (folder / "one.db").stat().st_size / n_short / 1_000
        yield Row("disk for one of those runs", "the allowance", kilobytes, 10, 1, unit="kB")
        resuming = _command(short, "one.db", jobs=2)
        yield Row("resuming that sweep when finished", "playing it", resuming, one, target=None)

        _simulating(_scenario(folder / "warm.toml", _VARIANTS, 4_000, "fuzzy"))
        one, two = _command(long, "long-1.db", jobs=1), _command(long, "long-2.db", jobs=2)
        yield Row(
            f"a sweep of {n_long} runs of 400,000, two workers", "one worker", two, one, target=1.8
        )


def _scenario(file: Path, n_runs: int, examples: int, simulate: str) -> Path:
    repeats = n_runs // _VARIANTS
    file.write_text(_SCENARIO.format(repeats=repeats, examples=examples, simulate=simulate))
    return file


def _simulating(file: Path) -> float:
    """Return the mean CPU time of a run that is only played, in a warm process."""
    scenarios = [variant.scenario for variant in variants_of(load_scenario(file))]
    for scenario in scenarios:
        play(scenario)
    runs = [(each, repeat) for each in scenarios for repeat in range(min(each.repeats, 50))]
    started = time.process_time()
    for scenario, repeat in runs:
        play(scenario, repeat)
    return (time.process_time() - started) / len(runs)


def _command(file: Path, base: str, jobs: int) -> float:
    words = [sys.executable, "-m", "elise", "run", file.name, "--base", base, "--jobs", str(jobs)]
    started = time.perf_counter()
    subprocess.run(
        words, cwd=file.parent, env=os.environ | _ONE_THREAD, check=True, capture_output=True
    )
    return time.perf_counter() - started


if __name__ == "__main__":
    show(rows(*map(int, sys.argv[1:])))
