"""Setting a threshold anew in the course of a run."""

from dataclasses import replace

import numpy as np

from elise.base.running.live import LiveBase
from elise.core.arrays import Floats
from elise.learners.steps import COLD
from elise.lifecycle.block import Block
from elise.lifecycle.decisions.rules import Rule
from elise.lifecycle.decisions.thresholds import Evidence
from elise.metrics.scoring import Scoring
from elise.streams.stream import UNKNOWN


class Tuner:
    """Keeps each row's first score, and each label once it is back. `times` are all rows'."""

    def __init__(self, rule: Rule, times: Floats, base: LiveBase) -> None:
        assert rule.tuning is not None and rule.scoring.positive is not None
        self._rule, self._tuning, self._positive = rule, rule.tuning, rule.scoring.positive
        self._times = times
        self._arrivals = base.arrivals() if rule.tuning.reads_labels else None
        self.next_at = -np.inf
        self._classes = np.full(len(times), UNKNOWN, np.int16)
        self._weights = np.broadcast_to(1.0, len(times))  # takes no memory, unless filters need it
        self._scores, self._delays, self._miss, self._false_alarm = np.full((4, len(times)), np.nan)

    def note_classified(self, block: Block, rows: slice) -> None:
        assert block.probabilities is not None
        own, scoring = _in_stream(block, rows), self._rule.scoring
        scores = block.probabilities[rows, self._positive]
        self._scores[own] = np.where(block.predicted[rows] == COLD, np.nan, scores)
        if scoring.fixed_costs is not None and len(scoring.fixed_costs) == 2:
            amounts = block.amounts(rows)
            self._miss[own] = _regret(scoring, self._positive, amounts, len(scores))
            self._false_alarm[own] = _regret(scoring, 1 - self._positive, amounts, len(scores))

    def note_filtered(self, block: Block, rows: slice) -> None:
        if block.chance is not None:
            chance, self._weights = block.chance[rows], np.require(self._weights, None, "W")
            self._weights[_in_stream(block, rows)] = 1 / np.where(chance > 0, chance, 1.0)

    def tuned(self, now: float) -> Rule:
        """Return the rule with a new threshold. With too little to go on, the old one stays."""
        self.next_at = self._tuning.schedule.after(now)
        if self._arrivals is not None:
            rows, arrived_at, classes = self._arrivals.take(now)
            self._classes[rows] = classes  # of a row's labels, the last stays
            self._delays[rows] = arrived_at - self._times[rows]
        past = slice(0, self._times.searchsorted(now))
        evidence = Evidence(
            now,
            self._positive,
            self._times[past],
            self._scores[past],
            self._classes[past],
            self._delays[past],
            self._weights[past],
            self._miss[past],
            self._false_alarm[past],
            self._tuning.window,
            self._tuning.wait,
        )
        if (threshold := self._tuning.threshold_from(evidence)) is not None:
            self._rule = replace(self._rule, threshold=threshold)
        return self._rule


def _in_stream(block: Block, rows: slice) -> slice:
    return slice(block.start + rows.start, block.start + rows.stop)


def _regret(scoring: Scoring, true: int, amounts: dict[str, Floats], n_rows: int) -> Floats:
    """Return what the wrong decision costs beyond the right one, if the rows have this class."""
    classes = np.full(n_rows, true)
    wrong, right = (scoring.costs(classes, said, amounts) for said in (1 - classes, classes))
    assert wrong is not None and right is not None
    return wrong - right
