"""One point of a study."""

from dataclasses import dataclass, field
from typing import Any

from elise.scenario.scenario import Scenario


@dataclass(frozen=True)
class Variant:
    """A scenario with no sweep, and the values that set it apart from the others of its study."""

    scenario: Scenario
    values: dict[str, Any] = field(default_factory=dict)
    study: str | None = None  # by default, the runs of one command are a study
    first_repeat: int = 0
