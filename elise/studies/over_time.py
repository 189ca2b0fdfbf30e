"""The metrics of stored runs over time, as one table."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from elise.base.reading.tables import table_rows
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.results.over_time import windows_of
from elise.results.readings import READINGS
from elise.results.repeats import Repeats
from elise.results.stored_lives import StoredLives
from elise.scenario.settings import check_span, span

_COLUMNS = "run_id reading since at rows metric class value coverage reason partial"


def metrics_over_time(
    store: Store, run_ids: Sequence[int] | None, every: Any = None, windows: int = 20
) -> pd.DataFrame:
    """Return a row for each run, reading, window and metric. docs/metrics.md explains them."""
    runs = [run for run in table_rows(store, "runs", run_ids) if run["record"] == "examples"]
    if not runs:
        raise EliseError('No run here has its examples stored. Run with record = "examples".')
    rows = []
    for run in runs:
        run_id = run["run_id"]
        lives, whole = StoredLives(store, run_id), Repeats(store, [run_id])
        length = None if every is None else span(_checked(every), bool(run["dated"]), "every")
        rows += [
            (run_id, reading, window.since, window.at, window.n_rows, *score, window.partial)
            for reading in READINGS
            if whole.value("accuracy", reading) is not None
            for window in windows_of(lives, reading, length, windows)
            for score in window.scores
        ]
    return pd.DataFrame(rows, columns=_COLUMNS.split()).astype({"value": float})


def _checked(every: Any) -> float | str:
    try:
        return check_span(every)
    except ValueError as error:
        raise EliseError(f"every is {every!r:.60}: {error}") from None
