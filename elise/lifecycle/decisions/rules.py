"""The rules that choose a class from a row's probabilities. Each serves a row or a batch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from elise.core.arrays import Floats, Ints, pick
from elise.lifecycle.decisions.thresholds import Evidence
from elise.lifecycle.timetable import Ticks
from elise.metrics.scoring import Scoring, by_threshold

NO_THRESHOLD = -1.0
FIXED_COST = -1


class Terms(NamedTuple):
    """A rule as it stands for some rows. With no threshold and no costs, it changes nothing."""

    positive: int = 0
    threshold: float = NO_THRESHOLD
    costs: Floats = np.empty((0, 0))  # [true, predicted]
    column_of_cost: Ints = np.empty((0, 0), np.int64)  # in `amounts`, or else FIXED_COST
    amounts: Floats = np.empty((0, 0))  # [row, column]


@dataclass(frozen=True)
class Tuning:
    """How a threshold is set anew from the past."""

    threshold_from: Callable[[Evidence], float | None]  # None where there is too little to go on
    schedule: Ticks
    reads_labels: bool
    window: float | None = None
    wait: float | None = None


@dataclass(frozen=True)
class Rule:
    """A fixed threshold, a tuned one or, with neither, the least expected cost."""

    scoring: Scoring
    threshold: float | None = None  # in force; a tuned rule starts with none
    tuning: Tuning | None = None

    def __call__(self, predicted: Ints, probabilities: Floats, amounts: dict[str, Floats]) -> Ints:
        """Return the decisions that take the place of a learner's own answers."""
        terms = self.terms(amounts, len(predicted))
        return by_terms(predicted, probabilities.T, terms.amounts.T, terms)

    def terms(self, amounts: dict[str, Floats], n_rows: int) -> Terms:
        scoring = self.scoring
        if self.threshold is not None:
            return Terms(
                int(scoring.positive or 0), float(self.threshold), amounts=np.empty((n_rows, 0))
            )
        if self.tuning is not None or scoring.fixed_costs is None:
            return Terms(amounts=np.empty((n_rows, 0)))
        column_of_cost = np.full(scoring.fixed_costs.shape, FIXED_COST)
        table = np.empty((n_rows, len(scoring.cost_columns)))
        for column, (cell, name) in enumerate(scoring.cost_columns.items()):
            column_of_cost[cell], table[:, column] = column, amounts[name]
        return Terms(costs=scoring.fixed_costs, column_of_cost=column_of_cost, amounts=table)


def by_terms(predicted: Any, chances: Any, amounts: Any, terms: Terms) -> Any:
    """Return the decision. `chances[class_]` and `amounts[column]` are numbers, or columns."""
    if terms.threshold != NO_THRESHOLD:
        return by_threshold(predicted, chances, terms.positive, terms.threshold)
    return by_least_cost(predicted, chances, amounts, terms)


def by_least_cost(predicted: Any, chances: Any, amounts: Any, terms: Terms) -> Any:
    """Choose the class of least expected cost (Elkan 2001).

    The learner's own answer stands in a tie, and where an amount is missing.

    >>> miss_by_row = np.array([[FIXED_COST, FIXED_COST], [0, FIXED_COST]])
    >>> terms = Terms(costs=np.array([[0.0, 5], [0, 0]]), column_of_cost=miss_by_row)
    >>> [by_least_cost(0, [0.9, 0.1], [amount], terms) for amount in (40.0, 50.0, np.nan)]
    [0, 1, 0]
    """
    choice, least, complete = predicted, np.inf, True
    for said in range(len(terms.costs)):
        expected = 0.0
        for true in range(len(terms.costs)):
            column = terms.column_of_cost[true, said]
            cost = terms.costs[true, said] if column == FIXED_COST else amounts[column]
            expected = expected + chances[true] * cost
        better = (expected < least) | ((expected == least) & (predicted == said))
        choice, least = pick(better, said, choice), pick(better, expected, least)
        complete = complete & ~np.isnan(expected)
    return pick(complete, choice, predicted)
