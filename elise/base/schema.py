"""The tables and views of a stored base. docs/base.md explains each column."""

import sqlite3
from functools import cache
from typing import Any

from sqlalchemy import REAL, Column, Integer, MetaData, Table, Text
from sqlalchemy.dialects.sqlite import dialect
from sqlalchemy.schema import CreateTable

from elise.base.storing.record import FATES

APPLICATION_ID = 0x454C4953  # "ELIS"
FORMAT_VERSION = 2

metadata = MetaData()


def _table(
    name: str,
    key: str,
    integers: str = "",
    reals: str = "",
    texts: str = "",
    added: dict[str, Any] | None = None,
) -> Table:
    """Declare a table from lists of column names. The `key` columns are among them.

    Columns that were `added` since format 1 come last, as they do in an upgraded base.
    """
    kinds: dict[str, Any] = dict.fromkeys(key.split())
    for names, kind in ((integers, Integer), (texts, Text), (reals, REAL)):
        kinds |= dict.fromkeys(names.split(), kind)
    for names, kind in (added or {}).items():
        kinds |= dict.fromkeys(names.split(), kind)
    columns = [Column(c, kind, primary_key=c in key.split()) for c, kind in kinds.items()]
    return Table(name, metadata, *columns, sqlite_strict=True, sqlite_with_rowid=" " not in key)


runs = _table(
    "runs",
    key="run_id",
    integers="""run_id repeat seed examples initial scored cold arrived unselected untrackable
        pending offered spent purged dated replayable replay_of""",
    texts="""scenario stream learner strategy variant study record attributes_view classes
        drift_points settings versions inputs fingerprint""",
    reals="accuracy observed_accuracy test_accuracy budget first_at last_at period",
    added={
        "positive costs data blocks": Text,
        "positives guesses early young": Integer,
        "score_from true_until horizon mature_after cpu_seconds": REAL,
        "peak_memory": Integer,
    },
)
failures = _table(
    "failures",
    key="failure_id",
    integers="failure_id repeat seed",
    texts="scenario variant study settings fingerprint failed_at error traceback",
)
streams = _table("streams", key="stream_id", integers="stream_id", texts="digest attributes")
nominal_values = _table(
    "nominal_values",
    key="stream_id attribute code",
    integers="stream_id attribute code",
    texts="value",
)
_table("class_names", key="run_id code", integers="run_id code", texts="name")
_table(
    "classifications",
    key="run_id example_id",
    integers="""run_id example_id concept predicted_code true_code fate_code belief_id offered
        queried provisional_code oracle_code""",
    reals="""classified_at verified_at arrived_at provisional_at utility chance queued_at
        reviewed_at""",
)
_table(
    "revisions",
    key="run_id example_id position",
    integers="run_id example_id position code",
    reals="arrived_at",
)
_table(
    "amounts",
    key="run_id name example_id",
    integers="run_id example_id",
    texts="name",
    reals="amount",
)
_table("stream_ids", key="stream_id example_id", integers="stream_id example_id", texts="id")
_table(
    "beliefs", key="run_id belief_id code", integers="run_id belief_id code", reals="probability"
)
_table("purges", key="run_id example_id", integers="run_id example_id", reals="purged_at")
_table(
    "episodes",
    key="run_id at",
    integers="run_id batch_size retained purged",
    reals="at test_accuracy bayes_rate",
    texts="notes",
)
_table(
    "curve_counts",
    key="run_id point",
    integers="""run_id point examples scored correct observed observed_correct offered spent
        in_flight""",
    reals="since at bayes_rate",
)
_table(
    "scores",
    key="run_id position",
    integers="run_id position",
    texts="reading metric class reason",
    reals="value coverage",
    added={"by_block": Text, "low high": REAL},
)
_table("alarms", key="run_id position", integers="run_id position", reals="at")
_table(
    "reevaluations",
    key="run_id position",
    integers="run_id position bin",
    texts="metric class",
    reals="value",
)


