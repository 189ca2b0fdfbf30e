"""Date-times in the spellings that people use. One order of day and month holds for a column."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elise.core.arrays import Floats, Mask
from elise.core.errors import EliseError
from elise.streams.readers.columns import Numbers, Text, Times, matches
from elise.streams.readers.numbers import GAPS

ISO = "ISO 8601"
_ZONE = r"(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)"
_TIME_OF_DAY = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_DURATION = r"(?:-|\d+ days?,? |-\d+ days \+)?\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
_CLOCK = rf"(?:,? +| at |[T:]){_TIME_OF_DAY}"
_MONTH = "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
_MONTH += "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
_DAY, _ANY_YEAR, _MARK = r"\d\d?(?:st|nd|rd|th)?", r"(?:\d{4}|\d\d)", "[-/., ]"
_SHAPES = [
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    rf"\d\d?[-/.]\d\d?[-/.]{_ANY_YEAR}",
    rf"{_DAY}{_MARK}{{0,2}}{_MONTH}{_MARK}{{0,2}}{_ANY_YEAR}",
    rf"{_MONTH}{_MARK}{{1,2}}{_DAY}{_MARK}{{1,2}}{_ANY_YEAR}",
    rf"\d{{4}}{_MARK}{_MONTH}(?:{_MARK}\d\d?)?",
    rf"\d{{4}}[-/]\d\d|(?:\d\d?[-/]|{_MONTH}{_MARK}{{0,2}})(?:19|20)\d\d|{_MONTH}-\d\d",
]
_DATE = rf"^(?:[A-Za-z]{{3,9}},? )??(?P<date>{'|'.join(_SHAPES)})"  # after any weekday
_ANY_DATE = r"^(?P<date>[-/.\d]+|.*?)"  # three times as fast, for the many distinct date-times
_TIME = rf"(?:(?P<clock>{_CLOCK}) ?(?P<zone>{_ZONE})?)?$"
_FIELD = re.compile(r"\d+|[A-Za-z]+")
# For the year, the month and the day: the directive that reads a field of each look.
_DIRECTIVES = {
    "y": {"0000": "%Y", "00": "%y"},
    "m": {"0": "%m", "00": "%m", "aaa": "%b"},
    "d": {"0": "%d", "00": "%d"},
}
_CLOCK_PARTS = r"(?P<h>\d+):(?P<min>\d+):?(?P<s>[\d.]*) ?(?P<half>[AaPp]?)"
_MANY_YEARS = 12
_PROBE = 200
_YEAR = 365.25 * 86_400


class UnsettledOrder(EliseError):
    """A column of dates reads in two orders of day, month and year."""


@dataclass(frozen=True)
class _PlacedText:
    text: Text
    name: str
    where: Callable[[int], str]

    def at_first(self, words: Mask) -> str:
        row, word = self.text.first_row(words)
        return f"{self.where(row)}: {word[:80]!r} in the column {self.name!r}"


def looks_like_dates(text: Text) -> bool:
    """Return whether most of the first words of a column have the shape of a date."""
    words = [word for word in text.words.slice(0, _PROBE).to_pylist() if word not in ("", *GAPS)]
    return sum(bool(re.match(_DATE + _TIME, word[:100])) for word in words) > len(words) / 2


def read_dates(
    text: Text,
    name: str,
    where: Callable[[int], str],
    date_format: str | None = None,
    day_first: bool | None = None,
) -> Times:
    """Return the date-times that a column spells, in a `strptime` format if one is given."""
    column = _PlacedText(text.without(GAPS), name, where)
    if date_format is None:
        seconds, local, date_format = _read_any(column, day_first)
        advice = "is not a date-time like the others. Correct the row, or set date_format."
    else:
        seconds = _strptime(column.text.words, date_format)
        local = np.full(len(seconds), "%z" not in date_format.lower())
        advice = f"does not fit the date format {date_format!r}. Correct the row or the format."
        if "%Z" in date_format:
            advice += " Write a zone such as CEST as its offset, +0200."
    if np.isnan(seconds).any():
        raise EliseError(f"{column.at_first(np.isnan(seconds))} {advice}")
    mixed = local.any() and not local.all()
    rows_local = column.text.spread(local, False) if mixed else bool(local.any())
    return Times(column.text.spread(seconds), rows_local, date_format)


def read_clock_times(text: Text) -> Numbers | None:
    """Return seconds, if a column is all times of day, as 2:30 PM, or durations, as 38:13:00."""
    text = text.without(GAPS)
    for words in (text.words.slice(0, _PROBE), text.words):
        if not len(words) or not matches(words, f"{_TIME_OF_DAY}|{_DURATION}").all():
            return None
    seconds = _clock_seconds(text.words)
    if matches(text.words, _DURATION).all():
        full = pc.replace_substring_regex(text.words, r"^([^:]*:\d\d)$", r"\1:00")
        spans = pd.to_timedelta(full.to_pandas(), errors="coerce")
        seconds = spans.dt.total_seconds().to_numpy()
    return None if np.isnan(seconds).any() else Numbers(text.spread(seconds), in_seconds=True)


def unix_seconds(moments: np.ndarray) -> Floats:
    """Return NumPy date-times of any resolution as seconds, with NaN for NaT."""
    per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[np.datetime_data(moments.dtype)[0]]
    ticks = moments.view(np.int64)
    if per_second > 1e6:  # too many for a float, so the same moment would depend on its unit
        ticks, per_second = ticks // int(per_second / 1e6), 1e6
    seconds = ticks / per_second
    seconds[np.isnat(moments)] = np.nan
    return seconds


def _strptime(words: pa.Array, date_format: str) -> Floats:
    words = pc.if_else(matches(words, "now|today"), None, words)  # pandas would read the clock
    try:
        moments = pd.to_datetime(words.to_pandas(), format=date_format, errors="coerce", utc=True)
    except Exception as error:  # a bad format can also fail as a regular expression
        raise EliseError(f"date_format {date_format!r} is not a strptime format: {error}") from None
    seconds = unix_seconds(moments.dt.tz_localize(None).to_numpy())
    of_9999 = pc.match_substring(words, "9999").fill_null(False).to_numpy(zero_copy_only=False)
    for index in np.flatnonzero(np.isnan(seconds) & of_9999):  # pandas 2 ends in 2262
        with suppress(ValueError):
            moment = datetime.strptime(words[index].as_py(), date_format)
            seconds[index] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return _in_one_century(seconds) if "%y" in date_format else seconds


def _in_one_century(seconds: Floats) -> Floats:
    """Mend two-digit years, such as of births, that `strptime` has split into 2055 and 1985.

    Years that run past 2040 move back a century if that brings the column closer together.
    """
    known = np.unique(seconds[~np.isnan(seconds)])
    if len(known) < 2 or known[-1] < 70 * _YEAR:
        return seconds
    gaps = np.diff(known)
    if gaps.max() <= 100 * _YEAR - np.ptp(known):
        return seconds
    return np.where(seconds > known[gaps.argmax()], seconds - 100 * _YEAR, seconds)


def _read_any(column: _PlacedText, day_first: bool | None) -> tuple[Floats, Mask, str]:
    """Read the date, the clock and the zone apart: each has far fewer spellings than the whole."""
    parts = pc.extract_regex(column.text.words, _ANY_DATE + _TIME).flatten()
    dates, clocks, zones = (part.fill_null("").dictionary_encode() for part in parts)
    days, date_format = _read_days(column, dates, day_first)
    clock = _clock_seconds(clocks.dictionary)[clocks.indices.to_numpy()]
    offsets = np.array([_offset(zone) for zone in zones.dictionary.to_pylist()], float)
    local = matches(zones.dictionary, "")[zones.indices.to_numpy()]
    microseconds = (days - offsets[zones.indices.to_numpy()]) * 1e6 + (clock * 1e6).round()
    return microseconds / 1e6, local, ISO if date_format == "%Y-%m-%d" else date_format


def _read_days(column: _PlacedText, dates: pa.Array, day_first: bool | None) -> tuple[Floats, str]:
    words = pc.extract_regex(dates.dictionary, _DATE + "$").flatten()[0].fill_null("")
    words = pc.replace_substring_regex(words, r"(\d)(?:st|nd|rd|th)", r"\1")
    words = pc.replace_substring_regex(words, "([A-Za-z]{3})[A-Za-z]+", r"\1")
    indexes = dates.indices.to_numpy()
    formats = _formats(words.slice(0, _PROBE).to_pylist(), day_first) or ["%Y-%m-%d"]
    readings = {f: _strptime(words, f)[indexes] for f in formats}
    complete = [f for f in formats if not np.isnan(readings[f]).any()]
    for rival in complete:
        if _is_in_doubt(rival, words):
            raise UnsettledOrder(
                f"{column.at_first(np.ones(len(indexes), bool))} does not show which number is "
                f"the year. Set date_format to a pattern such as {rival!r}, or day_first = true "
                "if the day comes first."
            )
    usual = [f for f in formats if not f.startswith("%y")]
    best = min(usual, key=lambda f: np.isnan(readings[f]).sum())
    for other in set(complete) & set(usual):
        if (differing := readings[other] != readings[best]).any():
            raise UnsettledOrder(
                f"{column.at_first(differing)} could have the day or the month first, and no "
                "other value settles it. Set day_first = true or day_first = false."
            )
    return readings[best], best


def _formats(words: list[str], day_first: bool | None) -> list[str]:
    """Return the formats that some dates could have, to judge by their looks.

    >>> _formats(["30/Sep/15", "1.2.2024"], None)
    ['%y/%b/%d', '%d/%b/%y', '%d.%m.%Y', '%m.%d.%Y']
    """
    barred = {None: (), True: ("%m", "%y"), False: ("%d", "%y")}[day_first]
    formats = []
    for look in dict.fromkeys(re.sub("[A-Za-z]", "a", re.sub(r"\d", "0", word)) for word in words):
        fields = _FIELD.findall(look)
        for order in {3: ("ymd", "dmy", "mdy"), 2: ("ym", "my")}.get(len(fields), ()):
            directives = [_DIRECTIVES[p].get(f) for p, f in zip(order, fields, strict=True)]
            if None in directives or directives == ["%y", "%b"]:
                continue
            if directives[:2] == ["%y", "%b"] and day_first is not None:
                continue
            if not (directives[0] in barred and {"%d", "%m"} <= set(directives)):
                formats.append(_FIELD.sub("{}", look).format(*directives))
    return list(dict.fromkeys(formats))


def _is_in_doubt(date_format: str, words: pa.Array) -> bool:
    """Return whether the two-digit years of a format that fits could as well be days."""
    if not date_format.startswith(("%y", "%b-%y")):
        return False
    fields = [_FIELD.findall(word) for word in words.to_pylist()]
    first, last = {each[0] for each in fields}, {each[-1] for each in fields}
    if date_format.startswith("%y") and "%b" in date_format:  # 24-Jan-15 is seldom year first
        return len(first) < len(last) and len(last) >= _MANY_YEARS
    if date_format.startswith("%y"):  # 23/12/30, unless the first number runs through a month
        return len(first) < 28 or len(first) <= len(last)
    return len(first) < len(last) and all("01" <= number <= "31" for number in last)  # Sep-15


def _clock_seconds(clocks: pa.Array) -> Floats:
    *parts, half = (p.fill_null("") for p in pc.extract_regex(clocks, _CLOCK_PARTS).flatten())
    hour, minute, second = (pc.utf8_lpad(p, 1, "0").cast(pa.float64()).to_numpy() for p in parts)
    twelve = ~matches(half, "")
    valid = (hour <= np.where(twelve, 12, 24)) & (minute < 60) & (second < 61)
    valid &= (hour < 24) | (minute + second == 0)
    hour = np.where(twelve, hour % 12 + 12 * matches(half, "[Pp]"), hour)
    return np.where(valid, hour * 3600 + minute * 60 + second, np.nan)


def _offset(zone: str) -> float:
    if not zone.startswith(("+", "-")):
        return 0
    hours, minutes = int(zone[1:3]), int(zone[3:].lstrip(":") or 0)
    return int(zone[0] + "1") * (hours * 3600 + minutes * 60) if hours < 24 else np.nan
