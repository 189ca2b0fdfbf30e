"""The lives of many consecutive examples, in columns that each stage fills in."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.core.seeds import Seeds
from elise.learners.steps import COLD
from elise.streams.stream import Examples


class ExampleRule(Protocol):
    """Gives each example a number, such as its delay or its chance of being kept."""

    @property
    def predictions(self) -> frozenset[int] | None:
        """The predicted classes that the rule singles out. None if that is not known."""

    def __call__(self, block: Block, rows: slice) -> Floats: ...


class Block:
    """Examples from the row `start` of a stream. A time of `inf` means never, or not yet."""

    def __init__(
        self, start: int, times: Floats, examples: Examples, seeds: Seeds, initial: bool = False
    ) -> None:
        self.start, self.times, self.examples = start, times, examples
        self.initial = initial
        self.size = n = len(times)
        self.ids = np.arange(start + 1, start + n + 1)
        self.features: Array | None = None  # decoded once, if a user's function needs them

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
        self.queued_at: Floats | None = None
        self.reviewed_at: Floats | None = None  # when the review began

        self._seeds = seeds
        self._uniforms: dict[str, Floats] = {}
        self._foreseen: dict[ExampleRule, Floats] = {}
        self._values: dict[ExampleRule, tuple[Floats, int]] = {}

    def uniforms(self, role: str) -> Floats:
        """Return one draw for each example. No draw depends on what the learner does."""
        if role not in self._uniforms:
            self._uniforms[role] = self._seeds.uniforms(role, self.start, self.start + self.size)
        return self._uniforms[role]

    def values(self, rule: ExampleRule, rows: slice | Ints) -> Floats:
        """Return a rule's values for classified rows. A rule sees each row once, in order."""
        if rule.predictions == frozenset():  # so the whole block can be done at once
            if rule not in self._foreseen:
                self._foreseen[rule] = rule(self, slice(0, self.size))
            return self._foreseen[rule][rows]
        values, done = self._values.get(rule) or (np.empty(self.size), 0)
        if isinstance(rows, slice) and done < rows.stop:
            values[done : rows.stop] = rule(self, slice(done, rows.stop))
            self._values[rule] = values, rows.stop
        return values[rows]

    def supposing(self, predicted: int) -> Block:
        """Return these examples as they would be if all were predicted to be of one class."""
        block = Block(self.start, self.times, self.examples, self._seeds)
        block.predicted[:] = predicted
        block._uniforms, block._foreseen = self._uniforms, self._foreseen
        block.offered, block.selected = self.offered, self.offered.copy()
        return block
