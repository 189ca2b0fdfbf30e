"""Bases of format 1. They are read as if they had format 2, and upgraded when written to.

Format 2 only adds tables and columns. So an upgrade rewrites no example, and changes no value.
"""

import json
import sqlite3
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from elise.base import schema
from elise.core.time import parse_stored_duration

# What the added columns of `runs` hold for a run of format 1. The others stay NULL.
_FILLED = {
    name: f"from_format_1('{name}', settings, classes)"
    for name in ("positive", "costs", "score_from", "mature_after")
} | {"guesses": "1", "young": "0"}
# The names by which format 1 knew the positive class. They must not follow today's rule.
_AFFIRMATIVE = {"1", "1.0", "+1", "+", "true", "t", "yes", "y", "positive", "pos", "p"}
_NEGATIVE = {"0", "0.0", "-1", "-1.0", "-", "false", "f", "no", "n", "negative", "neg"}


def upgrade(raw: sqlite3.Connection) -> None:
    """Bring the file to the current format, inside the caller's transaction."""
    stop_showing_as_current(raw)
    if _is_current(raw):
        return
    for table, definition in schema.table_definitions().items():
        if not (stored := _stored_columns(raw, table)):
            raw.execute(definition)
            continue
        for column in schema.metadata.tables[table].columns:
            if column.name not in stored:
                raw.execute(f"ALTER TABLE main.{table} ADD COLUMN {column.name} {column.type}")
    raw.execute(f"UPDATE runs SET {', '.join(f'{k} = {v}' for k, v in _FILLED.items())}")
    schema.complete(raw)


def show_as_current(raw: sqlite3.Connection) -> None:
    """Let temporary views stand in for what an old file lacks. The file is not touched."""
    if _is_current(raw):
        return
    raw.create_function("from_format_1", 3, _from_format_1, deterministic=True)
    for table in schema.metadata.tables:
        if (rows := current_rows(raw, table)) != f"main.{table}":
            raw.execute(f"CREATE TEMP VIEW {table} AS SELECT * FROM {rows}")
    for name, query in schema.VIEWS.items():
        raw.execute(f"CREATE TEMP VIEW {name} AS {query}")


def stop_showing_as_current(raw: sqlite3.Connection) -> None:
    query = "SELECT name FROM sqlite_temp_master WHERE type = 'view'"
    for (name,) in raw.execute(query).fetchall():
        raw.execute(f"DROP VIEW temp.{name}")


def current_rows(raw: sqlite3.Connection, table: str) -> str:
    """Return what to select from, for a stored table with all its current columns."""
    stored, names = _stored_columns(raw, table), schema.metadata.tables[table].columns.keys()
    if stored == names:
        return f"main.{table}"
    shown = (name if name in stored else f"{_FILLED.get(name, 'NULL')} AS {name}" for name in names)
    return f"(SELECT {', '.join(shown)} {f'FROM main.{table}' if stored else 'WHERE 0'})"


def _is_current(raw: sqlite3.Connection) -> bool:
    return raw.execute("PRAGMA user_version").fetchone()[0] == schema.FORMAT_VERSION


def _stored_columns(raw: sqlite3.Connection, table: str) -> list[str]:
    return [column[1] for column in raw.execute(f"PRAGMA main.table_info({table})")]


def _from_format_1(column: str, settings: str, classes: str) -> Any:
    return _resolved(settings, classes)[column]


@lru_cache(maxsize=100)
def _resolved(settings_json: str, classes_json: str) -> dict[str, Any]:
    """Return what ELISE 0.1.0 made of a run's settings."""
    settings, classes = json.loads(settings_json), json.loads(classes_json)
    metrics = settings.get("metrics", {})
    score_from = metrics.get("score_from")
    if isinstance(score_from, str):
        moment = datetime.fromisoformat(score_from)
        score_from = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    wait = None if settings.get("instant") else settings.get("learner", {}).get("mature_after")
    return {
        "positive": _positive(metrics.get("positive"), classes),
        "costs": _costs(metrics.get("costs"), classes),
        "score_from": score_from,
        "mature_after": parse_stored_duration(wait) if isinstance(wait, str) else wait,
    }


def _positive(given: Any, classes: list[str]) -> str | None:
    if given is not None:
        return classes[_code(str(given), classes)]
    if len(classes) != 2:
        return None
    others = [name for name in classes if name.lower() not in _NEGATIVE]
    return others[0] if len(others) == 1 and others[0].lower() in _AFFIRMATIVE else classes[1]


def _costs(given: dict[str, dict[str, Any]] | None, classes: list[str]) -> str | None:
    if given is None:
        return None
    table = [[0.0] * len(classes) for _ in classes]
    for true, row in given.items():
        for predicted, cost in row.items():
            table[_code(true, classes)][_code(predicted, classes)] = cost
    return json.dumps(table)


def _code(name: str, classes: list[str]) -> int:
    if name in classes:
        return classes.index(name)
    return [known.lower() for known in classes].index(name.lower())
