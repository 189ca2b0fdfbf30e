"""Label times that are coarser than the event times, and would come early if taken as written.

Label times that are all at midnight count as dates. In typed columns, as in Parquet, dates among
clock times are found only if midnight is over twice as common as any other time.
"""

from dataclasses import replace

import numpy as np

from elise.core.arrays import Floats, Mask
from elise.core.time import DAY
from elise.streams.readers.columns import Column, Text, Times, matches
from elise.streams.tables.days import first_days, months

INSTANT = 1e-6  # a day ends so long before the next begins, so midnight's episode has its labels
_QUICKLY_READ = 100_000  # rows


def has_clock(times: Floats) -> bool:
    """Return whether any time has a time of day."""
    return any((some % DAY > 0).any() for some in (times[:100], times))


def at_their_end(
    labels: Times, written: Column, events: Times, notes: list[str]
) -> tuple[Times, float]:
    """Return label times with bare dates or months at their end, and the most that any moved."""
    if _spells_months(labels.format):
        if not (events.values > _start_of_month(events.values)).any():
            return labels, 0
        notes.append("A label's month counts as the end of that month.")
        return replace(labels, values=_start_of_month(labels.values, 1) - INSTANT), 31 * DAY
    if not has_clock(events.values) or not (bare := _bare(labels, written)).any():
        return labels, 0
    notes.append(
        f"Label times with no time of day count as the end of that day ({bare.sum():,}), "
        "since events have one."
    )
    return replace(labels, values=np.where(bare, labels.values + DAY - INSTANT, labels.values)), DAY


def _spells_months(date_format: str) -> bool:
    has_month = any(directive in date_format for directive in ("%m", "%b", "%B"))
    return has_month and "%d" not in date_format


def _start_of_month(seconds: Floats, ahead: int = 0) -> Floats:
    starts = first_days(months(np.nan_to_num(seconds) // DAY) + ahead) * DAY
    return np.where(np.isnan(seconds), np.nan, starts)


def hides_bare_dates(labels: Times) -> bool:
    """Return whether it is worth reading the text of ISO date-times to see which have no clock."""
    midnight = _at_midnight(labels)
    if labels.local is not True or not midnight.any() or (midnight | labels.missing()).all():
        return False
    return len(midnight) <= _QUICKLY_READ or _midnight_stands_out(labels, midnight)


def _bare(labels: Times, written: Column) -> Mask:
    midnight = _at_midnight(labels)
    if (midnight | labels.missing()).all():
        return midnight
    midnight &= labels.local
    if isinstance(written, Text):
        return midnight & ~written.spread(matches(written.words, ".*:.*"), False)
    return (
        midnight
        if midnight.any() and _midnight_stands_out(labels, midnight)
        else np.zeros_like(midnight)
    )


def _at_midnight(times: Times) -> Mask:
    days = times.values / DAY
    return days == np.floor(days)


def _midnight_stands_out(times: Times, midnight: Mask) -> bool:
    """Typed date-times do not show which were dates, unless midnight is far too common."""
    known = ~times.missing()
    n_midnight = np.count_nonzero(midnight)
    if n_midnight <= 2 * (np.count_nonzero(known) - n_midnight) / DAY:  # twice the average second
        return False
    counts = np.bincount(times.values[known].astype(np.int64) % DAY, minlength=DAY)
    return bool(counts[0] > 2 * counts[1:].max())
