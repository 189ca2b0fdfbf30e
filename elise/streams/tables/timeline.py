"""The event times and label times of a table, in one unit and checked against each other."""

from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from elise.core.arrays import Floats
from elise.core.errors import EliseError
from elise.core.time import format_moment
from elise.streams.readers.columns import Numbers, Text, Times, as_text
from elise.streams.readers.dates import UnsettledOrder, looks_like_dates, read_dates
from elise.streams.readers.numbers import read_numbers
from elise.streams.readers.table import Table, blank
from elise.streams.tables.layout import Layout

# For each way of counting time: the seconds in its unit, and its reading at the start of 1970.
_COUNTS = {"unix": (1, 0), "unix_ms": (1e-3, 0), "excel": (86_400, 25_569)}
_YEARS_WITH_ZONES = (-62_104_060_800, 253_370_678_400)  # the years 2 to 9998, in Unix seconds
_YEAR_2099, _THIRTY_YEARS = 4_070_822_400, 946_728_000  # from its eve, to allow for zones
# Dates that are written in digits alone, and the numbers between which they lie.
_DIGITS = {
    "%Y%m": (1900_01, 2100_12),
    "%Y%m%d": (1900_01_01, 2100_12_31),
    "%Y%m%d%H%M%S": (1900_01_01_000000, 2100_12_31_235959),
}


@dataclass
class Timeline:
    """Times in file order, with NaN for a label time that is empty."""

    times: Floats | None = None
    label_times: Floats | None = None
    date_format: str | None = None  # None where times are plain numbers
    day_first: bool | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def dated(self) -> bool:
        return self.date_format is not None


def read_timeline(table: Table, layout: Layout, n_rows: int) -> Timeline:
    """Return the times of the first `n_rows` rows. Any further rows are those of test files."""
    timeline = Timeline(day_first=layout.day_first)
    names = [name for name in (layout.time, layout.label_time) if name is not None]
    if not names:
        return timeline
    for name in names:  # either column can settle the order of day and month for both
        with suppress(UnsettledOrder):
            if len(names) > 1 and timeline.day_first is None:
                timeline.day_first = _day_first(table, name, layout)
    columns = {name: _read_column(table, name, layout, timeline.day_first) for name in names}
    filled = {name: column for name, column in columns.items() if not column.missing().all()}
    dates = {name: column for name, column in filled.items() if isinstance(column, Times)}
    if dates and len(dates) < len(filled):
        raise EliseError(
            f"{table.name}: of the columns {names[0]!r} and {names[1]!r}, only one holds "
            "date-times. The label time is a moment, not a delay: write both the same way."
        )
    _refuse_unknown_zone(table, dates, layout.timezone)
    timeline.date_format = " and ".join(dict.fromkeys(c.format for c in dates.values())) or None
    for name, column in columns.items():
        values = np.asarray(column.values[:n_rows], float)
        if isinstance(column, Times) and layout.timezone:
            is_label = name == layout.label_time
            values = in_zone(column, layout.timezone, is_label, timeline.notes)[:n_rows]
        if name == layout.time:
            timeline.times = values
        if name == layout.label_time:
            timeline.label_times = values
    if timeline.dated:
        _empty_far_label_times(timeline)
    _check(table, layout, timeline)
    if not timeline.dated and timeline.times is not None:
        timeline.notes += _could_be_dates(timeline.times)
    return timeline


def _empty_far_label_times(timeline: Timeline) -> None:
    """Databases write "not yet" as a date far ahead, such as 2099-12-31 or 9999-12-31."""
    if timeline.times is None or timeline.label_times is None:
        return
    never = timeline.label_times >= max(_YEAR_2099, np.fmax.reduce(timeline.times) + _THIRTY_YEARS)
    if never.any():
        timeline.label_times = np.where(never, np.nan, timeline.label_times)
        timeline.notes.append(f"Label times in the far future count as empty ({never.sum():,}).")


def _day_first(table: Table, name: str, layout: Layout) -> bool | None:
    column = table.columns[name]
    if layout.date_format or not isinstance(column, Text) or not looks_like_dates(column):
        return None
    some = np.linspace(0, len(column.words) - 1, min(len(column.words), 5_000)).astype(int)
    try:
        found = read_dates(Text(np.arange(len(some)), column.words.take(some)), name, str).format
    except EliseError:  # the whole column is read next, and gives the line
        return None
    return found.startswith("%d") if found[:2] in ("%d", "%m") and "%m" in found else None


