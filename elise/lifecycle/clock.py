"""SimPy's clock, with exact times and a fixed order for things that happen at once."""

from collections.abc import Generator
from enum import IntEnum
from heapq import heappush
from typing import Any, TypeAlias

import simpy

Process: TypeAlias = Generator[simpy.Event, Any, None]


class Turn(IntEnum):
    """The order of events at one time. Ordinary SimPy events, a user's too, take turn 1."""

    EPISODE = -1
    ARRIVAL = 2
    QUEUE = 3
    REVIEWER = 4
    END = 5


class Clock(simpy.Environment):
    def at(self, time: float, turn: Turn, event: simpy.Event | None = None) -> simpy.Event:
        """Fire an event at an absolute time. `timeout(time - now)` can miss it by rounding."""
        if event is None:
            event = simpy.Event(self)
        event._ok, event._value = True, None
        heappush(self._queue, (time, turn, next(self._eid), event))  # type: ignore[misc]
        return event

    def run_before(self, time: float) -> None:
        """Play every event before a time. Unlike `run`, this adds no event of its own."""
        queue = self._queue
        while queue and queue[0][0] < time:
            self.step()


class Handover:
    """Passes work to a process that takes no simulated time, and so is always waiting."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def get(self) -> simpy.Event:
        self._event = simpy.Event(self._clock)
        return self._event

    def put(self, work: object) -> None:
        self._event.succeed(work)
