"""Verification latency, administrative delay and service time."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from elise.core.arrays import Floats
from elise.core.errors import EliseError
from elise.core.time import later
from elise.lifecycle.block import Block
from elise.lifecycle.conditions import Condition
from elise.lifecycle.distributions import Distribution, constant
from elise.lifecycle.functions import UserFunction, predictions_of


@dataclass(frozen=True, eq=False)
class DelayCase:
    when: Condition
    source: Distribution | UserFunction


@dataclass(frozen=True, eq=False)
class DelayRule:
    """The first case that matches gives an example's delay. The last case matches all."""

    role: str
    cases: tuple[DelayCase, ...]
    trend: tuple[Floats, Floats] | None = None  # times, and the factor on the delay at each
    whole: bool = False  # round to whole time units
    speed: float = 1.0

    @cached_property
    def predictions(self) -> frozenset[int] | None:
        return predictions_of([c.when for c in self.cases], [c.source for c in self.cases])

    @property
    def hides_class(self) -> bool:
        """Whether a label's time is sure to say nothing about its class."""
        return all(
            case.when.true_class is None
            and isinstance(case.source, Distribution)
            and (case.source.quantile is not None or case.source.mean < np.inf)
            for case in self.cases
        )

    @cached_property
    def plus(self) -> Callable[[Any, Any], Any]:
        """Adds these delays to times: as decimals, unless none is a number that people write."""
        if self.whole or not all(_is_continuous(case.source) for case in self.cases):
            return later
        return operator.add

    @property
    def mean(self) -> float | None:
        """The mean, where one number describes all examples at all times."""
        source = self.cases[0].source
        if len(self.cases) > 1 or self.trend or not isinstance(source, Distribution):
            return None
        return max(source.mean, 0.0) / self.speed if np.isfinite(source.mean) else None

    def __call__(self, block: Block, rows: slice) -> Floats:
        delays = np.empty(rows.stop - rows.start)
        waiting = np.ones(len(delays), bool)
        for case in self.cases:
            chosen = slice(None) if len(self.cases) == 1 else waiting & case.when(block, rows)
            waiting[chosen] = False
            if isinstance(case.source, UserFunction):
                delays[chosen] = case.source(block, rows, chosen)
            elif case.source.quantile is None:
                delays[chosen] = case.source.mean
            else:
                delays[chosen] = case.source.quantile(block.uniforms(self.role)[rows][chosen])
        return self._adjusted(delays, block.times[rows])

    def ask(self, block: Block, row: int) -> float:
        """Return the delay of one example."""
        for case in self.cases:
            if case is self.cases[-1] or block.values(case.when, row):
                break
        if not isinstance(case.source, UserFunction):
            return block.values(self._without_functions, row)
        delay = case.source.about(block, row)
        if self.trend is None and not self.whole:
            return delay / self.speed
        return self._adjusted(np.array([delay]), block.times[row])[0]

    @cached_property
    def _without_functions(self) -> "DelayRule":
        cases = [
            replace(case, source=constant(0)) if isinstance(case.source, UserFunction) else case
            for case in self.cases
        ]
        return replace(self, cases=tuple(cases))

    def _adjusted(self, delays: Floats, times: Floats) -> Floats:
        if self.trend is not None:
            factors = np.interp(times, *self.trend)
            np.multiply(delays, factors, out=delays, where=delays < np.inf)
        delays /= self.speed
        return finished(delays, self.whole, self.role)


def _is_continuous(source: Distribution | UserFunction) -> bool:
    if isinstance(source, UserFunction) or source.quantile is None:
        return False
    some_delays = source.quantile(np.array([1 / np.pi, 1 / np.sqrt(2)]))
    return bool((some_delays != np.round(some_delays, 6)).all())


def finished(delays: Floats, whole: bool, key: str) -> Floats:
    """Cut drawn delays off at zero, and round them if asked."""
    if np.isnan(delays).any():
        raise EliseError(f"{key}: the distribution gave a delay of NaN. Check its parameters.")
    delays = np.maximum(delays, 0)
    return np.rint(delays) if whole else delays
