"""What the user says about the columns and rows of a table."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from elise.core.errors import EliseError
from elise.core.words import listed
from elise.streams.readers.table import Table, named

LABEL_KEYS = ("label_time", "positive_time", "label_delay")  # the ways to say when a label came


@dataclass(frozen=True)
class Layout:
    """The settings that turn a table into a stream. docs/data.md and docs/logs.md describe each."""

    class_: str | None = None
    time: str | None = None
    label_time: str | None = None
    positive_time: str | None = None
    label_delay: str | None = None
    delay_unit: str | None = None
    reported: str | Literal[False] | None = None
    on: str | None = None
    id: str | None = None
    score: str | None = None
    horizon: float | str | None = None
    as_of: float | str | None = None
    open: tuple[str, ...] = ()
    bad_rows: float = 0.01
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    side_columns: tuple[str, ...] = ()  # flags and costs that other settings use
    flags: tuple[str, ...] = ()  # those of them that are no attributes
    keys: tuple[str, ...] = ()  # the columns of `history`
    date_format: str | None = None
    day_first: bool | None = None
    timezone: str | None = None
    initial: int = 0
    examples: int | None = None
    drift_seed: int | None = None  # of an induced drift
    live: bool = False  # read to estimate the young rows: all may be young, and hindsight is barred

    @property
    def label_column(self) -> str | None:
        """The column that says when each label came."""
        return self.label_time or self.positive_time or self.label_delay


def resolve(layout: Layout, table: Table, labels: Table | None = None) -> Layout:
    """Return the layout with its class, and with each column named as its table names it."""
    _require_columns(table)
    source = labels or table
    changes: dict[str, Any] = {}
    for key in ("time", "on", "id", "score", *LABEL_KEYS):
        if (name := getattr(layout, key)) is not None:
            changes[key] = (source if key in LABEL_KEYS else table).find(name, key)
    for key in ("ignore", "keep", "numeric"):
        changes[key] = tuple(table.find(name, key) for name in getattr(layout, key))
    changes["nominal"] = tuple(
        (source if named(name, list(source.columns)) else table).find(name, "nominal")
        for name in layout.nominal
    )
    for key, setting in (("flags", "another table of the scenario"), ("side_columns", "costs")):
        changes[key] = tuple(table.find(name, setting) for name in getattr(layout, key))
    changes["keys"] = tuple(table.find(name, "history") for name in layout.keys)
    resolved = replace(layout, **changes)
    resolved = replace(resolved, class_=_class(resolved, table, labels))
    _refuse_clashes(resolved, table.name, layout.class_ is None, joined=labels is not None)
    return resolved


def _require_columns(table: Table) -> None:
    if not table.columns:
        raise EliseError(f"{table.name} has no columns. It needs a class and attributes.")
    if len(table.columns) < 2 and table.format.startswith("text"):
        raise EliseError(
            f"{table.name} has only the column {next(iter(table.columns))[:60]!r}. "
            "If values are separated unusually, set delimiter."
        )


def _class(layout: Layout, table: Table, labels: Table | None) -> str | None:
    """Return the class column, or None if being reported is all that tells the classes apart."""
    if layout.positive_time is not None:
        return None
    if labels is None:
        return table.find(layout.class_ or table.class_ or list(table.columns)[-1], "class")
    if layout.class_ is not None:
        return labels.find(layout.class_, "class")
    taken = (labels.find(str(layout.on), "on"), layout.label_column)
    others = [name for name in labels.columns if name not in taken]
    if len(others) > 1:
        raise EliseError(
            f"{labels.name}: any of the columns {listed(map(repr, others))} could be the class. "
            "Set class or, if every row is a report of the same outcome, name the column of "
            "times as positive_time."
        )
    return others[0] if others else None


def _refuse_clashes(layout: Layout, where: str, class_is_default: bool, joined: bool) -> None:
    clashes = [("class_", key) for key in LABEL_KEYS]
    clashes += [("keep", key) for key in ("time", "ignore", "id", "on")]
    clashes += [("score", key) for key in ("time", "ignore", "id", "on", "nominal")]
    clashes += [("nominal", "numeric")]
    if not joined:
        clashes += [("class_", key) for key in ("time", "keep", "id", "score")]
        clashes += [(key, other) for key in LABEL_KEYS for other in ("keep", "score")]
    if not joined and class_is_default:
        clashes += [("class_", "ignore")]
    for keys in clashes:
        values = [getattr(layout, key) for key in keys]
        one, other = (set(v) if isinstance(v, tuple) else {v} - {None} for v in values)
        if both := sorted(one & other):
            first, second = (key.rstrip("_") for key in keys)
            advice = "Take it out of one."
            if first == "class" and class_is_default:
                advice = "By default the class is the last column: set class to the right one."
                if second == "label_time":
                    advice += " If the log has none, name this column as positive_time."
            raise EliseError(
                f"{where}: the column {both[0]!r} is both {first} and {second}. {advice}"
            )
