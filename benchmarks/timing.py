"""Timing ELISE beside a peer. Each benchmark module has a function `rows()` that yields `Row`s."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

HEADER = "| work | beside | ELISE | peer | ratio | target |\n|---|---|--:|--:|--:|---|"


@dataclass(frozen=True)
class Row:
    """One comparison. The ratio is the peer's cost over ours, so more is better."""

    work: str
    beside: str
    ours: float
    theirs: float
    target: float | None = 2.0
    unit: str = "s"

    def __str__(self) -> str:
        ratio = self.theirs / self.ours
        verdict = ""
        if self.target is not None:
            verdict = f"{self.target:,.4g}, {'met' if ratio >= self.target else '**missed**'}"
        costs = f"{_short(self.ours)} {self.unit} | {_short(self.theirs)} {self.unit}"
        return f"| {self.work} | {self.beside} | {costs} | {_short(ratio)} | {verdict} |"


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def best_of(work: Callable[[], object], rounds: int = 3, clock=time.process_time) -> float:
    """Return the least CPU time of some rounds. The first round also warms the caches."""
    costs = []
    for _ in range(rounds):
        started = clock()
        work()
        costs.append(clock() - started)
    return min(costs)


def show(rows: Iterable[Row]) -> None:
    print(HEADER)
    for row in rows:
        print(row, flush=True)
