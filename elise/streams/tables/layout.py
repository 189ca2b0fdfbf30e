"""What the user says about the columns and rows of a table."""

from dataclasses import dataclass, replace
from typing import Any

from elise.core.errors import EliseError
from elise.streams.readers.table import Table


@dataclass(frozen=True)
class Layout:
    """The settings that turn a table into a stream. docs/data.md describes each."""

    class_: str | None = None
    time: str | None = None
    label_time: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    side_columns: tuple[str, ...] = ()  # flags and costs that other settings use
    date_format: str | None = None
    day_first: bool | None = None
    timezone: str | None = None
    initial: int = 0
    examples: int | None = None
    drift_seed: int | None = None  # of an induced drift


def resolve(layout: Layout, table: Table) -> Layout:
    """Return the layout with a class, and with each column named as the table names it."""
    if not table.columns:
        raise EliseError(f"{table.name} has no columns. It needs a class and attributes.")
    if len(table.columns) < 2 and table.format.startswith("text"):
        raise EliseError(
            f"{table.name} has only the column {next(iter(table.columns))[:60]!r}. "
            "If values are separated unusually, set delimiter."
        )
    class_ = layout.class_ or table.class_ or list(table.columns)[-1]
    changes: dict[str, Any] = {"class_": table.find(class_, "class")}
    for key, value in vars(layout).items():
        if key in ("time", "label_time") and value is not None:
            changes[key] = table.find(value, key)
        elif isinstance(value, tuple):
            setting = "another table of the scenario" if key == "side_columns" else key
            changes[key] = tuple(table.find(name, setting) for name in value)
    resolved = replace(layout, **changes)
    _refuse_clashes(resolved, table.name, class_is_default=layout.class_ is None)
    return resolved


def _refuse_clashes(layout: Layout, where: str, class_is_default: bool) -> None:
    clashes = [
        *(("class_", other) for other in ("time", "label_time", "keep")),
        *((other, "keep") for other in ("time", "label_time", "ignore")),
        ("nominal", "numeric"),
        *[("class_", "ignore")] * class_is_default,
    ]
    for keys in clashes:
        values = [getattr(layout, key) for key in keys]
        one, other = (set(v) if isinstance(v, tuple) else {v} - {None} for v in values)
        if both := sorted(one & other):
            first, second = (key.rstrip("_") for key in keys)
            advice = "Take it out of one."
            if first == "class" and class_is_default:
                advice = "By default the class is the last column: set class to the right one."
            raise EliseError(
                f"{where}: the column {both[0]!r} is both {first} and {second}. {advice}"
            )
