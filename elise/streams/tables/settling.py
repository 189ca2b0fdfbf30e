"""The labels that a log's reports amount to, on the day it was taken and within its horizon."""

from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Ints, Mask
from elise.core.errors import EliseError
from elise.core.time import format_span, later
from elise.streams.tables.horizon import fit_horizon
from elise.streams.tables.ordering import chosen
from elise.streams.tables.reports import BLANK, Reports
from elise.streams.tables.sides import Sides
from elise.streams.tables.timeline import Timeline


@dataclass(frozen=True, eq=False)
class Settled:
    """Each event's labels in order, and how far they can be trusted."""

    labels: Reports
    as_of: float
    horizon: float | None  # None if the log is too short to fit one
    fitted: bool
    true_until: float
    late: Ints  # the events that were reported past the horizon
    unsettled: Ints  # the events of a one-sided log that are silent so far


def settle(
    where: str, reports: Reports, played: Mask, unclear: Mask, sides: Sides, timeline: Timeline
) -> Settled:
    """Return the labels of the events that are `played`. Silence says nothing of `unclear` ones."""
    assert timeline.times is not None and timeline.as_of is not None
    times, as_of = timeline.times[: len(played)], timeline.as_of
    reports, undecided = _known_by(reports, as_of, sides, len(played))
    if sides.silent is not None:
        # Only a reversal of a report says more than silence does.
        reverses = reports.repeats(reports.events) & (np.roll(reports.words, 1) == sides.reported)
        reports = reports[(reports.words != sides.silent) | reverses]
    reports = reports.changes()

    horizon, complete = (sides.wait if timeline.horizon is None else timeline.horizon), False
    if fitted := horizon is None:
        horizon, complete = _fit(where, reports, played, sides, timeline)
    none = np.zeros(0, int)
    if horizon is None:
        return Settled(reports, as_of, None, fitted, np.inf, none, none)

    true_until = np.inf if complete else float(later(as_of, -horizon))
    past = reports.times > later(times[reports.events], horizon)
    late, in_time, unsettled = reports.events[past & reports.are_last()], reports[~past], none
    if timeline.horizon is not None:
        reports = in_time
    if sides.silent is not None:
        silent = played & ~unclear & ~undecided
        silent[in_time.events] = False
        unsettled = np.flatnonzero(silent & (times > true_until))
        events = np.flatnonzero(silent & (times <= true_until))
        words = np.full(len(events), sides.silent, reports.words.dtype)
        verified = later(times[events], horizon)
        reports = reports.plus(Reports(events, np.full(len(events), -1), words, verified)).changes()
    return Settled(reports, as_of, horizon, fitted, true_until, late, unsettled)


def _known_by(reports: Reports, as_of: float, sides: Sides, n_events: int) -> tuple[Reports, Mask]:
    """Return the reports of a class that had come by then, and which events were still open."""
    reports = reports[reports.words != BLANK]
    is_open = np.isin(reports.words, sides.open)
    # A state's time is often the day of the export, and the case was open before that too.
    standing = ~(reports.times > as_of) | (is_open & ~reports.repeats(reports.events))
    undecided = np.isin(reports[standing].latest(n_events)[0], sides.open)
    return reports[(reports.times <= as_of) & ~is_open & ~undecided[reports.events]], undecided


def _fit(
    where: str, reports: Reports, played: Mask, sides: Sides, timeline: Timeline
) -> tuple[float | None, bool]:
    assert timeline.times is not None and timeline.as_of is not None
    one_sided = sides.reported is not None
    if one_sided:
        reports = reports[~reports.repeats(reports.events)]
    words, label_times = reports.latest(len(played))
    rows = chosen(played)
    times, label_times = timeline.times[rows], np.where(words == BLANK, np.inf, label_times)[rows]
    fit = fit_horizon(times, label_times, words[rows], timeline.as_of, timeline.dated, one_sided)
    if sides.reported is not None and fit.horizon is None:
        name, span = sides.words[sides.reported], timeline.as_of - times.min()
        found = "none has come yet"
        if len(reports):
            longest = (label_times - times)[np.isfinite(label_times)].max()
            found = f"reports still come after {format_span(longest, timeline.dated)}"
        raise EliseError(
            f"{where} is too short to fit a horizon. Only {name!r} is ever reported, the log "
            f"spans {format_span(span, timeline.dated)}, and {found}. Set horizon to the span "
            "within which a report counts."
        )
    return fit.horizon, fit.complete
