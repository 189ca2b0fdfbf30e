"""Learner episodes: take the labels that are due, learn from them, and test the classifier."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from elise.base.running.labels import Labels, join
from elise.core import limits
from elise.learners.classifier import Classifier
from elise.lifecycle.clock import Clock, Process, Turn
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.recorder import Recorder
from elise.lifecycle.schedules import Once


class EpisodeProcess:
    """The process that runs periodic episodes, and the tested ones among those on every label.

    At a check between two episodes, it shows the new labels to a detector and holds them.
    """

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
        self._once = plan.schedule if isinstance(plan.schedule, Once) else None
        self._held: list[Labels] = []  # taken at a check, and waiting for an episode
        self.next_at = plan.first_at
        self._episode_at = self._once.at if self._once else plan.first_at

    def process(self) -> Process:
        while self.next_at <= self._plan.until and self.next_at < np.inf:
            now = self.next_at
            yield self._clock.at(now, Turn.EPISODE)
            next_finding = self._settle_reviews(now)
            if now > self._last_at and next_finding == np.inf and not self._goes_on(now):
                break
            labels = self._base.take_due(now)
            if labels.size:
                self._held.append(labels)
            refits = now <= self._last_at and self._plan.feed_detector(labels, self._base)
            if now == self._episode_at or refits:
                self._run(now, self._take_held(now))
            elif self._once:  # with no more episodes to test, every check is a test
                self._run(now, self._base.no_labels)
            self._episode_at = self._following(now, next_finding)
            if self._episode_at == np.inf and not self._plan.watch:
                self._held = []  # nothing will ever ask for them
            self.next_at = min(self._episode_at, self._next_check(now))
        self.next_at = np.inf

    def _take_held(self, now: float) -> Labels:
        labels, self._held = join(self._held or [self._base.no_labels]), []
        if self._base.window.span is None:
            return labels
        return labels.where(self._base.window.holds(labels.classified_at, now))

    def _run(self, now: float, labels: Labels) -> None:
        plan, base = self._plan, self._base
        tested = plan.test_size > 0
        purged, notes = 0, None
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
        if tested or labels.size:
            notes = self._classifier.notes()
        if tested or notes or (labels.size and (plan.records_examples or not plan.on_every_label)):
            retained = base.retained.size(now)
            self._recorder.episode(now, labels.size, retained, purged, accuracy, bayes_rate, notes)

    def _next_check(self, now: float) -> float:
        if self._plan.checks is None or now >= self._last_at:
            return np.inf
        return min(self._plan.checks.after(now), self._last_at)

    def _following(self, now: float, next_finding: float) -> float:
        plan, tick = self._plan, self._schedule.after(now)
        if plan.on_every_label:  # a test joins the episode at the next classification time
            row = bisect_left(plan.timetable, tick)
            tested = plan.test_size and row < len(plan.timetable)
            return float(plan.timetable[row]) if tested else np.inf
        # A label that is not yet in flight cannot be due before the next event.
        next_event = min(self._clock.peek(), next_finding)
        if plan.test_size or self._held or self._once or next_event < tick:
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
        return in_flight.size > 0 or bool(self._held)
