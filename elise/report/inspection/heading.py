"""Which run something is about."""

import json
from dataclasses import dataclass
from typing import Any

from elise.base.reading.run_row import RunRow
from elise.report.inspection.times import Moment, TimeScale


@dataclass(frozen=True)
class Heading:
    run_id: int
    scenario: str | None
    stream: str
    learner: str
    strategy: str | None
    variant: dict[str, Any]
    seed: int
    repeat: int
    as_of: Moment | None


def heading(run: RunRow, now: float | None) -> Heading:
    names = ("run_id", "scenario", "stream", "learner", "strategy", "seed", "repeat")
    return Heading(
        **{name: run[name] for name in names},
        variant=json.loads(run["variant"] or "{}"),
        as_of=TimeScale(run["dated"]).moment(now),
    )
