"""The times of a log and the settings that go with them, all in one unit."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from elise.core.arrays import Floats
from elise.core.errors import EliseError
from elise.core.time import DAY, parse_duration
from elise.streams.readers.columns import Numbers, Text, Times, as_text
from elise.streams.readers.dates import ISO, looks_like_dates, read_clock_times, read_dates
from elise.streams.readers.numbers import read_numbers
from elise.streams.readers.table import Table, blank
from elise.streams.tables.bare_dates import INSTANT, at_their_end, has_clock
from elise.streams.tables.days import SPREADSHEET_DAYS
from elise.streams.tables.layout import Layout

# For each way of counting time: the seconds in its unit, and its reading at the start of 1970.
_COUNTS = {"unix": (1, 0), "unix_ms": (1e-3, 0), "excel": (DAY, SPREADSHEET_DAYS)}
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
    """Times in file order, with NaN where one is empty. Those of labels follow their own table."""

    times: Floats | None = None
    label_times: Floats | None = None
    delays: Floats | None = None  # in place of label times
    grain: float = 0  # how much later than written a bare date counts
    horizon: float | None = None
    as_of: float | None = None
    date_format: str | None = None  # None where times are plain numbers
    timezone: str | None = None  # None where no time has a zone
    day_first: bool | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def dated(self) -> bool:
        return self.date_format is not None


def read_timeline(events: Table, labels: Table, layout: Layout) -> Timeline:
    """Return the times of a log. `labels` is the table with the outcomes, and may be `events`."""
    timeline = Timeline(day_first=layout.day_first)
    if layout.time is None:
        return timeline
    places = [(events, layout.time)]
    if name := layout.label_time or layout.positive_time:
        places.append((labels, name))
        for table, name in places:  # either column can settle the order of day and month for both
            if timeline.day_first is None:
                timeline.day_first = _day_first(table, name, layout)
    columns = [_read_column(*place, layout, timeline.day_first) for place in places]
    columns = _as_unix_times_if_meant(columns, layout)
    dates = _dates_among(places, columns, layout.timezone)
    timeline.date_format = " and ".join(dict.fromkeys(c.format for c in dates)) or None
    if dates:
        are_local = all(column.local is True or column.format in _COUNTS for column in dates)
        timeline.timezone = layout.timezone or (None if are_local else "UTC")
    _require_same_kind(events.name, layout, timeline.dated)
    if len(dates) == 2:
        written = labels.columns[places[1][1]]
        columns[1], timeline.grain = at_their_end(dates[1], written, dates[0], timeline.notes)
    if layout.as_of is not None:
        timeline.as_of = _as_of(layout.as_of, dates, layout.timezone)
    if layout.horizon is not None:
        horizon = layout.horizon
        timeline.horizon = parse_duration(horizon) if isinstance(horizon, str) else horizon

    timeline.times = _seconds(columns[0], layout.timezone, False, timeline.notes)
    if len(columns) == 2:
        label_times = _seconds(columns[1], layout.timezone, True, timeline.notes)
        timeline.label_times = _without_far_times(label_times, timeline)
    if layout.label_delay is not None:
        timeline.delays = _delays(labels, layout.label_delay, layout.delay_unit, timeline)
    if not timeline.dated:
        timeline.notes += [
            f'The times are taken as plain numbers. If they are dates, set date_format = "{name}".'
            for name in _possible_counts(timeline.times)
        ]
    return timeline


def _seconds(column: Numbers | Times, zone: str | None, late: bool, notes: list[str]) -> Floats:
    if isinstance(column, Times) and zone:
        return in_zone(column, zone, late, notes)
    return np.asarray(column.values, float)


def _without_far_times(label_times: Floats, timeline: Timeline) -> Floats:
    """Databases write "not yet" as a date far ahead, such as 2099-12-31 or 9999-12-31."""
    assert timeline.times is not None
    never = np.isinf(label_times)
    for name in ["unix"] if timeline.dated else _possible_counts(timeline.times):
        unit, origin = _COUNTS[name]
        last = (np.fmax.reduce(timeline.times) - origin) * unit
        never |= label_times >= max(_YEAR_2099, last + _THIRTY_YEARS) / unit + origin
    if not never.any():
        return label_times
    timeline.notes.append(f"Label times in the far future count as empty ({never.sum():,}).")
    return np.where(never, np.nan, label_times)


def _delays(table: Table, name: str, unit: str | None, timeline: Timeline) -> Floats:
    assert timeline.times is not None
    column = table.columns[name]
    if isinstance(column, Times) or (isinstance(column, Text) and looks_like_dates(column)):
        raise EliseError(f"{table.name}: the column {name!r} holds dates. Name it as label_time.")
    if isinstance(column, Text):
        numbers = read_clock_times(column)
        numbers = numbers or read_numbers(column, name, table.where, table.decimal, required=True)
        assert numbers is not None
        column = numbers
    if column.in_seconds:
        unit = "s"
    if unit is None and (
        timeline.dated or {"unix", "unix_ms"} & {*_possible_counts(timeline.times)}
    ):
        raise EliseError(
            f"{table.name}: the delays in the column {name!r} need a unit. Set delay_unit to w, "
            "d, h, min, s or ms."
        )
    delays = np.asarray(column.values, float) * (parse_duration(f"1{unit}") if unit else 1)
    return np.where(np.isinf(delays), np.nan, delays)


def _as_of(moment: float | str, dates: list[Times], zone: str | None) -> float:
    if not isinstance(moment, str):
        return moment
    parsed = datetime.fromisoformat(moment)
    seconds = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    if len(moment) <= len("2024-03-01") and any(has_clock(column.values) for column in dates):
        seconds = seconds + DAY - INSTANT
    column = Times(np.array([seconds]), parsed.tzinfo is None, ISO)
    return float(_seconds(column, zone, False, [])[0])


def _settings_in_time(layout: Layout) -> dict[str, float | str]:
    """Return the settings that show whether the user takes the times for date-times."""
    given = {"horizon": layout.horizon, "as_of": layout.as_of, "delay_unit": layout.delay_unit}
    return {key: value for key, value in given.items() if value}


def _as_unix_times_if_meant(
    columns: list[Numbers | Times], layout: Layout
) -> list[Numbers | Times]:
    """Numbers of the size of Unix times are those, if a setting has a unit or is a date."""
    with_unit = any(isinstance(value, str) for value in _settings_in_time(layout).values())
    if not with_unit or isinstance(columns[0], Times):
        return columns
    for name in {"unix", "unix_ms"} & {*_possible_counts(columns[0].values)}:
        return [c if isinstance(c, Times) else _counted(c, name) for c in columns]
    return columns


def _require_same_kind(where: str, layout: Layout, dated: bool) -> None:
    for key, value in _settings_in_time(layout).items():
        if dated and not isinstance(value, str):
            like = f"a unit, as in '{value:g}d'" if key == "horizon" else "a date, as in 2024-03-01"
            raise EliseError(
                f"{where}: {key} is the bare number {value:.15g}, but the times are date-times. "
                f"Give it {like}."
            )
        if isinstance(value, str) and not dated:
            plain = "Leave it out" if key == "delay_unit" else "Give a number in the same units"
            raise EliseError(
                f"{where}: {key} is {value!r}, but the times are plain numbers. {plain} or, if "
                'the times are dates, set date_format to "unix", "unix_ms" or "excel".'
            )


def _dates_among(
    places: list[tuple[Table, str]], columns: list[Numbers | Times], zone: str | None
) -> list[Times]:
    """Return the columns that hold date-times, if they can be compared with the others."""
    if columns[0].missing().all():
        table, name = places[0]
        raise EliseError(f"{table.name}: the column {name!r} is empty, so no row has a time.")
    filled = [pair for pair in zip(places, columns, strict=True) if not pair[1].missing().all()]
    dates = [(place, column) for place, column in filled if isinstance(column, Times)]
    if dates and len(dates) < len(filled):
        raise EliseError(
            f"{places[-1][0].name}: of the columns {places[0][1]!r} and {places[1][1]!r}, only one "
            "holds date-times. The label time is a moment, not a delay: write both the same way, "
            "or name a column of delays as label_delay."
        )
    if zone is None and not all(column.local is True for _, column in dates):
        for (table, name), column in dates:
            if np.any(column.local):
                row = int((column.local & ~column.missing()).argmax())
                raise EliseError(
                    f"{table.where(row)}: the time in the column {name!r} has no zone, but other "
                    'times have one. Set timezone, such as "UTC" or "Europe/London".'
                )
    return [column for _, column in dates]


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
        return _counted(column, date_format)
    least, most = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    for digits, (first, last) in _DIGITS.items():
        if first <= least <= most <= last:
            with suppress(EliseError):
                return read_dates(as_text(column), name, table.where, digits)
    return column


def _counted(column: Numbers, name: str) -> Times:
    unit, origin = _COUNTS[name]
    seconds = ((column.values - float(origin)) * unit).round(3 if name == "excel" else 6)
    return Times(seconds, name == "excel", name)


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


def _possible_counts(times: Floats) -> list[str]:
    """Return the ways of counting by which plain numbers would be dates from 1989 to 2039."""
    first, last = float(np.fmin.reduce(times)), float(np.fmax.reduce(times))
    return [
        name
        for name, (unit, origin) in _COUNTS.items()
        if (first - origin) * unit > 6e8 and (last - origin) * unit < 2.2e9
    ]
