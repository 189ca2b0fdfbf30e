"""The repeats of one set of settings."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from elise.core.arrays import Floats
from elise.studies.drift import has_no_delay
from elise.studies.stored_runs import StoredRun, Value, under

_BASELINES = ("majority", "latest-label")


@dataclass(frozen=True, eq=False)
class Variant:
    runs: list[StoredRun]
    method: str  # its learner or strategy
    others: Mapping[str, Value]  # the settings that `method` does not stand for

    @property
    def row(self) -> Mapping[str, Any]:
        return self.runs[0].row

    @property
    def settings(self) -> Mapping[str, Value]:
        return self.runs[0].settings

    @property
    def ids(self) -> list[int]:
        return [run.id for run in self.runs]

    @property
    def instant(self) -> bool:
        return "instant" in self.settings

    @property
    def late(self) -> bool:
        """Whether its settings make any label wait."""
        return not self.instant and not has_no_delay(self.runs[0])

    @property
    def baseline(self) -> bool:
        return self.row["learner"] in _BASELINES

    @property
    def drift_points(self) -> list[float]:
        return json.loads(self.row["drift_points"])

    def has(self, *tables: str) -> bool:
        return any(under(key, tables) for key in self.settings)

    def values(self, column: str) -> Floats:
        """Return a column of `runs`, for the repeats that have it."""
        return np.array([run.row[column] for run in self.runs if run.row[column] is not None])

    def mean(self, column: str = "accuracy") -> float:
        values = self.values(column)
        return float(values.mean()) if len(values) else np.nan
