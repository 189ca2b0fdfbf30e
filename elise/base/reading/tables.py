"""Reading whole tables of a base, for some of its runs."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from elise.base.store import Store
from elise.base.storing.attributes import quoted

if TYPE_CHECKING:
    import pandas as pd

_ORDER = {
    "runs": "run_id",
    "examples": "run_id, example_id",
    "episodes": "run_id, at",
    "alarms": "run_id, position",
    "reevaluations": "run_id, position",
    "curves": "run_id, since",
    "metrics": "run_id",
    "deliveries": "run_id, arrived_at, example_id",
    "probabilities": "run_id, example_id, class",
}
_NUMBERS = (
    "_at", "accuracy", "utility", "chance", "bayes_rate", "value", "low", "high", "budget",
    "period", "score_from", "true_until", "horizon", "mature_after", "cpu_seconds",
)  # fmt: skip


def _query(table: str, run_ids: Sequence[int] | None) -> tuple[str, tuple[str, ...]]:
    where = "" if run_ids is None else "WHERE run_id IN (SELECT value FROM json_each(?))"
    parameters = () if run_ids is None else (json.dumps(list(run_ids)),)
    return f"SELECT * FROM {table} {where} ORDER BY {_ORDER[table]}", parameters


def table_rows(store: Store, table: str, run_ids: Sequence[int] | None) -> list[dict[str, Any]]:
    """Return a table's rows for some runs, or for all."""
    return store.rows(*_query(table, run_ids))


def table_frame(store: Store, table: str, run_ids: Sequence[int] | None) -> pd.DataFrame:
    """Return the same as a DataFrame, whose numeric columns stay numeric when all NULL."""
    frame = store.frame(*_query(table, run_ids))
    return frame.astype({name: float for name in frame if name.endswith(_NUMBERS)})


def labels_still_out(store: Store, run_ids: Sequence[int]) -> float:
    """Return the labels in flight at the end of the stream, as a mean over some runs."""
    query = """SELECT avg((SELECT in_flight FROM curve_counts WHERE run_id = chosen.value
        ORDER BY point DESC LIMIT 1)) AS labels FROM json_each(?) chosen"""
    return store.rows(query, (json.dumps(list(run_ids)),))[0]["labels"] or 0.0


def failures_frame(store: Store) -> pd.DataFrame:
    return store.frame("SELECT * FROM failures ORDER BY failure_id")


def attributes_frame(store: Store, view: str) -> pd.DataFrame:
    return store.frame(f"SELECT * FROM {quoted(view)} ORDER BY example_id")
