"""The correction as a wrapper around any learner that takes weights."""

from dataclasses import replace
from typing import Any

import numpy as np

from elise.base.running.batch import Batch
from elise.base.running.retained import LearnerWindow
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.learners.capabilities import Capabilities, capabilities_of
from elise.learners.correction.history import History
from elise.learners.correction.outlook import chances_of, horizon_of
from elise.learners.correction.weights import net_weights, share_back, soft_weights
from elise.learners.cut.wrapper import Cut
from elise.learners.protocol import Context
from elise.learners.wrapper import Shown, Wrapper
from elise.pending.model import TooLittleHistory
from elise.streams.stream import UNKNOWN

_NEGLIGIBLE = 1e-4  # a weight
_LEAST_CHANCE = 1e-4  # a learner may give a class none at all


class Correction(Wrapper):
    """Fits fresh learners on the whole window, pending rows included, and averages them.

    One has `soft_weights`, and one `net_weights`. The first is steadier, and the second follows a
    drift sooner. It applies the window itself, since delays are learned from older rows too.
    """

    def __elise_capabilities__(self, own: Capabilities) -> Capabilities:
        found = super().__elise_capabilities__(own)
        return replace(found, uses_sql=True, gives_counts=False, describes=False)

    def start(self, context: Context) -> None:
        _refuse_an_unfit_learner(capabilities_of(self.learner))
        super().start(context)
        self._history = History(context.schema)
        self._fits: list[Wrapper] = []
        self._notes: dict[str, Any] = {}

    def learn(self, batch: Batch) -> None:
        history, context = self._history, self.context
        history.update(batch)
        rows = np.flatnonzero(LearnerWindow(context.window).holds(history.times, batch.now))
        horizon = horizon_of(history, context, batch.now)
        try:
            if horizon is None:
                raise TooLittleHistory("the labels so far do not show how long they take")
            fits = self._corrected_fits(rows, horizon, batch)
        except TooLittleHistory as reason:
            fits = self._uncorrected_fits(rows, batch, str(reason))
        self._fits = [fit for fit in fits if fit.can_classify()] or self._fits

    def can_classify(self) -> bool:
        return bool(self._fits)

    def classify(self, features: Array) -> Ints:
        if len(self._fits) == 1:
            return self._fits[0].classify(features)
        return self.classify_with_probabilities(features)[0]

    def probabilities(self, features: Array) -> Floats:
        return np.mean([fit.probabilities(features) for fit in self._fits], axis=0)

    def classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        """Of the fits' own answers, which may go by a threshold, take the likelier."""
        chances, rows = self.probabilities(features), np.arange(len(features))
        answers = np.array([fit.classify(features) for fit in self._fits])
        return answers[chances[rows, answers].argmax(axis=0), rows], chances

    def notes(self) -> dict[str, Any]:
        return (self._fits[-1].notes() if self._fits else {}) | self._notes

    def _uncorrected_fits(self, rows: Ints, batch: Batch, reason: str) -> list[Wrapper]:
        """Do what a run does by default: where silence is a class, wait until it counts."""
        history, context = self._history, self.context
        usable, instead = history.classes[rows] != UNKNOWN, "takes labels as they come"
        if context.silent is not None and context.horizon is not None:
            usable &= history.times[rows] < batch.now - context.horizon
            instead = "waits for the horizon"
        self._notes = {"uncorrected": f"{instead}, since {reason}"}
        rows = self._latest(rows[usable])
        return [self._fit(rows, self._known_weights(rows), batch)]

    def _corrected_fits(self, rows: Ints, horizon: float, batch: Batch) -> list[Wrapper]:
        history = self._history
        is_young = history.times >= batch.now - horizon
        is_known = history.classes != UNKNOWN
        rows = self._latest(rows[(is_known | is_young)[rows]])
        pending, weights = ~is_known[rows], self._known_weights(rows)
        self._notes = {"horizon": horizon, "pending": int(pending.sum())}
        if not pending.any() or not horizon:
            return [self._fit(rows, weights, batch)]

        waited = is_young[rows] & (history.label_times[rows] != 0)
        young = chances_of(rows[waited], history, self.context, horizon, batch.now)
        prior, silence = young.prior[pending[waited]], young.silence[pending[waited]]
        weights[pending] = soft_weights(prior, silence)
        soft = self._fit(rows, weights, batch)
        if not (self.inner.gives_probabilities and soft.can_classify()):
            return [soft]

        weights[pending] = net_weights(prior, silence)
        first = self._fit(rows, weights, batch)
        if first.can_classify():
            own = first.probabilities(history.codes[rows[pending]])
            prior = np.where(prior > 0, np.maximum(own, _LEAST_CHANCE), 0)
        weights[pending] = net_weights(prior, silence)
        if not isinstance(self.learner, Cut):  # its search counts no row as more than one
            weights[waited] /= share_back(young.silence)[:, None]
        return [soft, self._fit(rows, weights, batch)]

    def _latest(self, rows: Ints) -> Ints:
        return rows[-(self.context.window_examples or len(rows)) :]

    def _known_weights(self, rows: Ints) -> Floats:
        """Return [row, class]: 1 for the class that a row has been given, and otherwise 0."""
        classes = np.arange(len(self.context.classes))
        return (self._history.classes[rows, None] == classes).astype(float)

    def _fit(self, rows: Ints, weights: Floats, batch: Batch) -> Wrapper:
        """Teach a fresh learner. A row appears once for each class in which it has weight."""
        at, classes = np.nonzero(weights > _NEGLIGIBLE)
        order = np.lexsort((-weights[at, classes], at))  # and not by the names of the classes
        at, classes = at[order], classes[order]
        labels = self._history.labels(rows[at], classes, weights[at, classes])
        fit = Wrapper(self.make_learner)
        fit.start(self.context)
        fit.teach(labels, lambda: Shown(labels, 0), batch)
        return fit


def _refuse_an_unfit_learner(learner: Capabilities) -> None:
    if learner.incremental or learner.observes or not learner.uses_examples:
        raise EliseError(
            f"learner.correct refits on the whole window at each episode, and {learner.name} "
            "does not learn that way. Remove learner.correct, or choose a learner that refits."
        )
    if not learner.uses_weights():
        raise EliseError(
            f"learner.correct gives weights to rows, and {learner.name} takes none. Choose another "
            "learner or, if yours heeds batch.weights, say so with `uses_weights = True`."
        )
