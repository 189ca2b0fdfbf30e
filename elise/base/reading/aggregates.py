"""Columns of stored runs as arrays, with NaN for NULL. Nothing here imports pandas."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from elise.base import schema
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.base.storing.attributes import quoted
from elise.core.arrays import Floats

_CHOSEN = "run_id IN (SELECT value FROM json_each(?))"


def run_columns(store: Store, table: str, run_id: int, names: Sequence[str]) -> list[Floats]:
    """Return some columns of one run's rows, in the order of the table's key.

    Codes are small numbers, and so take half the room.
    """
    key = ", ".join(schema.metadata.tables[table].primary_key.columns.keys())
    query = f"SELECT {', '.join(names)} FROM {table} WHERE run_id = ? ORDER BY {key}"
    kinds = [(name, "f4" if name.endswith(("_code", "concept")) else "f8") for name in names]
    with store.cursor(query, (run_id,)) as rows:
        values = np.fromiter(rows, np.dtype(kinds, align=True))
    return [values[name] for name in names]


def amounts(store: Store, run_id: int, name: str) -> Floats:
    """Return two rows: the ids of examples, and their values in a column of costs."""
    query = "SELECT example_id, amount FROM amounts WHERE run_id = ? AND name = ?"
    return numbers(store, query, (run_id, name))


def attribute_values(store: Store, run: RunRow, column: str, n_rows: int) -> Floats:
    """Return the first values of a numeric attribute, by its name in the stream's view."""
    view = quoted(run["attributes_view"])
    query = f"SELECT {quoted(column)} FROM {view} ORDER BY example_id LIMIT ?"
    return numbers(store, query, (n_rows,))[0]


def log_ids(store: Store, run_id: int) -> list[str]:
    """Return a log's own id for each example, or none if it has none."""
    with store.cursor("SELECT id FROM ids WHERE run_id = ? ORDER BY example_id", (run_id,)) as rows:
        return [name for (name,) in rows]


def curve_columns(store: Store, run_ids: Sequence[int], names: Sequence[str]) -> dict[str, Floats]:
    """Return columns of `curve_counts` as [run, point]. A shorter curve ends in NaN."""
    query = f"SELECT run_id, point, {', '.join(names)} FROM curve_counts WHERE {_CHOSEN}"
    runs, points, *columns = numbers(store, query, (json.dumps(list(run_ids)),))
    rows = np.unique(runs, return_inverse=True)[1]
    tables = np.full((len(names), rows.max() + 1, int(points.max()) + 1), np.nan)
    tables[:, rows, points.astype(int)] = columns
    return dict(zip(names, tables, strict=True))


def tested_episodes(store: Store, run_ids: Sequence[int]) -> list[Floats]:
    """Return, for each run, three rows: the time, the test accuracy and the Bayes rate."""
    query = f"""SELECT run_id, at, test_accuracy, bayes_rate FROM episodes
        WHERE {_CHOSEN} AND test_accuracy IS NOT NULL ORDER BY run_id, at"""
    table = numbers(store, query, (json.dumps(list(run_ids)),))
    return np.split(table[1:], np.unique(table[0], return_index=True)[1], axis=1)[1:]


def alarm_times(store: Store, run_ids: Sequence[int]) -> Floats:
    query = f"SELECT at FROM alarms WHERE {_CHOSEN} ORDER BY at"
    return numbers(store, query, (json.dumps(list(run_ids)),))[0]


def reevaluated(
    store: Store, run_ids: Sequence[int], metric: str, class_name: str | None
) -> Floats:
    """Return three rows: a run's id, a bin of the wait, and a metric's value there."""
    query = f"""SELECT run_id, bin, value FROM reevaluations
        WHERE {_CHOSEN} AND metric = ? AND class IS ? AND value IS NOT NULL"""
    return numbers(store, query, (json.dumps(list(run_ids)), metric, class_name))


def episode_note(store: Store, run_id: int, key: str) -> Floats:
    """Return two rows: the times of the episodes, and a number from their notes or NaN."""
    query = """SELECT at, CASE WHEN json_valid(notes) THEN
            CASE WHEN json_type(notes, :path) IN ('real', 'integer')
            THEN json_extract(notes, :path) END END
        FROM episodes WHERE run_id = :run ORDER BY at"""
    return numbers(store, query, {"run": run_id, "path": f"$.{key}"})


def runs_with_note(store: Store, run_ids: Sequence[int], key: str) -> set[int]:
    query = f"SELECT DISTINCT run_id FROM episodes WHERE {_CHOSEN} AND instr(notes, ?)"
    rows = store.rows(query, (json.dumps(list(run_ids)), f'"{key}":'))
    return {row["run_id"] for row in rows}


def noted_texts(store: Store, run_id: int, key: str, since: float) -> list[str]:
    """Return a note of each episode, from the one in force at a time up to the last example."""
    query = """SELECT json_extract(notes, :path) AS text FROM episodes
        WHERE run_id = :run AND json_valid(notes) AND text IS NOT NULL
        AND at <= (SELECT last_at FROM runs WHERE run_id = :run)
        AND at >= (SELECT coalesce(max(at), :since) FROM episodes
            WHERE run_id = :run AND at <= :since)
        ORDER BY at"""
    rows = store.rows(query, {"run": run_id, "path": f"$.{key}", "since": since})
    return [row["text"] for row in rows]


def failure_groups(store: Store) -> list[dict[str, Any]]:
    """Return the runs whose latest attempt failed, counted by scenario and error."""
    return store.rows(
        """SELECT scenario, error, min(variant) AS variant, count(*) AS runs FROM failures
        GROUP BY scenario, error ORDER BY min(failure_id)"""
    )


def numbers(store: Store, query: str, parameters: Any) -> Floats:
    """Return the result of a query as [column, row]."""
    with store.cursor(query, parameters) as rows:
        values = np.fromiter(chain.from_iterable(rows), float)
        return values.reshape(-1, len(rows.description)).T
