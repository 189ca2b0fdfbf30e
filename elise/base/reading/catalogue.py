"""The tables and columns that a base really has, for messages about those that it has not."""

import re
from typing import Any

from elise.base import schema
from elise.base.store import Store
from elise.base.storing.attributes import quoted
from elise.core.errors import EliseError, suggest

PUBLIC = (
    "runs", "examples", "episodes", "curves", "metrics", "deliveries", "probabilities", "failures",
)  # fmt: skip

# Text, comments and other quoting are matched only so that a quote inside them is passed over.
_DOUBLE_QUOTED = re.compile(
    r"""'[^']*'|--.*|/\*(?s:.*?)(?:\*/|\Z)|`[^`]*`|\[[^\]]*\]"""
    r"""|(?:=|<>|\blike)\s*"(?:[^"]|"")*"|"(?P<name>(?:[^"]|"")*)["]""",
    re.IGNORECASE,
)
_UNKNOWN = re.compile(r"no such (table|column): (.*)\.$", re.DOTALL)


def table_names(store: Store) -> list[str]:
    """Return every table and view, with those that users want first."""
    query = (
        "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') ORDER BY type DESC, rowid"
    )
    stored = [row["name"] for row in store.rows(query)]
    return list(dict.fromkeys([*PUBLIC, *schema.VIEWS, *stored, *schema.metadata.tables]))


def declared_types(store: Store, table: str) -> dict[str, str]:
    """Return the columns of a table or view. One that is computed may have no type."""
    return {row["name"]: row["type"] for row in store.rows(f"PRAGMA table_info({quoted(table)})")}


def check_names(store: Store, query: str, parameters: Any = ()) -> None:
    """Refuse a query that names an unknown table or column, and list the real ones.

    SQLite takes an unknown name in double quotes for text, so that `avg("acuracy")` is 0. That is
    refused too, except after `=`, `<>` or LIKE, where text is what people mean.
    """
    try:
        store.rows(f"EXPLAIN {_DOUBLE_QUOTED.sub(_strictly_quoted, query)}", parameters)
    except EliseError as error:  # the query itself will report any other kind
        if found := _UNKNOWN.search(str(error)):
            raise EliseError(_advice(store, query, *found.groups())) from None


def _strictly_quoted(match: re.Match[str]) -> str:
    if match["name"] is None:
        return match[0]
    return "`" + match["name"].replace('""', '"').replace("`", "``") + "`"


def _advice(store: Store, query: str, kind: str, name: str) -> str:
    tables, bare = table_names(store), name.rpartition(".")[2]
    if kind == "table":
        return f"The base has no table {name!r}. {suggest(bare, tables)}"
    words = set(re.findall(r"\w+", query.lower()))
    lines = [f"The query names the column {name!r}, and there is none."]
    for table in (table for table in tables if table in words):
        lines.append(f"In {table}: {suggest(bare, declared_types(store, table))}")
    if quoted(name) in query:
        lines.append("If it is meant as text, put it in single quotes.")
    return "\n".join(lines)
