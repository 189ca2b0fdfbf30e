"""Setting out a batch for the loop, when the learner or the strategy can change inside it."""

import numpy as np

from elise.base.running.labels import Labels, join
from elise.core.arrays import Floats, Ints, count_below, starts_of_runs
from elise.learners.classifier import Classifier
from elise.learners.protocol_steps import ProtocolSteps
from elise.learners.steps import Steps, Stretch
from elise.lifecycle.block import Block
from elise.lifecycle.bookkeeping import Bookkeeper, learned_at
from elise.lifecycle.decisions.rules import Rule, Terms
from elise.lifecycle.foresight import Foresight, paths_of
from elise.lifecycle.loop import Candidates, Predictions, TimeSteps, play_stretch
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.recorder import Recorder
from elise.lifecycle.reevaluation import ReevaluatedSteps
from elise.lifecycle.review import Reviewers
from elise.lifecycle.unforeseen import FunctionSteps, ReviewerSteps, blank_labels


class Stretches:
    """Plays the batches of a run through `elise.lifecycle.loop`."""

    def __init__(
        self, plan: Plan, classifier: Classifier, recorder: Recorder, reviewers: Reviewers | None
    ) -> None:
        self._plan, self._classifier, self._recorder = plan, classifier, recorder
        self._base, feedback = classifier.base, plan.feedback
        self._class_of_path, self._path_of_class = paths_of(plan)
        self._foresight: Foresight | None = None
        # With periodic episodes no label is learned in a stretch, so only a strategy needs to
        # know anything of the feedback: which examples the selection filters let through.
        self._reviewers = reviewers if plan.on_every_label and not plan.sends_ahead else None
        self._asks_functions = feedback.predictions is None and (
            plan.on_every_label or bool(plan.selector and feedback.selection)
        )
        self._certain = plan.sends_ahead or not (plan.on_every_label or plan.selector)

    def play(self, block: Block, rows: slice, rule: Rule | None) -> None:
        """Fill in the predictions and the queries of some rows, and learn what falls due."""
        plan, classifier = self._plan, self._classifier
        if self._foresight is None or self._foresight.block is not block:
            self._foresight = Foresight(plan, block, self._class_of_path)
        foresight = self._foresight
        labels, paths = self._labels(foresight, rows)
        stretch = self._stretch(foresight, rows, labels)
        candidates = self._candidates(stretch, paths)
        books = Bookkeeper(classifier, stretch, plan.records_examples)
        learner = self._learners_steps(stretch, books)
        if plan.n_bins:
            learner = ReevaluatedSteps(learner, classifier, stretch)
        selector = functions = reviewers = None
        if plan.selector is not None:
            selector = plan.selector.steps(stretch)
        if self._asks_functions:
            functions = FunctionSteps(plan.feedback, block, stretch, candidates.first_of_row)
        if self._reviewers is not None:
            reviewers = ReviewerSteps(
                self._reviewers, plan.feedback, block, stretch, foresight.block_on_path
            )

        terms = Terms() if rule is None else rule.terms(block.amounts(rows), len(stretch.times))
        tables = self._time_steps(stretch), candidates, self._predictions(stretch), terms
        parts = learner, selector, functions, reviewers
        n_learned = play_stretch(tables, parts, classifier.observes)

        self._base.catch_up = None
        if reviewers is not None:
            reviewers.close()
        books.close(n_learned, self._recorder)
        if plan.watch:
            plan.feed_detector(labels.take(stretch.taken[:n_learned]), self._base)

    def _labels(self, foresight: Foresight, rows: slice) -> tuple[Labels, Ints]:
        """Return every label that might be learned, and the path that each depends on."""
        plan, base, block = self._plan, self._base, foresight.block
        if not plan.on_every_label:
            return base.no_labels, np.zeros(0, np.int64)
        times, ids = block.times[rows], block.ids[rows]
        in_flight = base.take_due(times[-1])
        if self._certain:
            if base.window.span is not None:
                at = learned_at(in_flight.due_at, times)
                in_flight = in_flight.where(base.window.holds(in_flight.classified_at, at))
            return in_flight, np.zeros(0, np.int64)

        parts = [(in_flight, 0)]
        for path, labels in enumerate(foresight.labels):
            in_stretch = (labels.ids >= ids[0]) & (labels.ids <= ids[-1])
            parts.append((labels.where(in_stretch & (labels.due_at < times[-1])), path))
        own = np.arange(rows.start, rows.stop)
        if self._asks_functions:
            parts.append((blank_labels(plan.feedback, block, own), 0))
        if self._reviewers is not None:
            for cases in (*self._reviewers.within_reach(times[0], times[-1]), (block, own)):
                parts.append((blank_labels(plan.feedback, *cases), 0))
        labels = join([labels for labels, _ in parts])
        paths = np.concatenate([np.full(labels.size, path) for labels, path in parts])
        by_example = labels.ids.argsort(kind="stable")
        return base.completed(labels.take(by_example)), paths[by_example]

    def _candidates(self, stretch: Stretch, paths: Ints) -> Candidates:
        labels, first_of_row = stretch.labels, np.zeros(1, np.int64)
        if not self._certain:
            ids = stretch.first_id + np.arange(len(stretch.times) + 1)
            first_of_row = labels.ids.searchsorted(ids)
        return Candidates(labels.due_at, labels.classified_at, paths, first_of_row, stretch.taken)

    def _time_steps(self, stretch: Stretch) -> TimeSteps:
        times, due_at = np.asarray(stretch.times, float), stretch.labels.due_at
        first_row = starts_of_runs(times)
        foreseen = not (self._plan.on_every_label and (self._asks_functions or self._reviewers))
        merges = foreseen and not self._classifier.observes
        n_due: Ints = np.zeros(0, np.int64)
        if self._certain or merges:
            n_due = count_below(due_at if self._certain else np.sort(due_at), times[first_row])
        if merges:  # times with no label between them can be one step
            changes = starts_of_runs(n_due)
            first_row, n_due = first_row[changes], n_due[changes]
        step_times: Floats = times[first_row]
        window_start = self._base.window.start(step_times)
        first_row = np.append(first_row, len(times))
        return TimeSteps(step_times, first_row, window_start, self._certain, n_due)

    def _predictions(self, stretch: Stretch) -> Predictions:
        probabilities = stretch.probabilities
        return Predictions(
            classes=stretch.predicted,
            probabilities=np.empty((0, 0)) if probabilities is None else probabilities,
            path_of_class=self._path_of_class,
            cold=not self._classifier.is_warm(),
            guesses=self._plan.guesses,
        )

    def _stretch(self, foresight: Foresight, rows: slice, labels: Labels) -> Stretch:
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

    def _learners_steps(self, stretch: Stretch, books: Bookkeeper) -> Steps:
        """Return the learner's own steps, or else ones that call its ordinary methods."""
        own_steps = self._classifier.capabilities.steps
        if own_steps is not None and (own := own_steps(stretch)) is not None:
            return own
        steps = ProtocolSteps(self._classifier, stretch, self._certain)
        books.purged = steps.purged
        if self._classifier.capabilities.takes_notes:
            books.notes = steps.notes
        self._base.catch_up = lambda: books.catch_up(steps.n_learned, steps.now)
        return steps
