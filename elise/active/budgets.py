"""Budget managers: they turn a stream of utilities into decisions to buy a label."""

import numpy as np

from elise.active.draws import Draws
from elise.core.compiled import kernel
from elise.core.parts import Part, Vector

BIQF, VAR_UNCERTAINTY, SPLIT = range(3)

_HISTORY = 256  # utilities in BIQF's quantile, and the memory of the other two's spending
_TOLERANCE = 200  # examples over which BIQF makes up for a surplus or a debt
_STEP = 0.01
_RANDOM_SHARE = 0.1


class Quantiles(Part):
    """The latest utilities, in order of arrival and sorted."""

    latest: Vector
    ordered: Vector
    n_added: int

    def __init__(self) -> None:
        self.latest, self.ordered = np.zeros((2, _HISTORY))

    @kernel
    def add(self, value: float) -> None:
        ordered, slot = self.ordered, self.n_added % _HISTORY
        size = min(self.n_added, _HISTORY)
        leaving = self.latest[slot] if size == _HISTORY else np.inf
        free = place = 0
        for i in range(size):  # counting has no branch to mispredict, so it beats a bisection
            free += ordered[i] < leaving
            place += ordered[i] < value
        if place > free:
            place -= 1
            moved = ordered[free : place + 1]
            for i in range(len(moved) - 1):
                moved[i] = moved[i + 1]
        else:
            moved = ordered[place : free + 1]
            for i in range(len(moved) - 1, 0, -1):
                moved[np.uint64(i)] = moved[np.uint64(i - 1)]
        ordered[place] = self.latest[slot] = value
        self.n_added += 1

    @kernel
    def at(self, share: float) -> float:
        """Return a quantile. That of equal values is that very value."""
        last = min(self.n_added, _HISTORY) - 1
        position = last * share
        below = int(position)
        low, high = self.ordered[below], self.ordered[min(below + 1, last)]
        return low + (high - low) * (position - below)


class BudgetManager(Part):
    """BIQF (Kottke et al. 2015), or VarUncertainty or Split (Žliobaitė et al. 2014).

    The constants are those of Pham et al. (2021). A budget of 0 buys nothing.
    """

    kind: int
    budget: float
    threshold: float  # BIQF's on the utility; the others' on one minus the utility
    quantiles: Quantiles
    tolerance: int
    recent_spending: float
    draws: Draws

    def __init__(self, kind: int, budget: float, draws: Draws) -> None:
        self.kind, self.draws = kind, draws
        self.threshold, self.quantiles = 1.0, Quantiles()
        self.set_budget(budget)

    def set_budget(self, budget: float) -> None:
        self.budget, self.tolerance = budget, max(int(_TOLERANCE * budget), 1)

    @kernel
    def decide(self, utility: float, credit: float, allowed: bool) -> bool:
        """`credit` is the labels that the budget has granted so far, less those bought."""
        if self.kind == BIQF:
            quantiles = self.quantiles
            quantiles.add(utility)
            span = quantiles.at(1.0) - quantiles.at(0.0) + 1e-6
            self.threshold = quantiles.at(1 - self.budget) - span * credit / self.tolerance
            return allowed and utility >= self.threshold
        bought = False
        if allowed and self.recent_spending / _HISTORY < self.budget:
            if self.kind == SPLIT and self.draws.uniform() < _RANDOM_SHARE:
                bought = self.draws.uniform() < self.budget
            else:
                bought = 1 - utility < self.threshold
                self.threshold *= 1 - _STEP if bought else 1 + _STEP
        self.recent_spending = self.recent_spending * (_HISTORY - 1) / _HISTORY + bought
        return bought
