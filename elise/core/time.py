"""Durations and moments. With date-times, both are seconds; moments count from 1970 in UTC."""

import math
import re
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from elise.core.arrays import ROWS_IN_A_PIECE, in_pieces
from elise.core.errors import EliseError

DAY = 86_400  # seconds
WEEK = 7 * DAY
_SECONDS = {"w": WEEK, "d": DAY, "h": 3_600, "min": 60, "s": 1, "ms": 0.001}
_SPELLINGS = {"week": "w", "day": "d", "hour": "h", "hr": "h", "minute": "min"}
_SPELLINGS |= {"min": "min", "second": "s", "sec": "s"}
MONTHS = ("mo", "month", "months")
_PART = re.compile(r"\s*([0-9]+(?:\.[0-9]+)?)\s*([a-zA-Z]+)")
_LONGEST_TEXT = 100
_DECIMALS = 6  # sums of times are exact up to so many
_SCALE = 10.0**_DECIMALS
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def parse_duration(text: str) -> float:
    """Return the seconds in a duration. Months and years vary in length, so they are refused.

    >>> parse_duration("1d 12h"), parse_duration("2 weeks")
    (129600.0, 1209600.0)
    """
    parts = _PART.findall(text) if len(text) <= _LONGEST_TEXT else []
    if [word for _, word in parts[:2]] in (["h", "m"], ["m", "s"]):  # 1h30m can mean only one thing
        parts = [(number, "min" if word == "m" else word) for number, word in parts]
    units = [_unit(word) for _, word in parts]
    for number, word in parts:
        _refuse_months(text, number, word)
    if not parts or _PART.sub("", text).strip() or None in units:
        raise EliseError(
            f"{text[:_LONGEST_TEXT]!r} is not a duration. "
            "Write a number and a unit (w, d, h, min, s or ms), such as '30d' or '1h 30min'."
        )
    return sum(float(n) * _SECONDS[unit] for (n, _), unit in zip(parts, units, strict=True) if unit)


def parse_stored_duration(text: str) -> float:
    """Return the seconds in a stored run's setting. In format 1, `m` stands for minutes."""
    return parse_duration(re.sub(r"(?<![a-zA-Z])m(?![a-zA-Z])", "min", text))


def _refuse_months(text: str, number: str, word: str) -> None:
    in_days = f"such as '{float(number) * 30:g}d'"
    if word.lower() == "m":
        raise EliseError(
            f"{text!r} is not a duration, as it could mean minutes or months. "
            f"Write '{number}min' for minutes. For months, write '{number}mo' "
            f"as the period of episodes, and elsewhere days, {in_days}."
        )
    if word.lower() in MONTHS:
        raise EliseError(
            f"{text!r} is not a duration: months vary in length, and only episodes.every takes "
            f"them. Write days, {in_days}."
        )


def _unit(word: str) -> str | None:
    word = word.lower()
    return word if word in _SECONDS else _SPELLINGS.get(word.removesuffix("s"))


def later(times: Any, span: Any) -> Any:
    """Return times plus a span, as the decimals that people wrote would add up.

    In floating point 0.7 + 0.1 is less than 0.8, which would make a label early.

    >>> later(np.array([0.7, 0.2, np.inf]), 0.1).tolist(), later(0.3, -0.1)
    ([0.8, 0.3, inf], 0.2)
    """
    is_column = isinstance(times, np.ndarray) and times.ndim == 1
    if is_column and len(times) > ROWS_IN_A_PIECE and np.ndim(span) == 0:
        return in_pieces(lambda some: later(some, span), times)
    total = times + span
    if isinstance(total, float):  # on a single number, NumPy would take twenty times as long
        total = float(total)
        rounded = round(total * _SCALE) / _SCALE if abs(total) < 1e300 else total
        return rounded if _only_rounds(float(times), float(span), total, rounded) else total
    with np.errstate(invalid="ignore", over="ignore"):
        rounded = np.round(total, _DECIMALS)
        return np.where(_only_rounds(times, span, total, rounded), rounded, total)


def _only_rounds(times: Any, span: Any, total: Any, rounded: Any) -> Any:
    """Tell whether floating point alone can explain the gap between a sum and its rounding."""
    size = abs(span)
    return (abs(rounded - total) <= 4e-16 * (abs(times) + size)) & (size >= 1 / _SCALE)


def format_span(span: float, dated: bool) -> str:
    """Return a length of time for people to read.

    >>> format_span(129600, dated=True), format_span(2000, dated=False)
    ('1.5d', '2,000')
    """
    if not dated or not math.isfinite(span):
        return _number(span)
    unit = next((unit for unit in ("d", "h", "min") if abs(span) >= _SECONDS[unit]), "s")
    return _number(round(span / _SECONDS[unit], 1)) + unit


def format_moment(moment: float, dated: bool) -> str:
    """Return a point in time for people to read. Date-times are shown in UTC.

    >>> format_moment(86400, dated=True), format_moment(3001, dated=False)
    ('1970-01-02', '3,001')
    """
    if not dated or not -6e10 < moment < 2.5e11:  # the years that datetime can hold
        return _number(moment)
    text = f"{_EPOCH + timedelta(seconds=moment):%Y-%m-%d %H:%M:%S}"
    return text.removesuffix(" 00:00:00")


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
