"""Class counts or probabilities of any learner on the training set of an outlook."""

from __future__ import annotations

from typing import Any

import numpy as np

from elise.active.density import Density
from elise.active.outlook import Outlook
from elise.active.refits import Fitted, Refits
from elise.base.running.labels import Labels
from elise.core.arrays import Array, Floats
from elise.learners.columns import Kept
from elise.learners.protocol import Context

_LONGEST_BLOCK = 256


class RefittedModel:
    """Asks the run's learner while the wrappers change nothing, and otherwise a fresh one."""

    def __init__(
        self,
        learner: Any,
        refits: Refits,
        context: Context,
        outlook: Outlook,
        prior: float,
        needs: str,
    ) -> None:
        """`needs` is the method whose answer `estimate` gives: "counts" or "probabilities"."""
        self._learner, self._refits, self._context = learner, refits, context
        self._outlook, self._prior, self._needs = outlook, prior, needs
        self._capabilities = refits.capabilities
        self._kept = Kept(len(context.attributes))
        self._purged: list[int] = []
        self._current = Fitted(None, self._capabilities, context)
        self._state: Any = None  # what the training set depends on
        self._fitted: Fitted | None = None
        # Without counts of its own, a learner's probabilities are weighed by the labels nearby.
        self._density = None if self._capabilities.gives_counts else Density(context)
        self._nearby: Fitted | None = None
        self._answers: dict[str, tuple[int, Floats]] = {}  # the first row, and a block from there

    def prepare(self, labels: Labels) -> None:
        self._kept.reserve(labels.size)
        self._code_type, self._corrects = labels.codes.dtype, labels.corrects
        self._answers.clear()

    def learn(self, now: float, first: int, last: int) -> None:
        outlook, kept, labels = self._outlook, self._kept, self._outlook.labels
        if outlook.period:  # several episodes can pass between two examples
            self._remove_purged()
        if self._context.corrections:  # which bring no purged example back
            for place, row in enumerate(labels.taken[first:last], first):
                if not self._corrects[row] or kept.remove(labels.ids[row]):
                    kept.put_taken(labels, place, place + 1)
        else:
            kept.put_taken(labels, first, last)
        kept.slide(now - outlook.window, outlook.most)
        self._current = Fitted(self._learner, self._capabilities, self._context)

    def purge(self, ids: Array) -> None:
        self._purged += ids.tolist()  # their batch may not have reached `learn` yet

    def focus(self) -> None:
        outlook, kept = self._outlook, self._kept
        self._refits.note_example()
        self._remove_purged()
        if not outlook.period:
            kept.slide(outlook.now - outlook.window, outlook.most)
        self._first = kept.first_kept(outlook.horizon, outlook.room)
        coming = outlook.coming[: outlook.n_simulated]
        state = (
            self._current, kept.n_changes, self._first,
            outlook.now if self._capabilities.observes else None,
            outlook.pending.ids[coming].tobytes(),
        )  # fmt: skip
        if state != self._state:
            self._state, self._fitted, self._nearby = state, None, None
            self._answers.clear()
            if len(coming):
                self._guesses = self._guess(outlook.pending.codes(coming))
        if len(coming):
            outlook.guesses[: len(coming)] = self._guesses

    def estimate(self) -> None:
        self._outlook.counts[:] = self._here(self._needs)

    def counts(self) -> Floats:
        return self._here("counts").copy()

    def probabilities(self) -> Floats:
        return self._here("probabilities").copy()

    def labelled(self) -> Labels:
        return self._kept.labels(self._first)

    def counts_from(self, labels: Labels, codes: Array) -> Floats:
        if self._density is None:
            return self._ask(self._refit(labels), "counts", codes)
        most = self._density.most or labels.size
        latest = labels.take(np.sort(labels.classified_at.argsort(kind="stable")[-most:]))
        nearby = self._ask(self._density.fit(latest, self._outlook.now), "counts", codes)
        return self.probabilities_from(labels, codes) * nearby.sum(axis=1, keepdims=True)

    def probabilities_from(self, labels: Labels, codes: Array) -> Floats:
        return self._ask(self._refit(labels), "probabilities", codes)

    def _remove_purged(self) -> None:
        for id_ in sorted(self._purged):
            self._kept.remove(id_)
        self._purged.clear()

    def _guess(self, codes: Array) -> Floats:
        """Return class probabilities for pending examples: from counts, where there are any."""
        if not self._capabilities.gives_counts:
            return self._ask(self._current, "probabilities", codes)
        counts = self._ask(self._current, "counts", codes) + self._prior
        return counts / counts.sum(axis=1, keepdims=True)

    def _here(self, method: str) -> Floats:
        """Return an answer for the current example."""
        if method == "counts" and self._density is not None:
            return self._here("probabilities") * self._n_nearby(self._density)
        outlook = self._outlook
        if outlook.bagging and outlook.n_simulated:
            self._fitted = None
            self._answers.clear()
        if self._fitted is None:
            unchanged = self._first == self._kept.start and not outlook.n_simulated
            training = None if unchanged else outlook.with_simulated(self.labelled())
            self._fitted = self._current if training is None else self._refit(training)
        classified = outlook.stretch.probabilities
        if self._fitted is self._current and method == "probabilities" and len(classified):
            return classified[outlook.row]
        return self._from_block(self._fitted, method)

    def _n_nearby(self, density: Density) -> float:
        """All bags have the same examples, so they share one density."""
        if self._nearby is None:
            kept = self._kept
            first = max(self._first, kept.stop - (density.most or kept.stop))
            labels = self._outlook.with_simulated(kept.labels(first))
            self._nearby = density.fit(labels, self._outlook.now)
        return self._from_block(self._nearby, "counts").sum()

    def _from_block(self, fitted: Fitted, method: str) -> Floats:
        """A call costs most learners far more than a row does.

        So while the training set stays the same, ever longer blocks of the examples ahead are
        asked for.
        """
        row = self._outlook.row
        first, block = self._answers.get(method, (row, np.empty(0)))
        if row - first >= len(block):
            size = 1 if self._capabilities.observes else min(max(4 * len(block), 4), _LONGEST_BLOCK)
            codes = self._outlook.stretch.codes[row : row + size]
            first, block = self._answers[method] = row, self._ask(fitted, method, codes)
        return block[row - first]

    def _ask(self, fitted: Fitted, method: str, codes: Array) -> Floats:
        return fitted.answer(method, codes.astype(self._code_type, copy=False))

    def _refit(self, labels: Labels) -> Fitted:
        labels = labels._replace(codes=labels.codes.astype(self._code_type, copy=False))
        return self._refits.fit(labels, self._context, self._outlook.now)
