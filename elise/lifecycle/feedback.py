"""What becomes of a classified example: filtering, the oracle and administration.

A stage that takes `Rows` serves a batch and a single row alike, and can be repeated.

Noise without `to` picks evenly among the other classes. A correction of a provisional label does
not bring a purged example back, and an example's `arrived_at` is that of its first delivery.
"""

from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from elise.base.running.labels import Labels, due_at, join
from elise.core.arrays import Floats, Ints, Mask, pick
from elise.core.errors import EliseError
from elise.core.time import later
from elise.lifecycle.block import Block, Rows
from elise.lifecycle.delays import DelayRule
from elise.lifecycle.filters import FilterRule
from elise.streams.stream import UNKNOWN

Delivery: TypeAlias = tuple[Any, Any, Any]  # when, which class, and whether it corrects a label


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

    def select(self, block: Block, rows: Rows) -> None:
        for selection in self.selection:
            block.selected[rows] &= selection.keeps(block, rows)

    def filter(self, block: Block, rows: Rows) -> None:
        """Apply every filter. A strategy has already had its say, in `block.queried`."""
        if not self.selection and not self.trackability:
            return
        self.select(block, rows)
        for trackability in self.trackability:
            block.tracked[rows] &= trackability.keeps(block, rows)
        if block.chance is None:
            block.chance = np.ones(block.size)
        chance = 1.0
        for rule in self.selection + self.trackability:
            chance = chance * block.values(rule, rows)
        block.chance[rows] = chance

    def verify(self, block: Block, rows: Rows) -> None:
        """Let the oracle say when, and as what, each example is verified."""
        classes = block.examples.classes[rows]
        verifiable = _labelled(block, rows) & (classes >= 0)
        block.verified_at[rows] = pick(verifiable, self._verified_at(block, rows), inf)
        if not self.noise:
            return
        if block.oracle_classes is block.examples.classes:
            block.oracle_classes = block.examples.classes.copy()
        step = 1 + block.uniforms("wrong class")[rows] * (self.n_classes - 1)
        any_other = (classes + step.astype(int)) % self.n_classes
        said = classes
        for noise in reversed(self.noise):  # so that the first mistake stands
            errs = ~noise.correct.keeps(block, rows) & (classes >= 0)
            said = pick(errs, any_other if noise.to is None else noise.to, said)
        block.oracle_classes[rows] = said

    def administer(self, block: Block, rows: slice | Ints) -> Labels:
        """Return every label that these examples will bring to the learner."""
        parts = []
        for arrived_at, classes, corrects in self.deliveries(block, rows, block.verified_at[rows]):
            labels = self.labels(block, rows, classes, arrived_at)
            labels.corrects[:] = corrects
            parts.append(labels.where(arrived_at < inf))
        return join(parts)

    def deliveries(self, block: Block, rows: Rows, verified_at: Any) -> list[Delivery]:
        """Return the provisional label, the revised ones and the verified one, in that order.

        One that never comes, or that only confirms the one before, has the time `inf`.
        """
        block.arrived_at[rows] = arrived_at = self._administered(block, rows, verified_at)
        revises = self._revises(block)
        if self.provisional is None and not revises:
            return [(arrived_at, block.oracle_classes[rows], False)]
        labels = self._revised(block, rows) if revises else []
        labels.append((arrived_at, block.oracle_classes[rows]))
        if self.provisional is not None:
            labels.insert(0, self._assumed(block, rows, self.provisional, labels))

        deliveries, held = [], UNKNOWN
        for arrived_at, classes in labels:
            news_at = pick(classes != held, arrived_at, inf)
            deliveries.append((news_at, classes, held != UNKNOWN))
            held = pick(arrived_at < inf, classes, held)
        return deliveries

    def n_deliveries(self, block: Block, rows: Ints) -> Ints:
        """Return the length of `deliveries` for each single row."""
        counts = np.full(len(rows), 1 if self.provisional is None else 2)
        return counts + np.diff(block.first_revised)[rows] if self._revises(block) else counts

    def _revises(self, block: Block) -> bool:
        revised = block.examples.revised
        return revised is not None and self.verification is None and len(revised.rows) > 0

    def _revised(self, block: Block, rows: Rows) -> list[tuple[Any, Any]]:
        """Return the times and classes of each example's first revised label, its second, ..."""
        revised, labels = block.examples.revised, []
        assert revised is not None
        if block.revised_at is None:
            block.revised_at = np.full(len(revised.rows), inf)
        first, stop = block.first_revised[:-1][rows], block.first_revised[1:][rows]
        for position in range((stop - first).max(initial=0)):
            exists = first + position < stop
            index = pick(exists, first + position, 0)
            arrived_at = self._administered(block, rows, revised.times[index])
            in_time = arrived_at < block.arrived_at[rows]  # a reviewer may have been quicker
            arrived_at = pick(exists & _labelled(block, rows) & in_time, arrived_at, inf)
            block.revised_at[np.extract(exists, index)] = np.extract(exists, arrived_at)
            labels.append((arrived_at, revised.classes[index]))
        return labels

    def _assumed(
        self, block: Block, rows: Rows, provisional: Assumption, others: list[tuple[Any, Any]]
    ) -> tuple[Any, int]:
        """Return the time and class of the provisional label, where no other comes in time."""
        if block.provisional_at is None:
            block.provisional_at = np.full(block.size, inf)
        assumed_at, stands_in = later(block.times[rows], provisional.wait), _labelled(block, rows)
        for arrived_at, _ in others:
            stands_in = pick(assumed_at < arrived_at, stands_in, False)
        block.provisional_at[rows] = assumed_at = pick(stands_in, assumed_at, inf)
        return assumed_at, provisional.assumed

    def foreseen_due_at(self, block: Block, rows: slice) -> Floats:
        """Return when each label would be due if it were bought and could be tracked."""
        arrived_at = self._administered(block, rows, self._verified_at(block, rows))
        return self.due_at(block.times[rows], arrived_at)

    def due_at(self, classified_at: Any, arrived_at: Any) -> Any:
        return due_at(classified_at, arrived_at, self.mature_after)

    def weights(self, block: Block, rows: Rows) -> Any:
        if not self.weighted or block.chance is None:
            return 1.0
        chance = block.chance[rows]
        return 1 / pick(chance > 0, chance, 1.0)

    def labels(self, block: Block, rows: slice | Ints, classes: Any, arrived_at: Floats) -> Labels:
        times = block.times[rows]
        return Labels(
            block.ids[rows],
            block.examples.codes[rows],
            np.full(len(times), classes, np.int64),
            np.full(len(times), self.weights(block, rows)),
            times,
            arrived_at,
            self.due_at(times, arrived_at),
            np.zeros(len(times), bool),
        )

    def _verified_at(self, block: Block, rows: Rows) -> Any:
        times, label_times = block.times[rows], block.examples.label_times
        if self.verification is not None:
            return self.verification.plus(times, block.values(self.verification, rows))
        assert label_times is not None
        # A single row is checked with the rest of its batch.
        if isinstance(rows, slice) and (early := label_times[rows] < times).any():
            raise EliseError(
                f"Example {block.ids[rows][early][0]} has the label time "
                f"{label_times[rows][early][0]:g}, before it arrives at {times[early][0]:g}. "
                "Name the column of event times as stream.time."
            )
        return label_times[rows]

    def _administered(self, block: Block, rows: Rows, verified_at: Any) -> Any:
        if self.administration is None:
            return verified_at
        return self.administration.plus(verified_at, block.values(self.administration, rows))


def _labelled(block: Block, rows: Rows) -> Mask:
    return block.selected[rows] & block.queried[rows] & block.tracked[rows]
