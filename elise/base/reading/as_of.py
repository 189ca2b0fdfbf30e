"""One run of a stored base as it stood at an earlier time."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from elise.base import schema, upgrading
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.base.storing.attributes import quoted
from elise.base.storing.connection import driver, explained
from elise.base.storing.record import ARRIVED, PENDING, UNSELECTED

_NOW = "(SELECT now FROM as_of)"
_TIMES = ("verified_at", "arrived_at", "provisional_at", "queued_at", "reviewed_at")
_OUTCOMES = """examples scored cold arrived unselected untrackable pending offered spent purged
    accuracy observed_accuracy test_accuracy positives early young blocks"""
_WITH_A_LABEL = """EXISTS (SELECT 1 FROM classifications k
    WHERE k.example_id = c.example_id AND k.true_code IS NOT NULL)"""
_SO_FAR = "example_id <= (SELECT max(example_id) FROM classifications)"
_LATEST_REVISION = """(SELECT code FROM revisions r WHERE r.run_id = c.run_id
    AND r.example_id = c.example_id ORDER BY position DESC LIMIT 1)"""


@contextmanager
def as_of(store: Store, run: RunRow, now: float | None) -> Iterator[None]:
    """Hide other runs, and all that happened after `now`, from every query made inside.

    Temporary views take the names of the tables, so the file is not touched. A class shows only
    once its label has been delivered, and as it was delivered. With None, nothing is hidden.
    """
    if now is None:
        yield
        return
    raw = driver(store.connection)
    views = _views(raw, run)
    try:
        with _temporary_changes(raw):
            raw.execute(
                "CREATE TEMP TABLE as_of AS SELECT ? AS now, ? AS past_drifts",
                (now, json.dumps([at for at in run.drift_points if at <= now])),
            )
            upgrading.stop_showing_as_current(raw)
            for name, query in views.items():
                raw.execute(f"CREATE TEMP VIEW {quoted(name)} AS {query}")
        yield
    finally:
        with _temporary_changes(raw):
            for name in views:
                raw.execute(f"DROP VIEW IF EXISTS temp.{quoted(name)}")
            raw.execute("DROP TABLE IF EXISTS temp.as_of")
            upgrading.show_as_current(raw)


@contextmanager
def _temporary_changes(raw: sqlite3.Connection) -> Iterator[None]:
    (read_only,) = raw.execute("PRAGMA query_only").fetchone()
    raw.execute("PRAGMA query_only = OFF")
    try:
        with explained("Cannot look at an earlier time"):
            yield
    finally:
        raw.execute(f"PRAGMA query_only = {read_only}")


def _views(raw: sqlite3.Connection, run: RunRow) -> dict[str, str]:
    def cut(table: str, condition: str, **changed: str) -> tuple[str, str]:
        names = schema.metadata.tables[table].columns.keys()
        shown = ", ".join(f"{changed.get(name, quoted(name))} AS {quoted(name)}" for name in names)
        rows = upgrading.current_rows(raw, table)
        return table, f"SELECT {shown} FROM {rows} c WHERE run_id = {run.id} AND {condition}"

    tables = [
        cut(
            "runs",
            "1",
            **dict.fromkeys(_OUTCOMES.split(), "NULL"),
            drift_points="(SELECT past_drifts FROM as_of)",
            last_at=f"min(last_at, {_NOW})",
        ),
        cut(
            "classifications",
            f"classified_at <= {_NOW}",
            **{name: f"CASE WHEN {name} <= {_NOW} THEN {name} END" for name in _TIMES},
            true_code=f"""CASE WHEN arrived_at <= {_NOW} THEN coalesce(oracle_code, true_code)
                WHEN {_LATEST_REVISION} IS NOT NULL THEN {_LATEST_REVISION}
                WHEN provisional_at <= {_NOW} THEN provisional_code END""",
            oracle_code="NULL",
            fate_code=_fate(run),
        ),
        cut("revisions", f"arrived_at <= {_NOW}"),
        cut("amounts", _WITH_A_LABEL),  # an amount such as a loss can give the class away
        cut("alarms", f"at <= {_NOW}"),
        cut("reevaluations", "0"),
        cut("purges", f"purged_at <= {_NOW}"),
        cut("episodes", f"at <= {_NOW}"),
        cut("curve_counts", f"at <= {_NOW}", scored="NULL", correct="NULL"),
        cut("scores", "0"),
    ]
    # A stored view would go on reading the stored tables, so each is made again.
    views = dict(schema.VIEWS)
    views["stream_ids"] = (
        f"SELECT * FROM {upgrading.current_rows(raw, 'stream_ids')} WHERE {_SO_FAR}"
    )
    if (name := run["attributes_view"]) is not None:
        views[name] = f"SELECT * FROM main.{quoted(name)} WHERE {_SO_FAR}"
    return dict(tables) | views


def _fate(run: RunRow) -> str:
    """A case that no reviewer took was pending for as long as one still might have."""
    passed_over_at = "classified_at"
    if "review" in run.settings:
        if per := run.span("review", "per"):
            first = 0.0 if run["dated"] else run["first_at"]
            passed_over_at = (
                f"{first} + {per} * (1 + CAST((classified_at - {first}) / {per} AS INT))"
            )
        wait = run.span("review", "longest_wait") or 0
        passed_over_at = f"coalesce(queued_at + {wait}, {passed_over_at})"
    return f"""CASE WHEN {schema.FIRST_ARRIVED_AT} <= {_NOW} THEN {ARRIVED}
        WHEN fate_code = {ARRIVED} THEN {PENDING}
        WHEN fate_code = {UNSELECTED} AND coalesce(queried, offered)
            AND {passed_over_at} > {_NOW} THEN {PENDING}
        ELSE fate_code END"""
