"""The lives of many consecutive examples, in columns that each stage fills in."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.core.seeds import Seeds
from elise.learners.steps import COLD
from elise.streams.stream import Examples

Rows: TypeAlias = slice | Ints | int  # one row gives single values, and the others give arrays


class ExampleRule(Protocol):
    """Gives each example a number, such as its delay or its chance of being kept."""

    @property
    def predictions(self) -> frozenset[int] | None:
        """The predicted classes that the rule singles out.

        None if it has to ask a user's function. It then has a method `ask(block, row)` too.
        """

    def __call__(self, block: Block, rows: slice) -> Array: ...


class Block:
    """Examples from the row `start` of a stream. A time of `inf` means never, or not yet."""

    def __init__(
        self, start: int, times: Floats, examples: Examples, seeds: Seeds, initial: bool = False
    ) -> None:
        self.start, self.times, self.examples = start, times, examples
        self.initial = initial
        self.size = n = len(times)
        self.ids = np.arange(start + 1, start + n + 1)
        self.listed: Any = None  # the examples decoded, if a user's function needs them

        self.predicted = np.full(n, COLD)
        self.probabilities: Floats | None = None

        self.offered = np.ones(n, bool)
        self.selected = np.ones(n, bool)  # offered, and let through by the selection filters
        self.utilities: Floats | None = None
        self.queried = np.ones(n, bool)
        self.tracked = np.ones(n, bool)
        self.chance: Floats | None = None  # of passing the filters; None where there are none

        self.verified_at = np.full(n, np.inf)
        self.arrived_at = np.full(n, np.inf)  # of the verified label
        self.provisional_at: Floats | None = None
        self.revised_at: Floats | None = None  # the arrival of each of `examples.revised`
        self.oracle_classes: Ints = examples.classes

        self.awaits_review = np.zeros(n, bool)
        self.queued_at: Any = None  # `Floats`, where there are reviewers
        self.reviewed_at: Any = None  # when the review began

        self._seeds = seeds
        self._uniforms: dict[str, Floats] = {}
        self._foreseen: dict[ExampleRule, Array] = {}
        self._values: dict[ExampleRule, Floats] = {}
        self._n_done: dict[ExampleRule, int] = {}
        self._supposed: dict[int, Block] = {}

    def uniforms(self, role: str) -> Floats:
        """Return one draw for each example. No draw depends on what the learner does."""
        if role not in self._uniforms:
            self._uniforms[role] = self._seeds.uniforms(role, self.start, self.start + self.size)
        return self._uniforms[role]

    def amounts(self, rows: slice | Ints) -> dict[str, Floats]:
        return {name: column[rows] for name, column in self.examples.columns.items()}

    @cached_property
    def first_revised(self) -> Ints:
        """Where each row's labels start in `examples.revised`, and where the last row's end."""
        assert self.examples.revised is not None
        return self.examples.revised.rows.searchsorted(np.arange(self.size + 1))

    def values(self, rule: ExampleRule, rows: Rows) -> Any:
        """Return a rule's values for classified rows. A function sees each row once, in order."""
        if rule in self._foreseen:
            return self._foreseen[rule][rows]
        named = rule.predictions
        if named is not None and not named:  # so all rows can be done at once
            self._foreseen[rule] = rule(self, slice(0, self.size))
            return self._foreseen[rule][rows]
        if named is not None and isinstance(rows, int):
            return self._supposed_value(rule, named, rows)

        if rule not in self._values:
            self._values[rule], self._n_done[rule] = np.empty(self.size), 0
        values, n_done = self._values[rule], self._n_done[rule]
        if isinstance(rows, int):
            while n_done <= rows:
                values[n_done] = rule.ask(self, n_done)  # type: ignore[attr-defined]
                n_done = self._n_done[rule] = n_done + 1
            return values.item(rows)
        if isinstance(rows, slice) and n_done < rows.stop:
            values[n_done : rows.stop] = rule(self, slice(n_done, rows.stop))
            self._n_done[rule] = rows.stop
        return values[rows]

    def _supposed_value(self, rule: ExampleRule, named: frozenset[int], row: int) -> Any:
        """NumPy is slow on one row, so look it up among those of a block predicted alike."""
        predicted = int(self.predicted[row])
        if predicted not in named:
            predicted = COLD
        if predicted not in self._supposed:
            self._supposed[predicted] = self.supposing(predicted)
        supposed = self._supposed[predicted]
        if rule not in supposed._values:
            supposed._values[rule] = rule(supposed, slice(0, self.size))
        return supposed._values[rule][row]

    def supposing(self, predicted: int) -> Block:
        """Return these examples as they would be if all were predicted to be of one class."""
        block = Block(self.start, self.times, self.examples, self._seeds)
        block.predicted[:] = predicted
        block._uniforms, block._foreseen = self._uniforms, self._foreseen
        block.offered, block.selected = self.offered, self.offered.copy()
        return block
