"""How the predictions of one run are to be judged."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from elise.core.arrays import Floats, Ints, pick
from elise.metrics.tally import NO_EXTRAS, Extras


@dataclass(frozen=True)
class Scoring:
    """The [metrics] table, in class codes and the stream's time units."""

    positive: int | None = None
    threshold: float | None = None  # the positive class is predicted from this probability up
    score_from: float = -math.inf  # rows classified earlier are not scored
    fixed_costs: Floats | None = None  # [true, predicted]
    cost_columns: dict[tuple[int, int], str] = field(default_factory=dict)  # cells that vary by row
    estimate: bool | None = None  # the reading `estimated`; None leaves it to what it would cost
    extras: Extras = NO_EXTRAS

    def costs(self, classes: Ints, predicted: Ints, columns: dict[str, Floats]) -> Floats | None:
        """Return each row's cost, which is NaN where its class or its amount is not known.

        >>> fixed = np.array([[0.0, 5], [0, 0]])
        >>> scoring = Scoring(fixed_costs=fixed, cost_columns={(1, 0): "sum"})
        >>> amounts = {"sum": np.array([10.0, 20, 30])}
        >>> scoring.costs(np.array([0, 1, -1]), np.array([1, 0, 0]), amounts).tolist()
        [5.0, 20.0, nan]
        """
        if self.fixed_costs is None:
            return None
        costs = self.fixed_costs[classes, predicted]
        for (true, said), name in self.cost_columns.items():
            np.copyto(costs, columns[name], where=(classes == true) & (predicted == said))
        costs[classes < 0] = np.nan
        return costs

    def decide(self, predicted: Ints, probabilities: Floats) -> Ints:
        """Apply the threshold. Below it, the likeliest other class replaces a positive prediction.

        Rows whose probabilities are NaN keep their prediction.

        >>> probabilities = np.array([[0.8, 0.2], [0.9, 0.1]])
        >>> Scoring(positive=1, threshold=0.2).decide(np.array([0, 0]), probabilities).tolist()
        [1, 0]
        """
        if self.threshold is None:
            return predicted
        return by_threshold(predicted, probabilities.T, self.positive, self.threshold)


def by_threshold(predicted: Any, chances: Any, positive: Any, threshold: float) -> Any:
    """The rule of `Scoring.decide`. `chances[class_]` is a number for one row, or a column."""
    runner_up, its_chance = predicted, -1.0
    for class_ in range(len(chances)):
        if class_ != positive:
            likelier = chances[class_] > its_chance
            runner_up = pick(likelier, class_, runner_up)
            its_chance = pick(likelier, chances[class_], its_chance)
    overruled = pick(chances[positive] < threshold, runner_up, predicted)
    otherwise = pick(predicted == positive, overruled, predicted)
    return pick(chances[positive] >= threshold, positive, otherwise)
