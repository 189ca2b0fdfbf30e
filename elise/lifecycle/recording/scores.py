"""The metrics of a run, in each reading."""

from functools import partial
from typing import Any

import numpy as np

from elise.base.storing.spool import Columns
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.outcomes import Outcomes
from elise.lifecycle.recording.time_blocks import (
    TimeBlocks,
    data_digest,
    has_fixed_rows,
    sums_as_json,
)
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
        self._data = data_digest(plan.stream)
        self._time_blocks = TimeBlocks(plan) if has_fixed_rows(plan) else None
        n_blocks = self._time_blocks.count if self._time_blocks else 1
        new_tally = partial(Tally, plan.context.classes, plan.scoring.positive)
        self._tallies = {reading: new_tally(n_blocks=n_blocks) for reading in ("true", "observed")}
        if plan.knows_chance and (plan.feedback.selection or plan.feedback.trackability):
            self._tallies["weighted"] = new_tally()
        self._all_had_a_chance = True

    def add(self, outcomes: Outcomes) -> None:
        block = outcomes.block
        time_blocks = self._time_blocks.add(outcomes) if self._time_blocks else None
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
                classes = outcomes.known_at(self._observed_at)[rows]
            weights = None
            if reading == "weighted" and block.chance is not None:
                chance = block.chance[rows]
                self._all_had_a_chance &= bool(chance.all())
                weights = 1 / chance.clip(min=_LEAST_CHANCE)
            costs = self._scoring.costs(classes, predicted, columns)
            blocks = None if time_blocks is None or reading == "weighted" else time_blocks[rows]
            tally.add(classes, predicted, probabilities, weights, costs, blocks)

    def finish(self) -> tuple[dict[str, Any], Columns]:
        """Return the headline figures, and the rows of the table of scores."""
        scores = {reading: tally.scores() for reading, tally in self._tallies.items()}
        if "weighted" in scores and not self._all_had_a_chance:
            coverage = scores["weighted"][0].coverage
            scores["weighted"] = [Score("accuracy", None, None, coverage, _NO_CHANCE)]
        rows = [
            (reading, *score, by_block)
            for reading, listed in scores.items()
            for score, by_block in zip(listed, self._by_block(reading, listed), strict=True)
        ]
        names = ("reading", "metric", "class", "value", "coverage", "reason", "by_block")
        columns = dict(zip(names, zip(*rows, strict=True), strict=True))
        accuracy = {row[0]: row[3] for row in rows if row[1] == "accuracy"}
        headline: dict[str, Any] = {
            "accuracy": accuracy["true"],
            "observed_accuracy": accuracy["observed"],
        }
        headline |= {
            "data": self._data,
            "blocks": self._time_blocks and self._time_blocks.as_json(),
        }
        return headline, columns | {"position": list(range(len(rows)))}

    def _by_block(self, reading: str, scores: list[Score]) -> list[str | None]:
        if self._time_blocks is None or reading == "weighted":
            return [None] * len(scores)
        return [
            None if score.value is None else sums_as_json(sums)
            for score, sums in zip(scores, self._tallies[reading].by_block(), strict=True)
        ]
