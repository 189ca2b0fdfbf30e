"""What the runs of an evaluation scored, read back from the base."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

from elise.base.reading.tables import table_rows
from elise.base.store import Store
from elise.metrics.tally import Score
from elise.results.repeats import Repeats
from elise.studies.evaluation.entries import Entry, Role


@dataclass(frozen=True, eq=False)
class Outcome:
    """The scores of one entry. With several repeats, each is the mean."""

    learner: str
    labels: str
    role: Role
    runs: Repeats

    @property
    def run_ids(self) -> list[int]:
        return self.runs.ids

    @property
    def scored(self) -> int:
        return int(self.runs.first["scored"])

    @property
    def cold(self) -> int:
        return int(self.runs.first["cold"])

    @cached_property
    def scores(self) -> dict[str, list[Score]]:
        """Every metric, by reading."""
        scores: dict[str, list[Score]] = {}
        for metric, reading, class_name in self.runs.measured:
            scores.setdefault(reading, []).append(self.score(metric, reading, class_name))
        return scores

    def score(self, metric: str, reading: str = "true", class_name: str | None = None) -> Score:
        rows = self.runs.scores(metric, reading, class_name)
        if not rows:
            return Score(metric, class_name, None, 0.0, "it does not apply")
        value = self.runs.value(metric, reading, class_name)
        reasons = [row["reason"] for row in rows if row["reason"]] + ["some repeats lack it"]
        coverage = fmean(row["coverage"] for row in rows)
        return Score(metric, class_name, value, coverage, reasons[0] if value is None else None)

    def value(self, metric: str, reading: str = "true") -> float | None:
        return self.runs.value(metric, reading)

    def as_dict(self) -> dict[str, Any]:
        metrics = [
            {"reading": reading, "metric": metric, "class": name}
            | {"value": value, "coverage": coverage, "reason": reason}
            for reading, scores in self.scores.items()
            for metric, name, value, coverage, reason in scores
        ]
        plain = ("learner", "labels", "role", "run_ids", "scored", "cold")
        return {key: getattr(self, key) for key in plain} | {
            "accuracy": self.value("accuracy"),
            "observed_accuracy": self.value("accuracy", "observed"),
            "metrics": metrics,
        }


def outcomes(store: Store, entries: Sequence[Entry], run_ids: Sequence[int]) -> list[Outcome]:
    """Return the outcome of each entry that has a stored run."""
    runs = table_rows(store, "runs", run_ids)
    found = []
    for entry in entries:
        ids = [run["run_id"] for run in runs if json.loads(run["variant"]) == entry.variant.values]
        if ids:
            found.append(Outcome(entry.learner, entry.labels, entry.role, Repeats(store, ids)))
    return found
