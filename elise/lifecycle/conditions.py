"""Which examples a case or a filter applies to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from elise.core.arrays import Array, Mask
from elise.lifecycle.block import Block


@dataclass(frozen=True)
class Allowed:
    """Some values, or a range that includes both ends. A missing value is never allowed."""

    values: tuple[float, ...] | None = None
    low: float = -np.inf
    high: float = np.inf

    def __call__(self, column: Array) -> Mask:
        if self.values is None:
            return (column >= self.low) & (column <= self.high)
        return column == self.values[0] if len(self.values) == 1 else np.isin(column, self.values)


@dataclass(frozen=True, eq=False)
class Condition:
    """All of its parts must hold. An empty condition matches every example."""

    true_class: Allowed | None = None
    predicted: Allowed | None = None
    time: Allowed | None = None
    attributes: tuple[tuple[int, Allowed], ...] = ()

    @cached_property
    def predictions(self) -> frozenset[int]:
        return frozenset(map(int, (self.predicted and self.predicted.values) or ()))

    def __call__(self, block: Block, rows: slice) -> Mask:
        tests = [
            (self.true_class, block.examples.classes),
            (self.predicted, block.predicted),
            (self.time, block.times),
            *((allowed, block.examples.codes[:, index]) for index, allowed in self.attributes),
        ]
        matches = np.ones(rows.stop - rows.start, bool)
        for allowed, column in tests:
            if allowed is not None:
                matches &= allowed(column[rows])
        return matches
