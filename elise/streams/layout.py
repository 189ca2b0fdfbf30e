"""What the user says about the columns and rows of a table."""

from dataclasses import dataclass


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