def _read_column(
    table: Table, name: str, layout: Layout, day_first: bool | None
) -> Numbers | Times:
    column = table.columns[name]
    date_format = layout.date_format or table.date_formats.get(name)
    if isinstance(column, Times):
        return column
    if isinstance(column, Text) and column.missing().all():
        return blank(table.n_rows)
    if date_format is not None and date_format not in _COUNTS:
        return read_dates(as_text(column), name, table.where, date_format)
    if isinstance(column, Text):
        if looks_like_dates(column):
            return read_dates(column, name, table.where, day_first=day_first)
        numbers = read_numbers(column, name, table.where, table.decimal, required=False)
        if numbers is None:
            row, word = column.first_row(np.ones(len(column.words), bool))
            raise EliseError(
                f"{table.where(row)}: the column {name!r} starts with {word[:80]!r}, and is "
                "neither numbers nor date-times in a known spelling. Correct it, or set "
                'date_format, such as "%d/%m/%Y %H:%M".'
            )
        column = numbers
    if date_format is not None:
        unit, origin = _COUNTS[date_format]
        seconds = ((column.values - float(origin)) * unit).round(3 if date_format == "excel" else 6)
        return Times(seconds, date_format == "excel", date_format)
    least, most = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    for digits, (first, last) in _DIGITS.items():
        if first <= least <= most <= last:
            with suppress(EliseError):
                return read_dates(as_text(column), name, table.where, digits)
    return column


def _refuse_unknown_zone(table: Table, dates: dict[str, Times], timezone: str | None) -> None:
    if timezone is not None or all(column.local is True for column in dates.values()):
        return
    for name, column in dates.items():
        if np.any(column.local):
            row = int((column.local & ~column.missing()).argmax())
            raise EliseError(
                f"{table.where(row)}: the time in the column {name!r} has no zone, but other "
                'times have one. Set timezone, such as "UTC" or "Europe/London".'
            )


def in_zone(column: Times, zone: str, late: bool, notes: list[str]) -> Floats:
    """Return Unix seconds, taking the times that have no zone as the clock times of `zone`.

    Of an hour that came twice, a label takes the `late` one and an event the early one, so
    that no label is seen early. A time that the clocks skipped becomes the moment they jumped.
    """
    local = column.local & ~column.missing()
    whole = np.floor(column.values[local]).clip(*_YEARS_WITH_ZONES)
    clock = pd.DatetimeIndex(whole.astype(np.int64).astype("datetime64[s]"))
    both = [
        clock.tz_localize(zone, np.full(len(clock), summer), "shift_forward").as_unit("s").asi8
        for summer in (True, False)
    ]
    skipped = clock.tz_localize(zone, np.ones(len(clock), bool), "NaT").isna()
    seconds = column.values.copy()
    seconds[local] += (np.maximum if late else np.minimum)(*both) - whole
    kind, taken = ("Label", "second") if late else ("Event", "first")
    if twice := int((both[0] != both[1]).sum()):
        notes.append(f"{kind} times that came twice in {zone} count as the {taken} ({twice:,}).")
    if skipped.any():
        notes.append(f"{kind} times that {zone} skipped move forward ({skipped.sum():,}).")
    return seconds


def _check(table: Table, layout: Layout, timeline: Timeline) -> None:
    times, label_times = timeline.times, timeline.label_times
    assert times is not None
    if not np.isfinite(times).all():
        raise EliseError(
            f"{table.where(int(np.isfinite(times).argmin()))}: the time in the column "
            f"{layout.time!r} is empty or infinite. Every row needs one: fill it in, or remove "
            "the row."
        )
    if label_times is None or not (early := label_times < times).any():
        return
    row = int(early.argmax())
    label, event = (_spelled(values[row], timeline.dated) for values in (label_times, times))
    advice = "Correct the row, or check that the two time columns are not swapped."
    if timeline.dated and not layout.timezone and (times - label_times)[early].max() <= 3600:
        advice += " If the clocks went back then, set timezone."
    if timeline.dated and not np.nansum(label_times % 86_400):
        advice += " A date without a time of day counts as the start of that day."
    others = f" That is so in {early.sum():,} rows." * bool(early.sum() > 1)
    raise EliseError(
        f"{table.where(row)}: the label time ({label}) is before the event time ({event})."
        f"{others} {advice}"
    )


def _could_be_dates(times: Floats) -> list[str]:
    first, last = times.min(), times.max()
    return [
        f'The times are taken as plain numbers. If they are dates, set date_format = "{name}".'
        for name, (unit, origin) in _COUNTS.items()
        if (first - origin) * unit > 6e8 and (last - origin) * unit < 2.2e9  # 1989 to 2039
    ]


def _spelled(moment: float, dated: bool) -> str:
    return format_moment(moment, dated) if dated else f"{moment:.15g}"
