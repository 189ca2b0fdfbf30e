"""A decision rule in the course of one run."""

from collections.abc import Sequence

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.learners.steps import COLD
from elise.lifecycle.decisions.rules import Rule, Terms, by_terms
from elise.lifecycle.decisions.thresholds import Evidence
from elise.metrics.scoring import Scoring
from elise.streams.stream import UNKNOWN


class Decider:
    """Applies a rule. A tuned one is told each score and each label, and sets its threshold.

    Rows are those of the stream, initial ones included, and `times` are those of them all.
    """

    def __init__(self, rule: Rule, times: Floats) -> None:
        self.rule, self.threshold = rule, rule.threshold
        self.next_at = np.inf if rule.tuning is None else -np.inf  # when to `tune`
        self._times = times
        n_rows = 0 if rule.tuning is None else len(times)
        self._scores = np.full(n_rows, np.nan)
        self._classes = np.full(n_rows, UNKNOWN, np.int32)
        self._weights = np.ones(n_rows)
        self._delays, self._miss, self._false_alarm = np.full((3, n_rows), np.nan)

    def terms(self, amounts: dict[str, Floats], n_rows: int) -> Terms:
        return self.rule.terms(self.threshold, amounts, n_rows)

    def decide(self, predicted: Ints, probabilities: Floats, amounts: dict[str, Floats]) -> Ints:
        """Return the decisions that take the place of a learner's own answers."""
        terms = self.terms(amounts, len(predicted))
        decided = by_terms(predicted, probabilities.T, terms.amounts.T, terms)
        return np.where(predicted == COLD, COLD, decided)

    def note_classified(
        self, rows: slice, predicted: Ints, probabilities: Floats, amounts: dict[str, Floats]
    ) -> None:
        scoring = self.rule.scoring
        self._scores[rows] = np.where(predicted == COLD, np.nan, probabilities[:, scoring.positive])
        if scoring.fixed_costs is not None and len(scoring.fixed_costs) == 2:
            self._miss[rows], self._false_alarm[rows] = _regrets(scoring, amounts, len(predicted))

    def note_chances(self, rows: slice, chances: Floats) -> None:
        """Take the chances of being labelled. A row with none may still be reviewed."""
        self._weights[rows] = 1 / np.where(chances > 0, chances, 1.0)

    def note_labels(self, rows: Ints, arrived_at: Floats, classes: Ints) -> None:
        """Take labels that have arrived, in that order. Of a row's labels, the last stays."""
        self._classes[rows] = classes
        self._delays[rows] = arrived_at - self._times[rows]

    def tune(self, now: float) -> None:
        """Set the threshold from what was noted. With too little to go on, the old one stays."""
        tuning, positive = self.rule.tuning, self.rule.scoring.positive
        assert tuning is not None and positive is not None
        self.next_at = tuning.schedule.after(now)
        past = slice(0, self._times.searchsorted(now))
        evidence = Evidence(
            now,
            positive,
            self._times[past],
            self._scores[past],
            self._classes[past],
            self._delays[past],
            self._weights[past],
            self._miss[past],
            self._false_alarm[past],
            tuning.window,
            tuning.wait,
        )
        if (threshold := tuning.threshold_from(evidence)) is not None:
            self.threshold = threshold


def _regrets(scoring: Scoring, amounts: dict[str, Floats], n_rows: int) -> Sequence[Floats]:
    """Return what a miss and a false alarm cost, beyond the right decision."""

    def cost(true: int, said: int) -> Floats:
        costs = scoring.costs(np.full(n_rows, true), np.full(n_rows, said), amounts)
        assert costs is not None
        return costs

    positive = int(scoring.positive or 0)
    return [cost(true, 1 - true) - cost(true, true) for true in (positive, 1 - positive)]
