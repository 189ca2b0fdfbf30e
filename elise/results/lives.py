"""The lives of a run's examples, and what was known of them at any time."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from elise.base.running.labels import due_at
from elise.core.arrays import Floats, Ints, Mask
from elise.learners.steps import COLD
from elise.metrics.scoring import Scoring
from elise.streams.stream import UNKNOWN

_LAST_MOMENT = float(np.finfo(float).max)  # so that a label that never comes is never known


class Deliveries(NamedTuple):
    """Labels that reach the base. An example may have any number, in the order of their times."""

    rows: Ints
    arrived_at: Floats
    classes: Ints


class News(NamedTuple):
    """The deliveries that tell something new, by row and then by time. `inf` is never."""

    rows: Ints
    arrived_at: Floats
    usable_at: Floats
    classes: Ints
    replaced: Ints  # the class that was known before, or UNKNOWN


class Lives:
    """Consecutive examples of one run, in columns. A subclass reads a block, or a stored run."""

    classified_at: Floats
    predicted: Ints  # COLD where the learner gave no answer, and for initial examples
    probabilities: Floats | None
    true_classes: Ints
    chance: Floats | None  # of being labelled; None where every example has the same
    amounts: dict[str, Floats]  # the columns that hold costs
    arrived_at: Floats  # of the verified label, which is the last; inf if it never comes
    oracle_classes: Ints  # what that label says
    interim: list[Deliveries]  # the labels before it: assumed ones, then ones that were revised
    scoring: Scoring
    true_until: float
    mature_after: float | None

    @cached_property
    def answered(self) -> Mask:
        return self.predicted != COLD

    @cached_property
    def scored(self) -> Mask:
        """The predictions that count, in any reading."""
        return self.answered & (self.classified_at >= self.scoring.score_from)

    @cached_property
    def in_cohort(self) -> Mask:
        """Those of them that are old enough for the true reading."""
        return self.scored & (self.classified_at <= self.true_until)

    @cached_property
    def first_arrived_at(self) -> Floats:
        first = self.arrived_at.copy() if self.interim else self.arrived_at
        for deliveries in self.interim:
            np.minimum.at(first, deliveries.rows, deliveries.arrived_at)
        return first

    def usable_at(self, rows: Ints | slice, arrived_at: Floats) -> Floats:
        """Return when some labels may be used: as they come, or once they are mature."""
        return due_at(self.classified_at[rows], arrived_at, self.mature_after)

    def known_at(self, at: float) -> Ints:
        """Return each example's class as the owner knows it at a time, or else UNKNOWN."""
        news = self.news
        known = news.usable_at <= min(at, _LAST_MOMENT)
        if not self.interim:
            return np.where(known, news.classes, UNKNOWN)
        classes = np.full(len(self.classified_at), UNKNOWN)
        classes[news.rows[known]] = news.classes[known]  # of an example's labels, the last stays
        return classes

    @cached_property
    def news(self) -> News:
        rows = np.arange(len(self.classified_at))
        if not self.interim:
            usable_at = self.usable_at(slice(None), self.arrived_at)
            nothing = np.broadcast_to(UNKNOWN, len(rows))
            return News(rows, self.arrived_at, usable_at, self.oracle_classes, nothing)

        parts = [*self.interim, Deliveries(rows, self.arrived_at, self.oracle_classes)]
        rows, arrived_at, classes = map(np.concatenate, zip(*parts, strict=True))
        came = (arrived_at < np.inf).nonzero()[0]
        order = came[rows[came].argsort(kind="stable")]
        rows, arrived_at, classes = rows[order], arrived_at[order], classes[order]
        replaced = np.full(len(rows), UNKNOWN)
        replaced[1:] = np.where(rows[1:] == rows[:-1], classes[:-1], UNKNOWN)
        every = News(rows, arrived_at, self.usable_at(rows, arrived_at), classes, replaced)
        tells = classes != replaced
        return News._make([column[tells] for column in every])

    def costs(self, rows: Ints | slice, classes: Ints) -> Floats | None:
        """Return what the predictions of some rows cost, if those rows have these classes."""
        amounts = {name: values[rows] for name, values in self.amounts.items()}
        return self.scoring.costs(classes, self.predicted[rows], amounts)
