"""What the training set will be when a label bought now arrives (Pham et al. 2021).

*Forgetting* leaves out the labels that will have left the window by then. *Simulating* adds those
that have been bought and will have arrived, with classes guessed by the current classifier.
"""

import math
from typing import NamedTuple

import numpy as np

from elise.active.draws import Draws
from elise.active.latency import LatencyEstimate
from elise.base.running.labels import Labels, join
from elise.core.compiled import kernel
from elise.core.parts import Integers, Matrix, Part, Vector
from elise.learners.columns import Kept, LabelColumns, StretchColumns

NONE, BAGGING, FUZZY = range(3)
_NO_LIMIT = 2**62


class Memory(NamedTuple):
    """How long a learner keeps a label, and how often it learns."""

    window: float | None
    most: int | None
    period: float | None


class Outlook(Part):
    """The labels in flight, and their part in the utility of the current example."""

    window: float
    most: int
    period: float  # 0 for an episode on every label
    last_episode: float
    forget: bool
    simulate: int
    stated_latency: float  # NaN unless stated
    estimates_latency: bool
    estimate: LatencyEstimate
    draws: Draws

    stretch: StretchColumns
    labels: LabelColumns
    pending: Kept

    # Of the current example
    row: int
    now: float
    due_at: float
    life: float  # how long its label would be in the window
    longest_life: float  # so far
    horizon: float  # labels classified before this are forgotten
    room: int  # and so are all but this many
    coming: Integers  # slots of the pending labels that arrive first, and will still be kept
    n_coming: int
    n_simulated: int  # 0, or n_coming
    guesses: Matrix  # [coming, class]: probabilities, filled in by the model
    drawn: Integers  # their classes in the current bag
    bagging: bool
    counts: Vector  # of each class at the example, filled in by the model

    def __init__(
        self,
        shape: tuple[int, int],
        memory: Memory,
        forget: bool,
        simulate: int,
        latency: float | str,
        draws: Draws,
    ) -> None:
        """`shape` is the number of attributes and of classes.

        `latency` is a number, "told" or "estimated".
        """
        self.window = math.inf if memory.window is None else memory.window
        self.most, self.period = memory.most or _NO_LIMIT, memory.period or 0.0
        self.last_episode = math.nan
        self.forget, self.simulate, self.draws = forget, simulate, draws
        self.bagging = simulate == BAGGING
        self.stated_latency = math.nan if isinstance(latency, str) else latency
        self.estimates_latency = latency == "estimated"
        self.estimate = LatencyEstimate(self.window)
        self.stretch, self.labels, self.pending = StretchColumns(), LabelColumns(), Kept(shape[0])
        self.counts, self.coming = np.zeros(shape[1]), np.empty(0, dtype=np.int64)

    def reserve(self, n_examples: int) -> None:
        self.pending.reserve(n_examples)
        size = len(self.pending.ids)
        if len(self.coming) < size:
            self.coming, self.drawn = np.empty((2, size), dtype=np.int64)
            self.guesses = np.empty((size if self.simulate else 0, len(self.counts)))

    def with_simulated(self, labels: Labels) -> Labels:
        """Return the real labels followed by the simulated ones, a row for each class drawn."""
        if not self.n_simulated:
            return labels
        coming, guesses = self.coming[: self.n_simulated], self.guesses[: self.n_simulated]
        if self.bagging:
            simulated = self.pending.take(coming)._replace(classes=self.drawn[: len(coming)])
        else:
            rows, classes = guesses.nonzero()
            simulated = self.pending.take(coming[rows])
            simulated = simulated._replace(classes=classes, weights=guesses[rows, classes])
        return join([labels, simulated])

    @kernel
    def learn(self, now: float, first: int, last: int) -> None:
        labels = self.labels
        self.last_episode = now
        for i in labels.taken[first:last]:
            if self.pending.remove(labels.ids[i]) and self.estimates_latency:
                self.estimate.add(labels.due_at[i] - labels.classified_at[i])

    @kernel
    def open(self, row: int, path: int) -> None:
        """Look ahead from an example to the arrival of its label."""
        pending, now = self.pending, self.stretch.times[row]
        self.row, self.now = row, now
        self.estimate.n_lost += pending.slide(now - self.window, self.most)

        told = False
        if self.estimates_latency:
            if now >= self.estimate.next_update and self.window < math.inf:
                self.estimate.update(now, pending.classified_at[pending.start : pending.stop])
            self.due_at = now + self.estimate.mean
        elif math.isnan(self.stated_latency):
            self.due_at, told = self.stretch.due_at[row, path], True
        else:
            self.due_at = now + self.stated_latency

        learned_at = self._next_episode(self.due_at)
        self.life = max(self.window - (learned_at - now), 0.0)
        self.horizon = learned_at - self.window if self.forget else -math.inf
        self.n_coming = 0
        if self.simulate != NONE or (self.forget and self.most < _NO_LIMIT):
            self._list_coming(learned_at, told)
        self.n_simulated = self.n_coming if self.simulate != NONE else 0
        self.room = max(self.most - self.n_coming - 1, 0) if self.forget else self.most

    @kernel
    def share_of_longest_life(self) -> float:
        """Return the label's time in the window, as a share of the longest so far.

        As a share of the window, a high power of it could fall below the resolution of BIQF.
        """
        self.longest_life = max(self.longest_life, self.life)
        return self.life / self.longest_life if self.life else 0.0

    @kernel
    def draw_bag(self) -> None:
        """Give each coming label one class, drawn from its guess."""
        draws, guesses, drawn = self.draws, self.guesses, self.drawn
        for i in range(self.n_simulated):
            drawn[i] = draws.class_from(guesses[i])

    @kernel
    def buy(self) -> None:
        stretch, row = self.stretch, self.row
        self.pending.put(stretch.first_id + row, stretch.codes[row], -1, 1.0, self.now, self.due_at)

    @kernel
    def _list_coming(self, learned_at: float, told: bool) -> None:
        """Without true times, every label still out is expected before the current one."""
        pending, coming, now = self.pending, self.coming, self.now
        overdue = self._next_episode(now) - self.period  # a label due before this will never come
        n_coming = 0
        for slot in range(pending.first_kept(self.horizon, self.most), pending.stop):
            due_at = pending.due_at[slot]
            # The paper has one example at a time, so it never meets labels bought together.
            together = due_at == learned_at and pending.classified_at[slot] == now
            coming[n_coming] = slot
            n_coming += not told or overdue <= due_at < learned_at or together
        self.n_coming = n_coming

    @kernel
    def _next_episode(self, time: float) -> float:
        """Return the first periodic episode after a time, or else that very time."""
        if not self.period:
            return time
        if math.isnan(self.last_episode):
            self.last_episode = self.now
        n_periods = np.floor((time - self.last_episode) / self.period) + 1
        return self.last_episode + n_periods * self.period
