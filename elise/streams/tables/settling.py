"""The labels that a log's reports amount to, on the day it was taken and within its horizon."""

from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Floats, Ints, Mask
from elise.core.errors import EliseError
from elise.core.time import format_span, later
from elise.pending.horizon import common_classes, fit_horizon
from elise.streams.tables.ordering import chosen
from elise.streams.tables.reports import BLANK, Reports, among
from elise.streams.tables.sides import Sides
from elise.streams.tables.timeline import Timeline

_FEWEST_LABELS = 30
_EVENNESS = 2 / 3  # the share of one class that a horizon keeps, against that of another


@dataclass(frozen=True, eq=False)
class Settled:
    """Each event's last label, and how far the labels can be trusted."""

    words: Ints
    times: Floats  # inf where the word is BLANK
    revisions: Reports  # all the labels of the events that have several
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

    horizon, complete = timeline.horizon, False
    # A wait that no row has served, such as 9999 days, only stands for "never".
    if (
        horizon is None
        and sides.wait is not None
        and later(times[played].min(), sides.wait) <= as_of
    ):
        horizon = sides.wait
    if fitted := horizon is None:
        horizon, complete = _fit(where, reports, played, sides, timeline)
    true_until, late, unsettled = np.inf, np.zeros(0, int), np.zeros(0, int)
    if horizon is not None:
        true_until = np.inf if complete else float(later(as_of, -horizon))
        past = _are_past(reports, times, horizon)
        late = reports.events[past & reports.are_last()]
        if sides.silent is not None:
            silent = played & ~unclear & ~undecided
            silent[reports.events[~past]] = False
        if timeline.horizon is not None:
            if sides.silent is None:
                old = reports.are_last() & (times[reports.events] <= true_until)
                _refuse_a_biased_cut(where, reports.words[old], past[old], sides)
            reports = reports[~past]
        if sides.silent is not None:
            unsettled = np.flatnonzero(silent & (times > true_until))
            verified = _silence(silent & (times <= true_until), times, horizon, sides.silent)
            reports = reports.plus(verified).changes()
    words, label_times = reports.latest(len(played), never=np.inf)
    revisions = reports.with_revisions()
    return Settled(
        words, label_times, revisions, as_of, horizon, fitted, true_until, late, unsettled
    )


def _refuse_a_biased_cut(where: str, words: Ints, past: Mask, sides: Sides) -> None:
    """A horizon that drops the labels of a slow class would leave a biased sample to call true."""
    if not past.any():
        return
    counts, common = np.bincount(words), common_classes(words)
    tested = common[counts[common] >= _FEWEST_LABELS]
    kept = np.bincount(words, ~past)[tested] / counts[tested]
    if len(tested) and kept.min() < _EVENNESS * kept.max():
        slow, quick = (sides.words[tested[index]] for index in (kept.argmin(), kept.argmax()))
        raise EliseError(
            f"{where}: {kept.max():.0%} of the labels of {quick!r} come within the horizon, and "
            f"{kept.min():.0%} of those of {slow!r}, so they would be a biased sample. Give a "
            f"longer horizon or, to ask whether {quick!r} comes within it, "
            f"set reported = {quick!r}."
        )


def _are_past(reports: Reports, times: Floats, horizon: float) -> Mask:
    """Return which reports came after the horizon. An exact sum is costly, so the quick skip it."""
    past = reports.times - times[reports.events] > horizon / 2
    slow = np.flatnonzero(past)
    past[slow] = reports.times[slow] > later(times[reports.events[slow]], horizon)
    return past


def _silence(silent: Mask, times: Floats, horizon: float, word: int) -> Reports:
    """Return the labels that the horizon gives to silent events. They stand on no line."""
    events = np.flatnonzero(silent).astype(np.int32)
    words = np.full(len(events), word, np.int16)
    return Reports(events, np.full_like(events, -1), words, later(times[silent], horizon))


def _known_by(reports: Reports, as_of: float, sides: Sides, n_events: int) -> tuple[Reports, Mask]:
    """Return the reports of a class that had come by then, and which events were still open."""
    is_open, has_class = among(reports.words, sides.open), reports.words != BLANK
    known = has_class & ~is_open & (reports.times <= as_of)
    undecided = np.zeros(n_events, bool)
    if is_open.any():
        # A state's time is often the day of the export, and the case was open before that too.
        is_first = ~(reports.repeats(reports.events) & np.roll(has_class, 1))
        standing = has_class & (~(reports.times > as_of) | (is_open & is_first))
        undecided = among(reports[standing].latest(n_events)[0], sides.open)
        known &= ~undecided[reports.events]
    return reports[known], undecided


def _fit(
    where: str, reports: Reports, played: Mask, sides: Sides, timeline: Timeline
) -> tuple[float | None, bool]:
    assert timeline.times is not None and timeline.as_of is not None
    one_sided = sides.reported is not None
    if one_sided:
        reports = reports[~reports.repeats(reports.events)]
    words, label_times = reports.latest(len(played), never=np.inf)
    rows = chosen(played)
    times, label_times = timeline.times[rows], label_times[rows]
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
