"""The metrics of stored runs over time, as one table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import pandas as pd

from elise.base.reading.tables import table_rows
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.results.over_time import estimated_windows_of, windows_of
from elise.results.readings import ESTIMATED, READINGS
from elise.results.repeats import Repeats
from elise.results.stored_lives import StoredLives
from elise.scenario.metrics import own_metrics
from elise.scenario.settings import check_span, span
from elise.studies.estimating import estimate_of

_COLUMNS = "run_id reading since at rows metric class value coverage reason partial low high"


def metrics_over_time(
    store: Store,
    run_ids: Sequence[int] | None,
    every: Any = None,
    windows: int = 20,
    own: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Return a row for each run, reading, window and metric. docs/metrics.md explains them."""
    runs = [run for run in table_rows(store, "runs", run_ids) if run["record"] == "examples"]
    if not runs:
        raise EliseError('No run here has its examples stored. Run with record = "examples".')
    rows, functions = [], own_metrics(own or {})
    for run in runs:
        run_id = run["run_id"]
        lives, whole = StoredLives(store, run_id), Repeats(store, [run_id])
        extras = lives.scoring.extras._replace(own=functions)
        lives.scoring = replace(lives.scoring, extras=extras)
        length = None if every is None else span(_checked(every), bool(run["dated"]), "every")
        by_reading = {
            reading: windows_of(lives, reading, length, windows)
            for reading in READINGS
            if whole.value("accuracy", reading) is not None
        }
        if estimate := estimate_of(store, lives):
            by_reading[ESTIMATED] = estimated_windows_of(lives.run, estimate, length, windows)
        rows += [
            (run_id, reading, each.since, each.at, each.n_rows, *score, each.partial, low, high)
            for reading, found in by_reading.items()
            for each in found
            for score, low, high in zip_longest(each.scores, each.lows, each.highs)
        ]
    frame = pd.DataFrame(rows, columns=_COLUMNS.split())
    return frame.astype(dict.fromkeys(("value", "low", "high"), float))


def _checked(every: Any) -> float | str:
    try:
        return check_span(every)
    except ValueError as error:
        raise EliseError(f"every is {every!r:.60}: {error}") from None
