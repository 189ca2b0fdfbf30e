"""How a model is doing now, in plain words: the answer first, and then what it rests on."""

import math
from collections.abc import Iterator

import numpy as np

from elise.core.words import counted, listed
from elise.pending.estimates import Estimate
from elise.pending.windows import rows_between
from elise.pending.worsening import Worsening
from elise.results.wording import figure, percent
from elise.studies.monitoring import feed
from elise.studies.monitoring.caveats import about_the_log, about_the_record, why_only_bounds
from elise.studies.monitoring.status import Status

_RATE = "positive_rate"  # a fact of the world, and no fault of the model
_MOSTLY_OUT = 0.5  # a maturity below which a change can hide
_WINDOWS_TO_COMPARE = 12
_FEW_ROWS = 30
_RARELY_FLAGGED = 0.1  # a recall below which the threshold is worth a word


def verdict(found: Status) -> list[str]:
    """Return short paragraphs."""
    parts = [
        feed.stopped(found),
        feed.stalled(found),
        feed.gap(found),
        why_only_bounds(found) if found.estimates.reason else _change(found),
        _latest(found),
        _segments(found),
        feed.holiday(found),
        feed.slower(found),
        found.undecided(),
        about_the_record(found),
        about_the_log(found),
    ]
    return [text for part in parts if (text := " ".join(part))]


def _change(found: Status) -> Iterator[str]:
    metric, name = found.watch.metric, found.name(found.watch.metric)
    changes = {m: change for m in found.watch.decisions.metrics if (change := found.worsening(m))}
    others = [other for other in changes if other not in (metric, _RATE)]
    stall = found.estimates.pace.stall
    if changes and stall and stall.in_doubt:
        yield "What follows holds only if the feed is sound."
    if metric in changes:
        subject = "The positive class has become commoner"
        if metric != _RATE:
            subject = "The model has got worse"
        yield f"{subject} {_since(found, changes[metric])}: {_moved(found, metric, changes)}."
        if others:
            yield f"It is also worse in {found.names(others)}."
    elif others:
        first = min(others, key=lambda other: changes[other].chance)
        yield (
            f"The model has got worse in {found.names(others)}, "
            f"{_since(found, changes[first])}: {_moved(found, first, changes)}."
        )
        yield f"Its {name} shows no clear change for the worse."
    elif found.estimates.worsening(metric) is None:
        yield (
            f"There are too few windows to tell whether the {name} has got worse. "
            "Give a longer log, or another --by."
        )
    else:
        if passed := found.change(metric):
            yield (
                f"The {name} has been worse on average {_since(found, passed)} "
                f"({figure(metric, passed.after)} against {figure(metric, passed.before)}), but "
                "the latest window looks as it did before."
            )
        else:
            yield "There is no clear sign that the model has got worse."
        if found.latest(metric).maturity < _MOSTLY_OUT:
            yield "Most of the newest labels are still out, so a recent change may not show yet."
    if _RATE in changes and metric != _RATE:
        since = _since(found, changes[_RATE])
        yield f"The rows themselves have changed {since}: {_moved(found, _RATE, changes)}."


def _since(found: Status, change: Worsening) -> str:
    return f"since about {found.start(change.since)}"


def _moved(found: Status, metric: str, changes: dict[str, Worsening]) -> str:
    change = changes[metric]
    way = "risen" if change.after > change.before else "fallen"
    after = figure(metric, change.after)
    if found.latest(metric).method != "known":
        after = f"an estimated {after}"
    return f"the {found.name(metric)} has {way} from {figure(metric, change.before)} to {after}"


def _latest(found: Status) -> Iterator[str]:
    metric = found.watch.metric
    latest, name = found.latest(metric), found.name(metric)
    opening = f"In {found.window_up_to(latest.until)} ({counted(latest.rows, 'row')}), the {name}"
    low, estimate, high = (figure(metric, x) for x in (latest.low, latest.estimate, latest.high))
    if latest.until < found.watch.as_of:
        idle = found.span(found.watch.as_of - float(found.watch.log.times[-1]))
        yield f"The last event was {idle} before the log was taken."
    if math.isnan(latest.low):
        yield f"{opening} is undefined, for lack of rows of some kind. Try a longer --by."
        return
    if latest.method == "bounds":
        yield f"{opening} lies between {low} and {high}, whatever the labels still out will be."
        return
    if latest.method == "known":
        yield f"{opening} is {estimate}. No label of those rows is still expected."
    else:
        yield f"{opening} is estimated at {estimate} (90% interval {low} to {high})."
        yield _so_far(found, latest)
    if latest.rows < _FEW_ROWS:
        yield "So few rows say little: try a longer --by."
    yield from _usual(found, metric)
    yield from _decisions(found)


def _usual(found: Status, metric: str) -> Iterator[str]:
    """Say how far settled windows differ among themselves, to judge the latest one by."""
    settled = [
        each
        for each in found.course(metric)[:-1]
        if each.method == "known" and not math.isnan(each.estimate)
    ][-_WINDOWS_TO_COMPARE:]
    if len(settled) < 2 or found.worsening(metric):
        return
    values = [each.estimate for each in settled]
    mean = float(np.average(values, weights=[each.rows for each in settled]))
    usual, least, most = (figure(metric, value) for value in (mean, min(values), max(values)))
    yield f"The {len(settled)} settled windows before averaged {usual}, from {least} to {most}."


def _so_far(found: Status, latest: Estimate) -> str:
    labels = "labels" if found.watch.log.silent is None else "expected reports"
    if latest.maturity == 0:
        return f"None of its {labels} is back yet."
    back = f"{percent(latest.maturity)} of its {labels} are back"
    if math.isnan(latest.observed):
        return f"{back}."
    return (
        f"{back}, and from those alone you would measure {figure(latest.metric, latest.observed)}."
    )


def _decisions(found: Status) -> Iterator[str]:
    """Say what a ranking or a cost comes to, in cases found and alarms raised."""
    watch = found.watch
    recall, precision = (found.latest(metric).estimate for metric in ("recall", "precision"))
    if watch.metric == "accuracy" or math.isnan(recall):
        return
    if math.isnan(precision):
        yield f"The model flags none of those rows as {watch.positive!r}."
    else:
        latest = found.latest("precision")
        rows = rows_between(watch.log.times, latest.since, latest.until)
        n_flagged = np.count_nonzero(watch.decisions.predicted[rows] == watch.decisions.positive)
        yield (
            f"The model finds about {recall:.0%} of the {watch.positive!r} rows. It flags "
            f"{n_flagged:,}, and about {precision:.0%} of those are right."
        )
    if recall < _RARELY_FLAGGED and watch.threshold is None:
        yield "If it flags from a score below one half, give that as --threshold."


def _segments(found: Status) -> Iterator[str]:
    if found.watch.segments is None or found.estimates.reason:
        return
    metric, column = found.watch.metric, found.watch.segments.column
    changes = {code: found.worsening(metric, code) for code in found.segments}
    for code, change in changes.items():
        if change is not None:
            moved = _moved(found, metric, {metric: change})
            yield f"Where {column} is {found.segments[code]!r}, {moved} {_since(found, change)}."
    untold = [code for code in changes if found.estimates.worsening(metric, code) is None]
    if any(change is None and code not in untold for code, change in changes.items()):
        which = "other value" if any(changes.values()) else "single value"
        yield f"No {which} of {column} is clearly worse than it was."
    if untold:
        yield f"There is too little to tell for {listed(repr(found.segments[c]) for c in untold)}."
