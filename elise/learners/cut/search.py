"""Keeping the cut: the classification time before which examples are of an older concept."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from elise.base.running.batch import Batch
from elise.core.arrays import Ints, Mask
from elise.core.errors import EliseError
from elise.learners.cut.mix import Mix, fair_mix, lots
from elise.learners.cut.score import Cases, find_change
from elise.learners.protocol import Context
from elise.learners.trees.tree import Grower, Tree

EVIDENCE = 30.0  # nats
_MOST_CLASSES = 6  # rarer classes are lumped together, which bounds the degrees of freedom


def check_evidence(evidence: Any) -> float:
    if isinstance(evidence, bool) or not isinstance(evidence, int | float) or not evidence > 0:
        raise EliseError(f"learner.evidence is {evidence!r}. Give a positive number, such as 30.")
    return evidence


class SinceCut(NamedTuple):
    """What there is to learn from."""

    rows: Ints  # in classification order
    tree: Tree  # grown on them
    mix: Mix | None  # to be used in their place, where the classes come back at different speeds


@dataclass
class ChangeOnTrial:
    """The record of a tree since the latest change against one with a longer memory.

    A passing storm or a small drift is a change too, but forgetting all before it does not pay.
    """

    lead: float = 0.0  # in right answers
    variance: float = 0.0
    n_labels: float = 0.0

    def add(self, short_is_right: Mask, long_is_right: Mask) -> None:
        kept = 0.7 ** min(1, len(short_is_right) / 200)  # small batches push out less of the past
        self.lead = kept * self.lead + int(short_is_right.sum()) - int(long_is_right.sum())
        self.variance = kept**2 * self.variance + int((short_is_right != long_is_right).sum())
        self.n_labels = kept * self.n_labels + len(short_is_right)

    @property
    def losing(self) -> bool:
        return self.lead < -math.sqrt(self.variance)

    @property
    def won(self) -> bool:
        return self.lead > max(6 * math.sqrt(self.variance), 0.1 * self.n_labels)


class CutSearch:
    """Looks for changes of concept, and puts the cut at the latest unless that does harm."""

    def __init__(self, context: Context, evidence: float) -> None:
        self.cut = -math.inf
        self._latest = -math.inf  # the latest change found
        self._settled = -math.inf  # the latest that has won its trial. The cut is at one of these.
        self._trial = ChangeOnTrial()
        self._rivals: tuple[Tree, ...] = ()
        self._grower = Grower(context.schema, "gain-ratio")
        self._evidence = evidence
        self._n_initial = context.n_initial

    def update(self, examples: Batch, unseen: Mask) -> SinceCut:
        """Take in the whole window. `unseen` marks the labels that have joined since last time."""
        self._judge(examples, unseen)
        rows = examples.ids.argsort()
        times = examples.classified_at.take(rows)
        first = int(times.searchsorted(self._latest))
        tree = self._grow(examples, rows[first:])
        while n_old := self._find_change(examples, rows[first:], tree):
            first += n_old
            self._latest = float(times[first])
            tree = self._grow(examples, rows[first:])
        self.cut, self._rivals = self._latest, ()
        if (first_settled := int(times.searchsorted(self._settled))) < first:
            self._rivals = tree, self._grow(examples, rows[first_settled:])
            if self._trial.losing:
                self.cut, tree, first = self._settled, self._rivals[1], first_settled
        before = rows[np.count_nonzero(examples.ids <= self._n_initial) : first]
        mix = fair_mix(examples, before, rows[first:], len(self._grower.classes))
        return SinceCut(rows[first:], tree, mix)

    def notes(self) -> dict[str, float]:
        return {"cut": self.cut} if self.cut > -math.inf else {}

    def _judge(self, examples: Batch, unseen: Mask) -> None:
        """Score the rivals on labels that neither has seen."""
        if not self._rivals:
            return
        rows = (unseen & (examples.classified_at >= self._latest)).nonzero()[0]
        codes, classes = examples.features.take(rows, axis=0), examples.classes.take(rows)
        self._trial.add(*(tree.classes_at(tree.reach(codes)) == classes for tree in self._rivals))
        if self._trial.won:
            self._settled, self._trial = self._latest, ChangeOnTrial()

    def _grow(self, examples: Batch, rows: Ints) -> Tree:
        codes, classes = examples.features.take(rows, axis=0), examples.classes.take(rows)
        return self._grower.grow(codes, classes, examples.weights.take(rows))

    def _find_change(self, examples: Batch, rows: Ints, tree: Tree) -> int:
        if len(rows) < 2:
            return 0
        ids, classes = examples.ids.take(rows), examples.classes.take(rows)
        if (evened := _evened(ids, classes)) is not None:
            tree = self._grow(examples, rows[evened])
        leaves = tree.reach(examples.features.take(rows, axis=0))
        predicted, outcomes, n_outcomes = _lumped(tree.classes_at(leaves), classes)
        # Initial examples skip the filters and perhaps the delays, so they are nobody else's peers.
        n_initial = int(ids.searchsorted(self._n_initial, side="right"))
        leaves[:n_initial] += len(tree.nodes)
        times = examples.classified_at.take(rows)
        cases = Cases(
            ids=ids,
            n_initial=n_initial,
            ages=examples.now - times,
            latencies=examples.arrived_at.take(rows) - times,
            corrected=examples.corrects.take(rows),
            weights=examples.weights.take(rows).clip(1e-6, 1),  # unseen examples are no evidence
            leaves=leaves,
            predicted=predicted,
            outcomes=outcomes,
            n_outcomes=n_outcomes,
        )
        return find_change(cases, self._evidence)


def _evened(ids: Ints, classes: Ints) -> Mask | None:
    """Thin out a class with over three quarters of the examples, to two thirds.

    Pruning drops a risky segment unless the rare class is its majority, and a change there with it.
    """
    counts = np.bincount(classes)
    n_others = len(classes) - counts.max()
    if not 0 < 3 * n_others < counts.max():
        return None
    return (classes != counts.argmax()) | (lots(ids) < 2 * n_others / counts.max())


def _lumped(predicted: Ints, classes: Ints) -> tuple[Ints, Ints, int]:
    """Return both with the rarer classes as one, and the number of outcomes.

    Mistaking one rare class for another is an outcome of its own.
    """
    counts = np.bincount(classes, minlength=predicted.max() + 1)
    if len(counts) <= _MOST_CLASSES:
        return predicted, classes.astype(np.intp), len(counts)
    rank = (-counts).argsort(kind="stable").argsort().clip(max=_MOST_CLASSES - 1)
    mixed_up = (rank[predicted] == rank[classes]) & (predicted != classes)
    return rank[predicted], np.where(mixed_up, _MOST_CLASSES, rank[classes]), _MOST_CLASSES + 1
