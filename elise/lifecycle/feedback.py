"""What becomes of a classified example: filtering, the oracle and administration."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from elise.base.running.labels import Labels, due_at, join, news_among
from elise.core.arrays import Floats, Ints, Mask
from elise.core.errors import EliseError
from elise.core.time import later
from elise.lifecycle.block import Block
from elise.lifecycle.delays import DelayRule
from elise.lifecycle.filters import FilterRule
from elise.streams.stream import Revised


class Assumption(NamedTuple):
    """The class that is assumed for an example whose label has not come after a wait."""

    wait: float
    assumed: int


class Mistakes(NamedTuple):
    """The oracle's mistakes. It errs where `correct` does not keep an example."""

    correct: FilterRule
    to: int | None  # None picks any other class


@dataclass(frozen=True)
class Feedback:
    """The way back from a classification to the example base."""

    n_classes: int
    verification: DelayRule | None  # None takes a log's own label times
    administration: DelayRule | None = None
    offered: float | str = 1.0  # a share of the examples, or the name of a column of flags
    selection: tuple[FilterRule, ...] = ()
    trackability: tuple[FilterRule, ...] = ()
    noise: tuple[Mistakes, ...] = ()
    provisional: Assumption | None = None
    mature_after: float | None = None
    weighted: bool = False  # learners get the inverse of each example's chance as its weight

    @cached_property
    def predictions(self) -> frozenset[int] | None:
        """The predicted classes that change an example's future. None if that is not known."""
        rules = [self.verification, self.administration, *self.selection, *self.trackability]
        rules += [noise.correct for noise in self.noise]
        named = [rule.predictions for rule in rules if rule is not None]
        return None if None in named else frozenset().union(*filter(None, named))

    def offer(self, block: Block) -> None:
        """Mark the examples whose label could be bought at all."""
        if isinstance(self.offered, str):
            block.offered = block.examples.columns[self.offered] > 0
        elif self.offered < 1:
            block.offered = block.uniforms("offered") < self.offered
        block.selected = block.offered.copy()

    def select(self, block: Block, rows: slice) -> None:
        for selection in self.selection:
            block.selected[rows] &= selection.keeps(block, rows)

    def filter(self, block: Block, rows: slice) -> None:
        """Apply every filter. A strategy has already had its say, in `block.queried`."""
        if not self.selection and not self.trackability:
            return
        self.select(block, rows)
        for trackability in self.trackability:
            block.tracked[rows] &= trackability.keeps(block, rows)
        if block.chance is None:
            block.chance = np.ones(block.size)
        for rule in self.selection + self.trackability:
            block.chance[rows] *= block.values(rule, rows)

    def verify(self, block: Block, rows: slice) -> None:
        """Let the oracle say when, and as what, each example is verified."""
        verifiable = _labelled(block, rows) & (block.examples.classes[rows] >= 0)
        np.copyto(block.verified_at[rows], self._verified_at(block, rows), where=verifiable)
        if self.noise and block.oracle_classes is block.examples.classes:
            block.oracle_classes = block.examples.classes.copy()
        for noise in reversed(self.noise):  # so that the first mistake stands
            classes = block.examples.classes[rows]
            step = 1 + block.uniforms("wrong class")[rows] * (self.n_classes - 1)
            wrong = (classes + step.astype(int)) % self.n_classes if noise.to is None else noise.to
            errs = ~noise.correct.keeps(block, rows) & (classes >= 0)
            np.copyto(block.oracle_classes[rows], wrong, where=errs, casting="unsafe")

    def administer(self, block: Block, rows: slice | Ints) -> Labels:
        """Return every delivery that these examples will make to the base."""
        block.arrived_at[rows] = arrived_at = self._administered(
            block, rows, block.verified_at[rows]
        )
        verified = self.labels(block, rows, block.oracle_classes[rows], arrived_at)
        verified = verified.where(arrived_at < np.inf)
        earlier = []
        if block.examples.revised is not None and self.verification is None:
            earlier.append(self._revised(block, rows, block.examples.revised))
        if self.provisional is not None:
            earlier.append(self._assumed(block, rows, self.provisional, [*earlier, verified]))
        return news_among(join([*earlier, verified])) if earlier else verified

    def _revised(self, block: Block, rows: slice | Ints, revised: Revised) -> Labels:
        """Return the log's labels that come before the verified one, and that it replaces."""
        if block.revised_at is None:
            block.revised_at = np.full(len(revised.rows), np.inf)
        wanted = np.zeros(block.size, bool)
        wanted[rows] = _labelled(block, rows)
        chosen = wanted[revised.rows].nonzero()[0]
        own = revised.rows[chosen]
        arrived_at = self._administered(block, own, revised.times[chosen])
        in_time = arrived_at < block.arrived_at[own]  # a reviewer may have been quicker
        block.revised_at[chosen] = np.where(in_time, arrived_at, np.inf)
        return self.labels(block, own, revised.classes[chosen], arrived_at).where(in_time)

    def _assumed(
        self, block: Block, rows: slice | Ints, provisional: Assumption, others: list[Labels]
    ) -> Labels:
        """Return the provisional labels of the examples for which no other comes in time."""
        if block.provisional_at is None:
            block.provisional_at = np.full(block.size, np.inf)
        assumed_at = later(block.times[rows], provisional.wait)
        block.provisional_at[rows] = np.where(_labelled(block, rows), assumed_at, np.inf)
        for labels in others:
            own = labels.ids - block.ids[0]
            block.provisional_at[own[labels.arrived_at <= block.provisional_at[own]]] = np.inf
        classes = np.full(len(assumed_at), provisional.assumed)
        assumed = block.provisional_at[rows] < np.inf
        return self.labels(block, rows, classes, assumed_at).where(assumed)

    def foreseen_due_at(self, block: Block) -> Floats:
        """Return when each label would be due if it were bought and could be tracked."""
        rows = slice(0, block.size)
        arrived_at = self._administered(block, rows, self._verified_at(block, rows))
        return self.due_at(block.times, arrived_at)

    def due_at(self, classified_at: Floats, arrived_at: Floats) -> Floats:
        return due_at(classified_at, arrived_at, self.mature_after)

    def labels(self, block: Block, rows: slice | Ints, classes: Ints, arrived_at: Floats) -> Labels:
        times = block.times[rows]
        weights = np.ones(len(times))
        if self.weighted and block.chance is not None:
            np.divide(1, block.chance[rows], out=weights, where=block.chance[rows] > 0)
        return Labels(
            block.ids[rows],
            block.examples.codes[rows],
            classes.astype(np.int64, copy=False),
            weights,
            times,
            arrived_at,
            self.due_at(times, arrived_at),
            np.zeros(len(times), bool),
        )

    def _verified_at(self, block: Block, rows: slice) -> Floats:
        times, label_times = block.times[rows], block.examples.label_times
        if self.verification is not None:
            return later(times, block.values(self.verification, rows))
        assert label_times is not None
        if (early := label_times[rows] < times).any():
            raise EliseError(
                f"Example {block.ids[rows][early][0]} has the label time "
                f"{label_times[rows][early][0]:g}, before it arrives at {times[early][0]:g}. "
                "Name the column of event times as stream.time."
            )
        return label_times[rows]

    def _administered(self, block: Block, rows: slice | Ints, verified_at: Floats) -> Floats:
        if self.administration is None:
            return verified_at
        return later(verified_at, block.values(self.administration, rows))


def _labelled(block: Block, rows: slice | Ints) -> Mask:
    return block.selected[rows] & block.queried[rows] & block.tracked[rows]