def _class(code: str) -> str:
    return f"(SELECT name FROM class_names n WHERE n.run_id = c.run_id AND n.code = {code})"


_FATE = " ".join(f"WHEN {code} THEN '{fate}'" for code, fate in enumerate(FATES))
_ORACLE_CLASS = _class("coalesce(c.oracle_code, c.true_code)")

FIRST_ARRIVED_AT = """coalesce(provisional_at, (SELECT min(arrived_at) FROM revisions r
    WHERE r.run_id = c.run_id AND r.example_id = c.example_id), arrived_at)"""

VIEWS = {
    "examples": f"""
        SELECT run_id, example_id, predicted_code IS NULL AS initial, concept, classified_at,
            {_class("c.predicted_code")} AS predicted_class,
            {_class("c.true_code")} AS true_class,
            CASE fate_code {_FATE} END AS fate,
            verified_at,
            {FIRST_ARRIVED_AT} AS arrived_at,
            (SELECT purged_at FROM purges p
                WHERE p.run_id = c.run_id AND p.example_id = c.example_id) AS purged_at,
            (SELECT at FROM episodes e
                WHERE e.run_id = c.run_id AND e.at <= c.classified_at AND e.batch_size > 0
                AND c.predicted_code >= 0 ORDER BY at DESC LIMIT 1) AS episode_at,
            offered, utility, queried, chance, queued_at, reviewed_at
        FROM classifications c""",
    "deliveries": f"""
        SELECT run_id, example_id, provisional_at AS arrived_at,
            {_class("c.provisional_code")} AS class, 1 AS provisional
        FROM classifications c WHERE provisional_at IS NOT NULL
        UNION ALL
        SELECT run_id, example_id, arrived_at, {_class("c.code")}, 0 FROM revisions c
        UNION ALL
        SELECT run_id, example_id, arrived_at, {_ORACLE_CLASS}, 0
        FROM classifications c WHERE arrived_at IS NOT NULL""",
    "ids": """
        SELECT run_id, example_id, id FROM runs
        JOIN stream_ids ON stream_id = CAST(substr(attributes_view, 12) AS INTEGER)""",
    "probabilities": """
        SELECT c.run_id, example_id, name AS class, coalesce(probability, 0.0) AS probability
        FROM classifications c JOIN class_names n ON n.run_id = c.run_id
        LEFT JOIN beliefs b
            ON b.run_id = c.run_id AND b.belief_id = c.belief_id AND b.code = n.code
        WHERE c.belief_id IS NOT NULL""",
    "curves": """
        SELECT run_id, since, at, examples, scored, 1.0 * correct / scored AS accuracy,
            observed, max(0.0, min(1.0, 1.0 * observed_correct / observed)) AS observed_accuracy,
            bayes_rate, in_flight, offered, spent
        FROM curve_counts""",
    "metrics": """
        SELECT run_id, reading, metric, class, value, coverage, reason, low, high FROM scores""",
}


@cache
def table_definitions() -> dict[str, str]:
    """Compiling these costs more than a short run does."""
    tables = metadata.tables.items()
    return {name: str(CreateTable(table).compile(dialect=dialect())) for name, table in tables}


def create(raw: sqlite3.Connection) -> None:
    for statement in table_definitions().values():
        raw.execute(statement)
    # Without it, `episode_at` would walk back over every episode that was only tested.
    raw.execute(
        "CREATE INDEX learning_episodes ON episodes (run_id, at, batch_size) WHERE batch_size > 0"
    )
    raw.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    complete(raw)


def complete(raw: sqlite3.Connection) -> None:
    """Give a base that has all its tables its views and its version."""
    for name, query in VIEWS.items():
        raw.execute(f"DROP VIEW IF EXISTS main.{name}")
        raw.execute(f"CREATE VIEW main.{name} AS {query}")
    raw.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
