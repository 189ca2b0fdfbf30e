"""Rows with no event time, or with a label before their event."""

from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Floats, Mask
from elise.core.errors import EliseError
from elise.core.time import format_moment
from elise.streams.readers.table import Table
from elise.streams.tables.layout import Layout
from elise.streams.tables.reports import Reports

_MOST_SHOWN = 20


@dataclass(frozen=True)
class BadRow:
    where: str  # such as "loans.csv, line 12"
    reason: str


def find_bad_rows(
    table: Table,
    labels: Table,
    layout: Layout,
    times: Floats,
    events: Mask,
    reports: Reports,
    dated: bool,
) -> tuple[Mask, list[BadRow]]:
    """Return the events to leave out and the first few with their reasons, or refuse too many."""
    bad = events & ~np.isfinite(times)
    empty = f"the time in the column {layout.time!r} is empty or infinite"
    shown = [BadRow(table.where(row), empty) for row in np.flatnonzero(bad)[:_MOST_SHOWN].tolist()]
    advice = "Fill in the times"
    early = reports[(reports.times < times[reports.events]) & ~bad[reports.events]]
    if len(early) and not shown:
        advice = "Correct the rows, or check that the two time columns are not swapped"
        if layout.label_delay:
            advice = "Correct the negative delays"
        elif len(early) > 1 and not np.ptp(early.times):
            advice = 'All have that label time: if it means "no label", empty those cells'
        elif dated and not layout.timezone and (times[early.events] - early.times).max() <= 3600:
            advice += ". If the clocks went back then, set timezone"
    early = early[early.are_last()]
    bad[early.events] = True
    for index in np.argsort(early.lines)[: _MOST_SHOWN - len(shown)]:
        moments = early.times[index], times[early.events[index]]
        label, event = (format_moment(at, dated) if dated else f"{at:.15g}" for at in moments)
        reason = f"the label time ({label}) is before the event time ({event})"
        shown.append(BadRow(labels.where(int(early.lines[index])), reason))
    n_bad, n_events = np.count_nonzero(bad), np.count_nonzero(events)
    if n_bad == n_events or n_bad / n_events > layout.bad_rows:
        needed = np.ceil(n_bad / n_events * 100) / 100
        allow = f" To leave them out, set bad_rows = {needed:g}." if n_bad < n_events else ""
        raise EliseError(
            f"{shown[0].where}: {shown[0].reason}. Such rows are {n_bad:,} of {n_events:,}, and "
            f"only {layout.bad_rows * 100:g}% may be left out. {advice}.{allow}"
        )
    return bad, shown
