"""Replacing a learner after an alarm."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from elise.base.running.batch import Batch
from elise.base.running.labels import Labels
from elise.learners.capabilities import Capabilities
from elise.learners.detection.watch import Watch
from elise.learners.protocol import Context
from elise.learners.wrapper import Shown, Wrapper, labels_of


class Restarts(Wrapper):
    """Answers an alarm in the next episode, with a fresh learner.

    With an episode on every label, it feeds the detector itself. Otherwise the engine does.
    """

    def __init__(self, make_learner: Callable[[], Any], watch: Watch) -> None:
        super().__init__(make_learner)
        self._watch, self._n_answered = watch, 0
        self._taught: set[int] | None = None  # since a restart, where labels can be corrected

    def __elise_capabilities__(self, own: Capabilities) -> Capabilities:
        found = super().__elise_capabilities__(own)
        return replace(found, uses_examples=found.uses_examples or self._watch.on_alarm == "refit")

    def start(self, context: Context) -> None:
        super().start(context)
        self._watch.fed_by_learner = context.period is None

    def learn(self, batch: Batch) -> Any:
        if self._watch.fed_by_learner:
            self._watch.feed(batch)
        if len(self._watch.alarms) == self._n_answered:
            return self.teach(self._known(labels_of(batch)), self.whole_base(batch), batch)
        self._n_answered = len(self._watch.alarms)
        if self._watch.on_alarm == "reset":
            return self._reset(batch)
        return self._restart_from(labels_of(batch.base.examples()), batch)

    def _reset(self, batch: Batch) -> Any:
        """Start from the label that raised the alarm, and purge all that came before it."""
        is_recent = batch.due_at >= self._watch.alarms[-1].at
        recent = labels_of(batch).where(is_recent & ~batch.corrects)
        purged = self._restart_from(recent, batch)
        if not self.inner.uses_examples:
            return None
        older = np.setdiff1d(batch.base.examples().ids, recent.ids)
        return older if purged is None else np.union1d(older, np.fromiter(purged, np.int64))

    def _restart_from(self, labels: Labels, batch: Batch) -> Any:
        self.start_afresh()
        if self.context.corrections:
            self._taught = set(labels.ids.tolist())
        labels = labels._replace(corrects=np.zeros(labels.size, bool))
        return self.teach(labels, lambda: Shown(labels, 0), batch)

    def _known(self, labels: Labels) -> Labels:
        """Leave out the corrections of labels that the present learner never had."""
        if self._taught is None:
            return labels
        self._taught.update(labels.ids[~labels.corrects].tolist())
        return labels.where(np.array([id_ in self._taught for id_ in labels.ids.tolist()], bool))
