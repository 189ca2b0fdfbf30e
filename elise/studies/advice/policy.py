"""A policy: one choice of each thing that the owner of a model decides."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

AXES = ("learner", "every", "window", "wait", "decision")
NEVER, ALARM, ALL, CORRECT, OWN = "never", "alarm", "all", "correct", "own"


@dataclass(frozen=True)
class Choice:
    """One value of an axis. Choices are told apart by their names."""

    name: str  # for tables, such as "7d"
    words: str = field(compare=False)  # for sentences, such as "retrain every 7d"
    changes: dict[str, Any] = field(compare=False)  # dotted settings; None removes a key
    size: float = field(compare=False, default=math.nan)  # a span, in the stream's units


Lists: TypeAlias = dict[str, list[Choice]]  # by axis

AS_NOW = Choice("as now", "labels as they come now", {}, 1.0)


def by_size(choice: Choice) -> tuple[bool, float]:
    """Sort spans in order, and then the choices that have none."""
    return (True, 0) if math.isnan(choice.size) else (False, choice.size)


class Policy(NamedTuple):
    learner: Choice
    every: Choice
    window: Choice
    wait: Choice
    decision: Choice
    speed: Choice = AS_NOW  # of the labels; no part of a recommendation

    @property
    def changes(self) -> dict[str, Any]:
        return {key: value for choice in self for key, value in choice.changes.items()}

    @property
    def names(self) -> dict[str, str]:
        return {axis: getattr(self, axis).name for axis in AXES}

    @property
    def is_periodic(self) -> bool:
        return self.every.name not in (NEVER, ALARM)

    def differences(self, other: "Policy") -> list[str]:
        """Return the axes on which two policies differ."""
        return [axis for axis in AXES if getattr(self, axis) != getattr(other, axis)]
