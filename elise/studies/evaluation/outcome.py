"""What the runs of an evaluation scored, read back from the base."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from elise.base.reading.tables import table_rows
from elise.base.store import Store
from elise.metrics.tally import Score
from elise.studies.evaluation.design import Entry, Role


@dataclass(frozen=True)
class Outcome:
    """The scores of one entry. With several repeats, each is the mean."""

    learner: str
    labels: str
    role: Role
    run_ids: list[int]
    scored: int  # rows of known class in one run
    cold: int  # rows of that run without a prediction, scored or not
    scores: dict[str, list[Score]]  # by reading

    def score(self, metric: str, reading: str = "true", class_name: str | None = None) -> Score:
        for score in self.scores[reading]:
            if (score.metric, score.class_name) == (metric, class_name):
                return score
        return Score(metric, class_name, None, 0.0, "it does not apply")

    def value(self, metric: str, reading: str = "true") -> float | None:
        return self.score(metric, reading).value

    def as_dict(self) -> dict[str, Any]:
        metrics = [
            {"reading": reading, "metric": metric, "class": name}
            | {"value": value, "coverage": coverage, "reason": reason}
            for reading, scores in self.scores.items()
            for metric, name, value, coverage, reason in scores
        ]
        plain = {key: value for key, value in vars(self).items() if key != "scores"}
        accuracies = {"accuracy": self.value("accuracy")}
        accuracies["observed_accuracy"] = self.value("accuracy", "observed")
        return plain | accuracies | {"metrics": metrics}


def outcomes(store: Store, entries: Sequence[Entry], run_ids: Sequence[int]) -> list[Outcome]:
    """Return the outcome of each entry that has a stored run."""
    runs = table_rows(store, "runs", run_ids)
    found = []
    for entry in entries:
        if own := [run for run in runs if json.loads(run["variant"]) == entry.variant.values]:
            ids = [run["run_id"] for run in own]
            scores = _mean_scores(table_rows(store, "metrics", ids))
            scored, cold = own[0]["scored"], own[0]["cold"]
            found.append(
                Outcome(entry.learner, entry.labels, entry.role, ids, scored, cold, scores)
            )
    return found


def _mean_scores(rows: list[dict[str, Any]]) -> dict[str, list[Score]]:
    repeats = defaultdict(list)
    for row in rows:
        repeats[row["reading"], row["metric"], row["class"]].append(row)
    scores = defaultdict(list)
    for (reading, metric, name), same in repeats.items():
        reason = next((row["reason"] for row in same if row["value"] is None), None)
        value = None if reason else fmean(row["value"] for row in same)
        coverage = fmean(row["coverage"] for row in same)
        scores[reading].append(Score(metric, name, value, coverage, reason))
    return dict(scores)
