"""The queries behind `elise export`."""

from typing import NamedTuple

from elise.base.reading.catalogue import declared_types, table_names
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.base.storing.attributes import quoted
from elise.core.errors import EliseError, suggest

TIME = "TIME"  # a REAL that is a point in the stream's time
_TIMES = ("at", "since", "score_from", "true_until")
_DELIVERED_CLASS = """(SELECT name FROM class_names n WHERE n.run_id = c.run_id
    AND n.code = coalesce(c.oracle_code, c.true_code))"""


class Selection(NamedTuple):
    query: str
    types: dict[str, str]  # of each column: INTEGER, REAL, TEXT or TIME


def whole_table(store: Store, table: str, run: RunRow | None = None) -> Selection:
    """Select a table or view, for one run if it has a `run_id`."""
    if table not in (tables := table_names(store)):
        raise EliseError(f"The base has no table {table!r}. {suggest(table, tables)}")
    types = declared_types(store, table)
    rows = quoted(table)
    of_runs = "run_id" in types and not table.startswith("attributes_")
    if of_runs and run is not None:
        rows = f"(SELECT * FROM {rows} WHERE run_id = {run.id})"
    for name, declared in types.items():
        if of_runs and (name in _TIMES or name.endswith("_at")):
            types[name] = TIME
        elif not declared:
            query = (
                f"SELECT typeof({quoted(name)}) AS type FROM {rows} WHERE type != 'null' LIMIT 1"
            )
            found = store.rows(query)
            absent = "REAL" if of_runs and name.endswith("accuracy") else "TEXT"
            types[name] = found[0]["type"].upper() if found else absent
    return Selection(f"SELECT * FROM {rows}", types)


def all_runs_are_dated(store: Store) -> bool:
    return bool(store.rows("SELECT min(dated) AS dated FROM runs")[0]["dated"])


def examples(store: Store, run: RunRow) -> Selection:
    """Select a run's examples, with a log's own ids if it has any."""
    query, types = whole_table(store, "examples", run)
    if store.rows("SELECT 1 FROM ids WHERE run_id = ? LIMIT 1", (run.id,)):
        query, types = f"{query} JOIN ids USING (run_id, example_id)", types | {"id": "TEXT"}
    return Selection(f"{query} ORDER BY example_id", types)


def log(run: RunRow) -> Selection:
    query = f"""SELECT example_id, classified_at, arrived_at, {_DELIVERED_CLASS}
        FROM classifications c WHERE run_id = {run.id} ORDER BY example_id"""
    return Selection(
        query, {"example_id": "INTEGER", "time": TIME, "label_time": TIME, "class": "TEXT"}
    )


def river(run: RunRow) -> Selection:
    """Number all classifications and arrivals in the order in which they take effect.

    River reveals a label that is due at the very moment of an example, and ELISE only one that is
    due before. Counting events leaves no ties, and no rounding in `moment + delay`. A label that
    never came is due after the last event. SQLite sorts on disk, so memory stays bounded.
    """
    own = f"FROM classifications c WHERE run_id = {run.id}"
    end = f"(SELECT 2 * count(*) + 1 {own})"
    query = f"""
        WITH events AS (
            SELECT example_id, classified_at AS at, 0 AS is_label, {_DELIVERED_CLASS} AS class {own}
            UNION ALL
            SELECT example_id, arrived_at, 1, NULL {own} AND arrived_at IS NOT NULL
        ), numbered AS (
            SELECT example_id, class,
                row_number() OVER (ORDER BY at, is_label, example_id) AS position FROM events
        )
        SELECT example_id, min(position),
            CASE count(*) WHEN 2 THEN max(position) ELSE {end} END - min(position), max(class)
        FROM numbered GROUP BY example_id ORDER BY example_id"""
    types = dict.fromkeys(("example_id", "moment", "delay"), "INTEGER")
    return Selection(query, types | {"class": "TEXT"})
