"""When examples arrive."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from elise.core.arrays import Floats
from elise.core.time import later


@dataclass(frozen=True)
class Ticks:
    """Evenly spaced times. They index like an array, and take no memory."""

    first: float
    gap: float
    count: int = 0

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            index = np.arange(*index.indices(self.count))
        if self.first % 1 or self.gap % 1:
            return later(self.first, index * self.gap)
        return self.first + index * self.gap

    def after(self, time: float) -> float:
        """Return the first tick strictly after a time, ignoring `count`.

        >>> Ticks(1, 500).after(501), Ticks(1, 500).after(500.5)
        (1001, 501)
        """
        index = math.floor((time - self.first) / self.gap)
        # Division can round either way, and far from zero a gap can vanish in the rounding.
        for near in (index, index + 1, index + 2):
            if (tick := self[near]) > time:
                return tick
        return math.nextafter(time, math.inf)


Timetable: TypeAlias = Ticks | Floats  # of the examples after the initial ones


def length_of(timetable: Timetable) -> float:
    """Return the time from the first example to the last."""
    return float(timetable[len(timetable) - 1] - timetable[0])
