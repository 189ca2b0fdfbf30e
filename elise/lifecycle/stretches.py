"""Classifying a batch inside which the learner or the strategy can change.

Labels can fall due within such a batch, before the later stages have seen it. So their times
are foreseen: the same stages run on a copy of the block, once for each predicted class that
makes a difference. Where that cannot be done, the engine keeps batches to one time step.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from elise.base.running.labels import Labels, due_order, join
from elise.core.arrays import Floats, Mask, starts_of_runs
from elise.learners.classifier import Classifier
from elise.learners.protocol_steps import ProtocolSteps, WatchedSteps
from elise.learners.steps import COLD, Steps, Stretch
from elise.lifecycle.block import Block
from elise.lifecycle.bookkeeping import Bookkeeper
from elise.lifecycle.loop import Calendar, play_stretch
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.recorder import Recorder


class _Foresight(NamedTuple):
    """What each path would mean for the examples of one block."""

    block: Block
    eligible: Mask
    due_at: Floats | None
    labels: list[Labels]


class Stretches:
    """Plays the batches of a run. Predicted classes that no rule tells apart share a *path*."""

    def __init__(self, plan: Plan, classifier: Classifier, recorder: Recorder) -> None:
        self._plan, self._classifier, self._recorder = plan, classifier, recorder
        self._base = classifier.base
        named = plan.feedback.predictions
        predictions = [*range(len(classifier.codes)), COLD]
        told_apart = [code if code in (named or ()) else COLD for code in predictions]
        self._class_of_path, self._path_of_class = np.unique(told_apart, return_inverse=True)
        self._foresight: _Foresight | None = None

    def play(self, block: Block, rows: slice) -> None:
        """Fill in the predictions and the queries of some rows, and learn what falls due."""
        plan, classifier = self._plan, self._classifier
        foresight = self._foresee(block)
        labels, learned_at, calendar = self._calendar(foresight, rows)
        stretch = self._stretch(foresight, rows, labels)
        books = Bookkeeper(classifier, stretch, learned_at, plan.records_examples)
        steps = self._learners_steps(stretch, books, calendar.certain)
        selector = None if plan.selector is None else plan.selector.steps(stretch)
        asks_function = selector is not None and plan.feedback.predictions is None
        if classifier.threshold or (asks_function and plan.feedback.selection):
            cold = not classifier.is_warm()
            steps = WatchedSteps(steps, cold, partial(self._classified, block, rows.start, stretch))

        n_learned = play_stretch(
            stretch, calendar, steps, selector, classifier.observes, not classifier.answers()
        )[-1]

        self._base.catch_up = None
        books.close(int(n_learned), self._recorder)

    def _stretch(self, foresight: _Foresight, rows: slice, labels: Labels) -> Stretch:
        block = foresight.block
        times = block.times[rows]
        return Stretch(
            first_id=int(block.ids[rows.start]),
            times=times,
            codes=block.examples.codes[rows],
            offered=block.offered[rows],
            path_of_class=self._path_of_class,
            eligible=foresight.eligible[rows],
            due_at=None if foresight.due_at is None else foresight.due_at[rows],
            labels=labels,
            taken=np.arange(labels.size),
            predicted=block.predicted[rows],
            probabilities=None if block.probabilities is None else block.probabilities[rows],
            utilities=np.empty(len(times)) if block.utilities is None else block.utilities[rows],
            queried=block.queried[rows],
        )

    def _learners_steps(self, stretch: Stretch, books: Bookkeeper, certain: bool) -> Steps:
        """Return the learner's own steps, or else ones that call its ordinary methods."""
        learner = self._classifier.learner
        if hasattr(learner, "steps"):
            return learner.steps(stretch)
        steps = ProtocolSteps(self._classifier, stretch, certain)
        books.purged = steps.purged
        self._base.catch_up = lambda: books.catch_up(steps.n_learned, steps.now)
        return steps

    def _classified(
        self, block: Block, offset: int, stretch: Stretch, rows: slice, cold: bool
    ) -> None:
        """Do what has to come between a classification and the strategy's decision."""
        classifier, predicted = self._classifier, stretch.predicted[rows]
        if cold:
            if not classifier.guesses:
                predicted[:] = COLD
        elif classifier.threshold and stretch.probabilities is not None and predicted[0] != COLD:
            predicted[:] = classifier.threshold(predicted, stretch.probabilities[rows])
        in_block = slice(offset + rows.start, offset + rows.stop)
        self._plan.feedback.select(block, in_block)
        stretch.eligible[rows] = block.selected[in_block, None]

    def _foresee(self, block: Block) -> _Foresight:
        if self._foresight is not None and self._foresight.block is block:
            return self._foresight
        plan, feedback, rows = self._plan, self._plan.feedback, slice(0, block.size)
        eligible, due_at, labels = [], [], []
        for predicted in self._class_of_path:
            supposed = block.supposing(predicted)
            if feedback.predictions is not None:
                feedback.filter(supposed, rows)
            eligible.append(supposed.selected)
            if plan.tells_latency:
                due_at.append(feedback.foreseen_due_at(supposed))
            if plan.on_every_label and plan.foreseeable:
                feedback.verify(supposed, rows)
                labels.append(feedback.administer(supposed, rows))
        told = np.column_stack(due_at) if due_at else None
        self._foresight = _Foresight(block, np.column_stack(eligible), told, labels)
        return self._foresight

    def _calendar(self, foresight: _Foresight, rows: slice) -> tuple[Labels, Floats, Calendar]:
        """Return the labels that might be learned, when each would be, and the time steps."""
        plan, base = self._plan, self._base
        times, ids = foresight.block.times[rows], foresight.block.ids[rows]
        parts = [base.take_due(times[-1]) if plan.on_every_label else base.no_labels]
        for labels in foresight.labels:
            own = (labels.ids >= ids[0]) & (labels.ids <= ids[-1])
            parts.append(labels.where(own & (labels.due_at < times[-1])))
        labels = join(parts)
        paths = np.repeat(np.arange(-1, len(parts) - 1).clip(0), [part.size for part in parts])

        order = due_order(labels.due_at, labels.ids)
        learned_at = times[times.searchsorted(labels.due_at[order], side="right")]
        if base.window.span is not None:
            young = base.window.holds(labels.classified_at[order], learned_at)
            order, learned_at = order[young], learned_at[young]
        labels = labels.take(order)

        starts = starts_of_runs(times)
        n_due = labels.due_at.searchsorted(times[starts])
        if not self._classifier.observes:  # steps with no label between them can be one step
            changes = starts_of_runs(n_due)
            starts, n_due = starts[changes], n_due[changes]
        calendar = Calendar(
            bounds=np.append(starts, len(times)),
            times=times[starts],
            n_due=n_due,
            label_rows=np.where(labels.ids >= ids[0], labels.ids - ids[0], len(times)),
            label_paths=paths[order],
            certain=plan.selector is None and len(parts) <= 2,
        )
        return labels, learned_at, calendar
