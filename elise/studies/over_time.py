"""Every metric of stored runs, window by window."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from elise.base.reading import predictions
from elise.base.reading.aggregates import Lives
from elise.base.reading.tables import table_rows
from elise.base.store import Store
from elise.core.arrays import Floats, Ints
from elise.core.errors import EliseError
from elise.metrics.over_time import Window, over_time, window_edges
from elise.metrics.tally import BOUNDS
from elise.scenario.metrics import Metrics
from elise.scenario.settings import check_span, span

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = "run_id reading since at rows metric class value coverage reason"


def metrics_over_time(
    store: Store, run_ids: Sequence[int] | None, every: Any = None, windows: int = 20
) -> pd.DataFrame:
    """Return a row for each run, reading, window and metric. docs/metrics.md explains them."""
    import pandas as pd

    runs = [run for run in table_rows(store, "runs", run_ids) if run["record"] == "examples"]
    if not runs:
        raise EliseError('No run here has its examples stored. Run with record = "examples".')
    rows = [
        (run["run_id"], reading, since, at, n_rows, *score)
        for run in runs
        for reading, (since, at, n_rows, scores) in _Run(store, run).windows(every, windows)
        for score in scores
    ]
    return pd.DataFrame(rows, columns=_COLUMNS.split()).astype({"value": float})


class _Run:
    def __init__(self, store: Store, run: dict[str, Any]) -> None:
        self._run, self._lives = run, (lives := Lives(store, run["run_id"]))
        metrics = Metrics.model_validate(lives.run.settings.get("metrics", {}))
        self._scoring = metrics.build(lives.classes, bool(run["dated"]), lives.run.positive)
        self._probabilities = predictions.probabilities(store, lives)
        amounts = {n: predictions.numeric_attribute(store, lives, n) for n in metrics.columns()}
        self._amounts = {name: found for name, found in amounts.items() if found is not None}
        self._has_costs = len(self._amounts) == len(amounts)
        self._weighted = any(
            (row["reading"], row["metric"]) == ("weighted", "accuracy") and row["value"] is not None
            for row in table_rows(store, "metrics", [run["run_id"]])
        )

    def windows(self, every: Any, n_windows: int) -> Iterator[tuple[str, Window]]:
        lives, run = self._lives, self._run
        length = None if every is None else span(_checked(every), bool(run["dated"]), "every")
        edges = window_edges(run["first_at"], run["last_at"], length, n_windows)
        scored = lives.streamed & (lives["classified_at"] >= self._scoring.score_from)
        times = np.where(scored, lives["classified_at"], np.nan)
        for window in self._score(edges, times, _codes(lives["true_code"])):
            yield "true", window

        back_at, classes = self._as_delivered(edges, times)
        readings: dict[str, Floats | None] = {"observed": None}
        if self._weighted:
            readings["weighted"] = 1 / np.where(lives["chance"] > 0, lives["chance"], 1)
        for reading, weights in readings.items():
            n_back = 0
            for window in self._score(edges, back_at, classes, weights):
                n_back += window.n_rows
                so_far = scored if window.at == edges[-1] else times < window.at
                share = min(1.0, n_back / np.count_nonzero(so_far))
                scores = [s for s in window.scores if s.metric not in BOUNDS]
                scores = [score._replace(coverage=score.coverage * share) for score in scores]
                yield reading, window._replace(scores=scores)

    def _as_delivered(self, edges: Floats, times: Floats) -> tuple[Floats, Ints]:
        """Return when each label was first usable, and its class at the end of that window."""
        lives = self._lives
        mature_at = times + (lives.run.mature_after or 0)  # NaN if it is not scored
        verified_at = np.maximum(lives["arrived_at"], mature_at)
        back_at = np.fmin(verified_at, np.maximum(lives["provisional_at"], mature_at))
        ends = np.append(edges[1:-1], np.nextafter(edges[-1], np.inf))
        in_time = verified_at < ends[edges[1:-1].searchsorted(back_at, side="right")]
        return back_at, _codes(np.where(in_time, lives.oracle_codes, lives["provisional_code"]))

    def _score(
        self, edges: Floats, times: Floats, classes: Ints, weights: Floats | None = None
    ) -> list[Window]:
        predicted, scoring = _codes(self._lives["predicted_code"]), self._scoring
        costs = scoring.costs(classes, predicted, self._amounts) if self._has_costs else None
        columns = classes, predicted, self._probabilities, weights, costs
        return over_time(self._lives.classes, edges, times, *columns, scoring.positive)


def _codes(column: Floats) -> Ints:
    return np.nan_to_num(column, nan=-1).astype(int)


def _checked(every: Any) -> float | str:
    try:
        return check_span(every)
    except ValueError as error:
        raise EliseError(f"every is {every!r:.60}: {error}") from None
