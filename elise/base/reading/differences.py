"""Where one stored run differs from another."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from elise.base import schema
from elise.base.store import Store

_RELATIVE_TOLERANCE = 1e-12  # another processor may round a sum differently
_BOOKKEEPING = {"run_id", "record", "settings", "versions", "inputs", "fingerprint", "replay_of"}
_BOOKKEEPING |= {"attributes_view", "stream", "learner", "strategy", "replayable"}
_BOOKKEEPING |= {"cpu_seconds", "peak_memory", "guesses"}
_NOT_IN_FORMAT_1 = {"data", "blocks", "by_block", "positives", "early", "horizon"}
# Each table's name for users, and the columns that find and name a row
_TABLES = {
    "runs": ("runs", ""),
    "scores": ("metrics", "reading metric class"),
    "episodes": ("episodes", "at"),
    "curve_counts": ("curves", "at"),
    "classifications": ("examples", "example_id"),
    "revisions": ("deliveries", "example_id"),
    "purges": ("examples", "example_id"),
}


class ColumnDifference(NamedTuple):
    table: str
    column: str
    rows: int  # that differ
    first: str  # the first of them
    stored: Any
    replayed: Any


def differences(store: Store, stored: int, replayed: int) -> Iterator[ColumnDifference]:
    """Look for each row of the stored run in the other, which may hold more detail."""
    runs = {"stored": stored, "replayed": replayed}
    for table, (shown, naming) in _TABLES.items():
        columns = schema.metadata.tables[table].columns
        keys = [c.name for c in columns if c.primary_key and c.name != "run_id"]
        values = [c.name for c in columns if not c.primary_key and c.name not in _BOOKKEEPING]
        joined = " AND ".join(["b.run_id = :replayed", *(f"a.{key} = b.{key}" for key in keys)])
        pairs = f"FROM {table} a LEFT JOIN {table} b ON {joined} WHERE a.run_id = :stored"
        counts = ", ".join(f"total({_differs(name)}) AS {name}" for name in values)
        for name, count in store.rows(f"SELECT {counts} {pairs}", runs)[0].items():
            if count:
                first = f"SELECT a.*, b.{name} AS other {pairs} AND {_differs(name)} LIMIT 1"
                row = store.rows(first, runs)[0]
                where = " ".join(
                    _named(key, row[key]) for key in naming.split() if row[key] is not None
                )
                yield ColumnDifference(shown, name, int(count), where, row[name], row["other"])


def _differs(column: str) -> str:
    a, b = f"a.{column}", f"b.{column}"
    close = f"typeof({a}) = 'real' AND abs({a} - {b}) <= {_RELATIVE_TOLERANCE} * abs({a})"
    known = f"{a} IS NOT NULL" if column in _NOT_IN_FORMAT_1 else "1"
    return f"({known} AND {a} IS NOT {b} AND NOT coalesce({close}, 0))"


def _named(key: str, value: Any) -> str:
    return value if isinstance(value, str) else f"{key} {value:.12g}"
