"""Everything that the engine needs for one run, checked and built."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from elise.active.protocol import Selector
from elise.base.running.batch import Batch, Decoded
from elise.base.running.labels import Labels
from elise.base.running.live import LiveBase
from elise.core.arrays import Floats
from elise.core.seeds import Seeds
from elise.learners.capabilities import Capabilities
from elise.learners.detection.watch import Watch
from elise.learners.protocol import Context
from elise.lifecycle.decisions.rules import Rule
from elise.lifecycle.feedback import Feedback
from elise.lifecycle.review import ReviewPolicy
from elise.lifecycle.schedules import Schedule
from elise.lifecycle.timetable import Timetable, length_of
from elise.metrics.scoring import Scoring
from elise.streams.stream import Stream


@dataclass(frozen=True)
class Plan:
    """A plan is played once, since its learner and its selector change as it goes."""

    seeds: Seeds
    stream: Stream
    timetable: Timetable  # up to `until`
    feedback: Feedback
    learner: Any  # started
    capabilities: Capabilities  # of the learner
    context: Context
    scoring: Scoring
    schedule: Schedule  # of episodes or, with an episode on every label, of tests
    on_every_label: bool
    test_size: int  # 0: episodes are not tested
    rule: Rule | None = None  # None leaves each decision to the learner
    checks: Schedule | None = None  # between periodic episodes: for a detector, or for tests
    watch: Watch | None = None  # a drift detector
    n_bins: int = 0  # of waiting time, in which examples are classified again
    selector: Selector | None = None
    tells_latency: bool = False  # the selector may know when a label will come
    review: ReviewPolicy | None = None
    processes: tuple[Callable[..., Any], ...] = ()  # a user's own SimPy processes
    until: float = np.inf
    records_examples: bool = True
    guesses: bool = False  # a learner that has learned nothing guesses, as in Pham et al. (2021)
    block_size: int = 32_768

    @property
    def period(self) -> float:
        return self.schedule.gap

    @property
    def first_at(self) -> float:
        return float(self.timetable[0])

    @property
    def last_at(self) -> float:
        return float(self.timetable[len(self.timetable) - 1])

    @cached_property
    def row_times(self) -> Floats:
        """The time of every row. Initial ones with no time of their own have time 0."""
        stream = self.stream
        if stream.times is not None:
            return np.asarray(stream.times[: stream.n_initial + len(self.timetable)], float)
        return np.concatenate([np.zeros(stream.n_initial), self.timetable[:]])

    @property
    def reads_labels(self) -> bool:
        """Whether any label can change a prediction."""
        return not self.capabilities.fixed or self.reads_labels_as_they_come

    @property
    def reads_labels_as_they_come(self) -> bool:
        """Whether a history or a threshold takes labels, which waits for no episode."""
        tuning = self.rule.tuning if self.rule else None
        return bool(self.stream.history) or (tuning is not None and tuning.reads_labels)

    @cached_property
    def sends_ahead(self) -> bool:
        """Whether no classification can change a label, so that all can be sent off beforehand."""
        named = [self.feedback.predictions]
        if self.review is not None:
            if self.review.score is not None:
                return False
            named += [self.review.when.predictions, self.review.service.predictions]
        return self.selector is None and all(classes == frozenset() for classes in named)

    def feed_detector(self, labels: Labels, base: LiveBase) -> bool:
        """Show a detector the labels that have come, and tell whether it asks for a refit."""
        if self.watch is None or self.watch.fed_by_learner:
            return False
        labels = labels.where(base.window.holds(labels.classified_at, labels.due_at))
        decoded = Decoded(labels, base.schema, "codes", base.view, base.predictions)
        alarmed = self.watch.feed(Batch(decoded, slice(None), base.now))
        return alarmed and self.watch.on_alarm == "refit"

    @property
    def knows_chance(self) -> bool:
        """Whether the filters alone decide which examples are labelled."""
        reviewed = self.review is not None and (self.review.only_path or self.review.untrackable)
        return self.selector is None and not reviewed

    @property
    def mean_retained(self) -> float:
        """Roughly how many labels the base holds, on average over the run."""
        context, window = self.context, self.context.window
        n_labels = len(self.timetable) * context.budget
        if window is None:
            n_retained = context.n_initial + n_labels / 2
        else:
            n_retained = n_labels * min(0.5, window / (length_of(self.timetable) or 1))
        return min(n_retained, context.window_examples or np.inf)

    @property
    def refitted_examples(self) -> float:
        """Roughly how many examples a learner would read, if it read the base in every episode."""
        n_episodes = len(self.timetable) * self.context.budget
        if not self.on_every_label:
            n_episodes = min(n_episodes, length_of(self.timetable) / self.period)
        return n_episodes * self.mean_retained
