"""The repeats of one set of settings."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from elise.core.arrays import Floats
from elise.learners.builtin import BASELINES
from elise.results.runs import Flat, StoredRun, Value, under
from elise.results.twins import has_no_delay

WORLD = ("stream", "arrivals")


@dataclass(frozen=True, eq=False)
class StoredVariant:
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

    @cached_property
    def treatment(self) -> tuple[str, Flat]:
        """What it shares with its twin, and with its counterparts on other streams."""
        kept = (item for item in self.others.items() if not under(item[0], WORLD))
        return self.method, frozenset(kept)

    @property
    def recorded(self) -> list[int]:
        """The runs whose examples are stored."""
        return [run.id for run in self.runs if run.row["record"] == "examples"]

    @property
    def instant(self) -> bool:
        return self.runs[0].instant

    @property
    def late(self) -> bool:
        """Whether its settings make any label wait."""
        return not self.instant and not has_no_delay(self.runs[0])

    @property
    def baseline(self) -> bool:
        return self.row["learner"] in BASELINES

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


def without_twins(variants: Sequence[StoredVariant]) -> list[StoredVariant]:
    """Leave out those with instant labels, unless there is nothing else."""
    return [variant for variant in variants if not variant.instant] or list(variants)
