"""Continuous re-evaluation, after Grzenda, Gomes and Bifet (2020).

An example is classified again while it waits for its label. Bin 0 holds its first prediction,
bins 1 to B that of the classifier in force at the end of each equal part of its wait, and the
last bin the one just before its label is learned. Asking just before each change of the
classifier gives all of them, and a bin in which nothing changed has the answer before it.
"""

import numpy as np

from elise.base.storing.spool import Columns
from elise.core.arrays import Floats, Ints
from elise.learners.classifier import Classifier
from elise.learners.steps import COLD, Steps, Stretch
from elise.lifecycle.block import Block
from elise.lifecycle.plan import Plan
from elise.metrics.tally import Tally

_COLUMNS = ("bin", "metric", "class", "value")


class Reevaluation:
    """Scores the rows of the true reading whose wait has an end, bought or not."""

    def __init__(self, plan: Plan, classifier: Classifier) -> None:
        self._plan, self._classifier = plan, classifier
        self._blocks: list[_Waiting] = []
        classes, positive = plan.context.classes, plan.scoring.positive
        extras = plan.scoring.extras
        self._tallies = [Tally(classes, positive, extras=extras) for _ in range(plan.n_bins + 2)]
        classifier.before_change = self._ask_before

    def follow(self, block: Block) -> None:
        self._blocks.append(_Waiting(block, self._plan))

    def finish(self) -> Columns:
        self._ask_before(np.inf)
        self._classifier.before_change = lambda now: None  # or each would keep the other alive
        rows = [
            (bin_, score.metric, score.class_name, score.value)
            for bin_, tally in enumerate(self._tallies)
            for score in tally.scores()
        ]
        columns = dict(zip(_COLUMNS, zip(*rows, strict=True), strict=True))
        return columns | {"position": list(range(len(rows)))}

    def _ask_before(self, now: float) -> None:
        """Fill the bins that end before the classifier changes."""
        for waiting in self._blocks:
            waiting.admit(now)
            waiting.ask(self._classifier, now)
        while self._blocks and self._blocks[0].is_done:
            self._blocks.pop(0).add_to(self._tallies)


class ReevaluatedSteps:
    """A learner's steps, with waiting examples classified again before each that may change it."""

    def __init__(self, steps: Steps, classifier: Classifier, stretch: Stretch) -> None:
        self._steps, self._classifier, self._times = steps, classifier, stretch.times

    def learn(self, now: float, first: int, last: int) -> None:
        self._classifier.before_change(now)
        self._steps.learn(now, first, last)
        self._classifier.note_learned(now)

    def classify(self, start: int, stop: int) -> None:
        if self._classifier.observes:
            self._classifier.before_change(float(self._times[start]))
        self._steps.classify(start, stop)

    def observe(self, start: int, stop: int) -> None:
        self._steps.observe(start, stop)


class _Waiting:
    """The examples of one block, with an answer for each bin."""

    def __init__(self, block: Block, plan: Plan) -> None:
        self._block, self._plan, self._n_bins = block, plan, plan.n_bins
        self._due_at = np.full(block.size, np.inf)  # inf for those that do not count
        self._n_admitted = 0
        self._rows: Ints = np.empty(0, np.int64)  # with bins to fill
        self._next_end: Floats = np.empty(0)  # of the first such bin of each
        self._n_filled = np.ones(block.size, np.int64)
        # Each answer is kept once, with the rows and the first bin that it is for.
        self._answers: list[tuple[Ints, Ints, Ints, Floats | None]] = []

    @property
    def is_done(self) -> bool:
        return self._n_admitted == self._block.size and not len(self._rows)

    def admit(self, now: float) -> None:
        """Take in the examples classified before now. Their delays may depend on the answer."""
        block, plan = self._block, self._plan
        rows = slice(self._n_admitted, int(block.times.searchsorted(now)))
        if rows.start == rows.stop:
            return
        self._n_admitted, times = rows.stop, block.times[rows]
        due_at = plan.feedback.foreseen_due_at(block, rows)
        counts = (block.predicted[rows] != COLD) & (block.examples.classes[rows] >= 0)
        counts &= (times >= plan.scoring.score_from) & (times <= plan.stream.true_until)
        counts &= (due_at <= plan.until) & (due_at < np.inf)
        self._due_at[rows] = np.where(counts, due_at, np.inf)
        new = rows.start + counts.nonzero()[0]
        self._rows = np.append(self._rows, new)
        self._next_end = np.append(self._next_end, self._ends(new)[:, 0])

    def ask(self, classifier: Classifier, now: float) -> None:
        ended = self._next_end < now
        if not ended.any():
            return
        rows = self._rows[ended]
        if classifier.is_warm():  # after a reset it may not be, and its last answers stand
            features = classifier.features(self._block.examples.codes[rows])[:]
            amounts = self._block.amounts(rows)
            answers = classifier.classify(features, classifier.gives_probabilities, amounts)
            self._answers.append((rows, self._n_filled[rows], *answers))
        ends = self._ends(rows)
        n_ended = (ends < now).sum(axis=1)
        self._n_filled[rows] = 1 + n_ended
        self._next_end[ended] = ends[np.arange(len(rows)), n_ended.clip(max=self._n_bins - 1)]
        waits = self._next_end >= now
        self._rows, self._next_end = self._rows[waits], self._next_end[waits]

    def add_to(self, tallies: list[Tally]) -> None:
        block, counted = self._block, (self._due_at < np.inf).nonzero()[0]
        predicted = block.predicted.copy()
        probabilities = None if block.probabilities is None else block.probabilities.copy()
        classes = block.examples.classes[counted]
        amounts = block.amounts(counted)
        rows, first_bin, again, chances = self._joined_answers()
        for bin_, tally in enumerate(tallies):
            new = first_bin == bin_
            predicted[rows[new]] = again[new]
            if probabilities is not None and new.any():
                probabilities[rows[new]] = chances[new]
            costs = self._plan.scoring.costs(classes, predicted[counted], amounts)
            said = None if probabilities is None else probabilities[counted]
            tally.add(classes, predicted[counted], said, costs=costs)

    def _joined_answers(self) -> list[np.ndarray]:
        if not self._answers:
            return [np.empty(0, np.int64)] * 4
        columns = zip(*self._answers, strict=True)
        return [np.concatenate([np.atleast_1d(part) for part in column]) for column in columns]

    def _ends(self, rows: Ints) -> Floats:
        """Return when each of the bins 1 to B ends, for some rows."""
        since, due_at = self._block.times[rows, None], self._due_at[rows, None]
        ends = since + (due_at - since) * np.arange(1, self._n_bins + 1) / self._n_bins
        ends[:, -1:] = due_at
        return ends
