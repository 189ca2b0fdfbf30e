"""How the cost of a report grows with the examples and with the runs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import elise
from benchmarks.timing import Row, best_of, show

MOST_BYTES = 3_000_000


def _drifting(base: Path, n_examples: int) -> None:
    changes = {
        "stream.examples": n_examples,
        "stream.drift_points": [n_examples // 3, 2 * n_examples // 3],
        "verification.mean": n_examples // 10,
        "learner.window_examples": 20_000,
        "episodes.every": n_examples // 50,
        "until": 2 * n_examples,
    }
    elise.run("two-drifts", base=base, set=changes)


def _sweep(base: Path, repeats: int) -> None:
    scenario = {
        "repeats": repeats,
        "stream": {"synthetic": "line", "examples": 400},
        "episodes": {"every": 200, "test": 0},
        "sweep": {"learner": ["majority", "latest-label"], "verification.mean": [0, 5, 10, 20, 40]},
    }
    elise.run(scenario, base=base, jobs=1)


def _cost(base: Path) -> tuple[float, int]:
    page = base.with_suffix(".html")
    return best_of(lambda: elise.open(base).report(page), rounds=2), page.stat().st_size


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        bases = [Path(folder, f"{number}.db") for number in range(4)]
        _drifting(bases[0], 100_000)
        _drifting(bases[1], 1_000_000)
        _sweep(bases[2], 20)
        _sweep(bases[3], 200)
        (small, _), (large, size), (few, _), (many, _) = map(_cost, bases)
    yield Row("report, 1,000,000 examples", "ten times 100,000", large, 10 * small, target=1)
    yield Row("size of that report", "the limit", size / 1000, MOST_BYTES / 1000, 1, unit="kB")
    yield Row("report, 2,000 runs", "ten times 200", many, 10 * few, target=1)


if __name__ == "__main__":
    show(rows())
