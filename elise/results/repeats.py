"""What a base holds on one run, or on the repeats of one variant."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import Any

from elise.base.reading.tables import labels_still_out, table_rows
from elise.base.store import Store
from elise.metrics.names import METRICS, is_own
from elise.results.measures import metric_that_matters
from elise.results.readings import ESTIMATED


class Repeats:
    """Runs with the same settings. A metric is their mean, or None if any of them lacks it."""

    def __init__(self, store: Store, run_ids: Sequence[int]) -> None:
        self._store, self.ids = store, list(run_ids)
        self.rows = table_rows(store, "runs", self.ids)
        self.first = self.rows[0]

    def mean(self, column: str) -> float:
        """Return the mean of a count in `runs`. One that format 1 did not keep is taken as 0."""
        return fmean(row[column] or 0 for row in self.rows)

    def scores(
        self, metric: str, reading: str = "true", class_name: str | None = None
    ) -> list[dict[str, Any]]:
        """Return a metric's rows of the view `metrics`."""
        return self._scores.get((metric, reading, class_name), [])

    @property
    def measured(self) -> list[tuple[str, str, str | None]]:
        """Each metric with its reading and class, in the order in which they are stored."""
        return list(self._scores)

    def value(
        self, metric: str, reading: str = "true", class_name: str | None = None
    ) -> float | None:
        return self._mean([row["value"] for row in self.scores(metric, reading, class_name)])

    def interval(self, metric: str) -> tuple[float, float] | None:
        """Return the 90% interval of a single run's estimate. A mean of repeats has none."""
        rows = self.scores(metric, ESTIMATED)
        if len(self.rows) > 1 or not rows or rows[0]["value"] is None:
            return None
        return rows[0]["low"], rows[0]["high"]

    def coverage(self, reading: str) -> float | None:
        """Return the share of a reading's rows whose class it knows."""
        return self._mean([row["coverage"] for row in self.scores("accuracy", reading)])

    @cached_property
    def positive_share(self) -> float | None:
        """The share of the positive class among the rows of the true reading."""
        positives, scored = self._mean([row["positives"] for row in self.rows]), self.mean("scored")
        return None if positives is None or not scored else positives / scored

    @cached_property
    def metric(self) -> str:
        """The metric that matters, or the one that was asked for unless that is of one class."""
        asked = json.loads(self.first["settings"] or "{}").get("metrics", {}).get("headline", "")
        if self.value(asked.lower()) is not None:
            return asked.lower()
        return metric_that_matters(lambda name: self.value(name) is not None, self.positive_share)

    @cached_property
    def metrics(self) -> list[str]:
        """The names of the stored metrics, the user's own last."""
        stored = dict.fromkeys(metric for metric, _, _ in self._scores)
        return [name for name in METRICS if name in stored] + list(filter(is_own, stored))

    @cached_property
    def still_out(self) -> float:
        """The labels that were on their way when the stream ended."""
        return labels_still_out(self._store, self.ids)

    @cached_property
    def _scores(self) -> dict[tuple[str, str, str | None], list[dict[str, Any]]]:
        found = defaultdict(list)
        for row in table_rows(self._store, "metrics", self.ids):
            found[row["metric"], row["reading"], row["class"]].append(row)
        return found

    def _mean(self, values: list[Any]) -> float | None:
        return None if len(values) < len(self.rows) or None in values else fmean(values)
