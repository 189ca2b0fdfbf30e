"""A run over time, in at most 100 equal intervals."""

from collections import defaultdict

import numpy as np

from elise.base.storing.spool import Columns
from elise.core.arrays import Floats, Ints, Mask
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.block_lives import BlockLives
from elise.metrics.over_time import even_width
from elise.streams.stream import UNKNOWN

MOST_POINTS = 100


class Curve:
    """True accuracy goes by classification time, and observed accuracy by the label's time.

    A label that replaces another takes back what that one counted.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        n_examples, length = len(plan.timetable), plan.last_at - plan.first_at
        self._n_points = min(MOST_POINTS, n_examples) if length else 1
        self._width = even_width(plan.first_at, plan.last_at, n_examples, self._n_points) or 1.0
        # A lambda would hold `self`, and that cycle would keep the plan until a collection.
        self._counts: dict[str, Ints] = defaultdict(np.zeros(self._n_points, np.int64).copy)

    def add(self, lives: BlockLives) -> None:
        block, counts = lives.block, self._counts
        classes = block.examples.classes
        bounds = self._points(block.times).searchsorted(np.arange(self._n_points + 1))
        sizes = bounds[1:] - bounds[:-1]
        points = sizes.nonzero()[0]
        starts = bounds[points]
        for name, mask in {
            "scored": lives.in_cohort & (classes >= 0),
            "correct": lives.in_cohort & (classes == block.predicted),
            "offered": block.selected,
            "spent": lives.bought,
            "sent": lives.sent,
        }.items():
            counts[name][points] += np.add.reduceat(mask, starts, dtype=np.int32)
        counts["examples"] += sizes
        self._add_arrivals(lives)

    def _add_arrivals(self, lives: BlockLives) -> None:
        counts, news = self._counts, lives.news
        arrivals = self._points(lives.first_arrived_at)
        same_times = news.usable_at is lives.first_arrived_at
        points = arrivals if same_times else self._points(news.usable_at)
        rows = news.rows if lives.interim else slice(None)  # else each example has one label
        scored, predicted = lives.scored[rows], lives.predicted[rows]
        every, seen, correct = self._count(points, scored, news.classes == predicted)
        counts["arrived"] += every if same_times else self._count(arrivals, False, False)[0]
        counts["observed"] += seen
        counts["observed_correct"] += correct
        if lives.interim:
            replaces = scored & (news.replaced != UNKNOWN)
            _, seen, correct = self._count(points, replaces, news.replaced == predicted)
            counts["observed"] -= seen
            counts["observed_correct"] -= correct

    def finish(self) -> Columns:
        plan, counts = self._plan, self._counts
        edges = plan.first_at + self._width * np.arange(self._n_points + 1)
        since, at = edges[:-1], np.minimum(edges[1:], plan.last_at)
        middles = ((since + at) / 2).tolist()
        plain = ("examples", "scored", "correct", "observed", "observed_correct")
        return {name: counts[name] for name in plain} | {
            "point": np.arange(self._n_points),
            "since": since,
            "at": at,
            "offered": counts["offered"].cumsum(),
            "spent": counts["spent"].cumsum(),
            "in_flight": (counts["sent"] - counts["arrived"]).cumsum(),
            "bayes_rate": [plan.stream.bayes_rate(middle) for middle in middles],
        }

    def _points(self, times: Floats) -> Ints:
        """Return the interval of each time. Times after the stream's end get one to spare."""
        places = times - self._plan.first_at
        places /= self._width
        points = np.minimum(places, self._n_points - 1, out=places).astype(np.intp)
        points[times > self._plan.last_at] += 1
        return points

    def _count(self, points: Ints, scored: Mask | bool, right: Mask | bool) -> tuple[Ints, ...]:
        """Return for each interval all its labels, the scored ones, and the right ones of those."""
        cells = 3 * points
        cells += np.add(scored, scored & right, dtype=np.int8)
        counts = np.bincount(cells, minlength=3 * self._n_points + 3)[:-3]
        n_right, n_scored = counts[2::3], counts[1::3] + counts[2::3]
        return counts[::3] + n_scored, n_scored, n_right
