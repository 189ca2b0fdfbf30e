"""The metrics of a run, in each reading."""

from typing import Any

import numpy as np

from elise.base.storing.spool import Columns
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.outcomes import Outcomes
from elise.metrics.tally import Score, Tally

_LEAST_CHANCE = 2.0**-53  # no draw is smaller, but for zero
_NO_CHANCE = "some examples had no chance of being labelled, so no weight can stand in for them"


class Scores:
    """True metrics use every known class. Observed ones use the labels that have arrived when
    the stream ends, or at `until`. Weighted ones weigh those by the inverse of their chance.
    """

    def __init__(self, plan: Plan) -> None:
        self._scoring = plan.scoring
        self._observed_at = plan.until if plan.until < np.inf else plan.last_at
        readings = ["true", "observed"]
        if plan.knows_chance and (plan.feedback.selection or plan.feedback.trackability):
            readings.append("weighted")
        self._tallies = {r: Tally(plan.context.classes, plan.scoring.positive) for r in readings}
        self._all_had_a_chance = True

    def add(self, outcomes: Outcomes) -> None:
        block = outcomes.block
        for reading, tally in self._tallies.items():
            counted = outcomes.in_cohort if reading == "true" else outcomes.scored
            if not counted.any():
                continue
            rows = slice(None) if counted.all() else counted.nonzero()[0]
            predicted = block.predicted[rows]
            probabilities = None if block.probabilities is None else block.probabilities[rows]
            columns = {name: values[rows] for name, values in block.examples.columns.items()}
            classes = block.examples.classes[rows]
            if reading != "true":
                classes = outcomes.observed_classes(self._observed_at)[rows]
            weights = None
            if reading == "weighted" and block.chance is not None:
                chance = block.chance[rows]
                self._all_had_a_chance &= bool(chance.all())
                weights = 1 / chance.clip(min=_LEAST_CHANCE)
            costs = self._scoring.costs(classes, predicted, columns)
            tally.add(classes, predicted, probabilities, weights, costs)

    def finish(self) -> tuple[dict[str, Any], Columns]:
        """Return the headline figures, and the rows of the table of scores."""
        scores = {reading: tally.scores() for reading, tally in self._tallies.items()}
        if "weighted" in scores and not self._all_had_a_chance:
            coverage = scores["weighted"][0].coverage
            scores["weighted"] = [Score("accuracy", None, None, coverage, _NO_CHANCE)]
        rows = [(reading, *score) for reading, listed in scores.items() for score in listed]
        names = ("reading", "metric", "class", "value", "coverage", "reason")
        columns = dict(zip(names, zip(*rows, strict=True), strict=True))
        accuracy = {row[0]: row[3] for row in rows if row[1] == "accuracy"}
        headline = {"accuracy": accuracy["true"], "observed_accuracy": accuracy["observed"]}
        return headline, columns | {"position": list(range(len(rows)))}
