"""What a run on a file records so that it can be compared with others, stretch by stretch."""

import hashlib
import json
from typing import Protocol, runtime_checkable

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.learners.capabilities import capabilities_of
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.block_lives import BlockLives
from elise.metrics.ranking import MOST_BLOCKS
from elise.streams.static_drift import InducedDrift
from elise.streams.stream import Stream

_LAGS_WANTED = 8  # in the scored rows, which uneven short blocks can turn into five long ones
_WAITS_SAMPLED = 2_000


@runtime_checkable
class _ReadFromTable(Protocol):
    """A stream that holds all its rows. To import its class would be to import pandas."""

    classes: Ints
    drift: InducedDrift | None


def data_digest(stream: Stream) -> str | None:
    """Return "columns:rows", two digests of a stream that was read. A generator has none.

    The first covers the names of the attributes and classes. The second covers the rows' classes
    and times, which is what a run is scored on, whichever attributes its learner saw.
    """
    if not isinstance(stream, _ReadFromTable):
        return None
    classes = stream.schema.classes
    names = [sorted(attribute.name for attribute in stream.schema.attributes), classes]
    columns = hashlib.sha256(json.dumps(names).encode())
    rows = hashlib.sha256(stream.classes.astype(np.min_scalar_type(-len(classes))).data)
    if stream.times is not None:
        rows.update(np.ascontiguousarray(stream.times).data)
    return f"{columns.hexdigest()[:12]}:{rows.hexdigest()[:12]}"


def has_fixed_rows(plan: Plan) -> bool:
    """Return whether every repeat has the same rows in the same order."""
    stream = plan.stream
    return isinstance(stream, _ReadFromTable) and stream.drift is None and not plan.guesses


class TimeBlocks:
    """Short blocks of consecutive rows. The stream alone cuts them, so all its runs share them."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._starts = _starts(plan.stream)
        self.count = len(self._starts)
        self._n_scored = {"true": np.zeros(self.count, int), "observed": np.zeros(self.count, int)}
        self._first_at, self._last_at = np.inf, -np.inf  # of the scored rows
        self._stride = max(1, plan.stream.n_rows // _WAITS_SAMPLED)
        self._waits: list[Floats] = [np.empty(0)]

    def add(self, lives: BlockLives) -> Ints:
        """Note some rows, and return the block of each."""
        block = lives.block
        edges = np.append(self._starts - block.start, block.size).clip(0, block.size)
        for reading, counted in (("true", lives.in_cohort), ("observed", lives.scored)):
            self._n_scored[reading] += np.diff(counted.nonzero()[0].searchsorted(edges))
        if len(times := block.times[lives.scored]):
            self._first_at, self._last_at = min(self._first_at, times[0]), times[-1]

        sampled = slice(-block.start % self._stride, None, self._stride)
        usable_at = lives.usable_at(sampled, lives.first_arrived_at[sampled])
        self._waits.append((usable_at - block.times[sampled])[np.isfinite(usable_at)])
        return np.arange(self.count).repeat(np.diff(edges))

    def as_json(self) -> str | None:
        """Return the blocks' edges in time, their scored rows in each reading, and the lag."""
        if self._first_at > self._last_at:
            return None
        timetable = self._plan.timetable
        rows = (self._starts - self._plan.stream.n_initial).clip(0, len(timetable) - 1)
        edges = np.append(timetable[rows], self._last_at).clip(self._first_at, self._last_at)
        scored = {reading: counts.tolist() for reading, counts in self._n_scored.items()}
        described = {"edges": edges.tolist(), "scored": scored, "lag": self._lag()}
        return json.dumps(described, separators=(",", ":"))

    def _lag(self) -> float:
        """Return how long the learner takes to answer a change: a period and the median wait.

        Rows that are closer than a period share the luck of one fit. The wait ties them far less,
        so it counts only as far as it leaves blocks enough for an interval.
        """
        plan = self._plan
        if capabilities_of(plan.learner).fixed:
            return 0.0
        waits = np.sort(np.concatenate(self._waits))
        wait = float(waits[len(waits) // 2]) if len(waits) else 0.0
        room = (min(self._last_at, plan.stream.true_until) - self._first_at) / _LAGS_WANTED
        if plan.on_every_label:
            return max(0.0, min(wait, room))
        refitted = plan.schedule.after(self._first_at) <= self._last_at
        return max(plan.period, min(plan.period + wait, room)) if refitted else 0.0


def sums_as_json(sums: Floats) -> str:
    """Ten digits keep counts exact, and hide the order in which floats were added.

    >>> sums_as_json(np.array([[0.1 + 0.2, 1], [2, 3]]))
    '[[0.3,1],[2,3]]'
    """
    row = f"[{','.join(['%.10g'] * sums.shape[1])}]"
    return f"[{','.join([row] * len(sums))}]" % tuple(sums.ravel().tolist())


def _starts(stream: Stream) -> Ints:
    """Return the first row of each block. Blocks have equal rows, but no time is split."""
    starts = np.arange(MOST_BLOCKS) * stream.n_rows // MOST_BLOCKS
    if stream.times is not None:
        starts = stream.times.searchsorted(stream.times[starts])
    return np.unique(starts)
