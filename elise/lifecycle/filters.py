"""Selection and trackability filters, which stop some labels from ever coming back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from elise.core.arrays import Floats, Mask
from elise.lifecycle.block import Block, Rows
from elise.lifecycle.conditions import Condition
from elise.lifecycle.functions import UserFunction, predictions_of


@dataclass(frozen=True, eq=False)
class FilterRule:
    """Keeps a share of the examples that match, and all of the others."""

    role: str
    when: Condition
    keep: float | UserFunction

    @cached_property
    def predictions(self) -> frozenset[int] | None:
        return predictions_of([self.when], [self.keep])

    def __call__(self, block: Block, rows: slice) -> Floats:
        """Return each example's chance of being kept."""
        matches = self.when(block, rows)
        chances = np.ones(len(matches))
        keep = self.keep
        chances[matches] = keep(block, rows, matches) if isinstance(keep, UserFunction) else keep
        return chances

    def ask(self, block: Block, row: int) -> float:
        """Return one example's chance, where `keep` is a function."""
        assert isinstance(self.keep, UserFunction)
        return self.keep.about(block, row) if block.values(self.when, row) else 1.0

    def keeps(self, block: Block, rows: Rows) -> Mask:
        return block.uniforms(self.role)[rows] < block.values(self, rows)
