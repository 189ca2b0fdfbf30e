"""Learner episodes: take the labels that are due, learn from them, and test the classifier."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from elise.core import limits
from elise.learners.classifier import Classifier
from elise.lifecycle.clock import Clock, Process, Turn
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.recorder import Recorder


class EpisodeProcess:
    """The process that runs periodic episodes, and the tested ones among those on every label."""

    def __init__(
        self,
        plan: Plan,
        clock: Clock,
        classifier: Classifier,
        recorder: Recorder,
        settle_reviews: Callable[[float], float],
    ) -> None:
        self._plan, self._clock = plan, clock
        self._classifier, self._base, self._recorder = classifier, classifier.base, recorder
        self._settle_reviews = settle_reviews  # returns when the next finding may come
        self._schedule = plan.schedule
        self._last_at = plan.last_at
        self.next_at = plan.first_at

    def process(self) -> Process:
        while self.next_at <= self._plan.until and self.next_at < np.inf:
            now = self.next_at
            yield self._clock.at(now, Turn.EPISODE)
            next_finding = self._settle_reviews(now)
            if now > self._last_at and next_finding == np.inf and not self._goes_on(now):
                break
            self._run(now)
            self.next_at = self._following(now, next_finding)
        self.next_at = np.inf

    def _run(self, now: float) -> None:
        plan, base = self._plan, self._base
        tested = plan.test_size > 0
        labels = base.take_due(now)
        if base.window.span is not None:
            labels = labels.where(base.window.holds(labels.classified_at, now))
        purged = 0
        if labels.size:
            if plan.selector is not None:
                plan.selector.learn(labels, now)
            purged = self._classifier.learn(labels, now)
        accuracy = bayes_rate = None
        if tested:
            if self._classifier.answers():
                tests = plan.stream.held_out(now, plan.test_size)
                accuracy = sum(share * self._classifier.test(test) for share, test in tests)
            bayes_rate = plan.stream.bayes_rate(now)
        periodic = not plan.on_every_label
        if tested or (labels.size and (periodic or plan.records_examples)):
            retained = base.retained.size(now)
            notes = self._classifier.notes() if tested or periodic else None
            self._recorder.episode(now, labels.size, retained, purged, accuracy, bayes_rate, notes)

    def _following(self, now: float, next_finding: float) -> float:
        plan, tick = self._plan, self._schedule.after(now)
        if plan.on_every_label:  # a test joins the episode at the next classification time
            row = bisect_left(plan.timetable, tick)
            tested = plan.test_size and row < len(plan.timetable)
            return float(plan.timetable[row]) if tested else np.inf
        # A label that is not yet in flight cannot be due before the next event.
        next_event = min(self._clock.peek(), next_finding)
        if plan.test_size or next_event < tick:
            return tick
        soonest = min(self._base.in_flight.earliest(), next_event)
        return max(tick, self._schedule.after(soonest)) if soonest < np.inf else np.inf

    def _goes_on(self, now: float) -> bool:
        """Tell whether there is another episode after the end of the stream."""
        plan, in_flight = self._plan, self._base.in_flight
        if plan.test_size and plan.until < np.inf:
            return True
        if plan.test_size and in_flight.size and now - plan.period <= self._last_at:
            limits.refuse_above(
                limits.PERIODIC_EPISODES,
                (in_flight.latest() - now) / plan.period,
                "The tested episodes until the last label arrives",
                "Set `until`, or make episodes.every longer.",
            )
        return in_flight.size > 0
