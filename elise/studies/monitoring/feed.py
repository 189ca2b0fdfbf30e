"""What is said of the feed of labels: whether it has stopped, stalled in part, paused or slowed."""

from collections.abc import Iterator

from elise.core.time import format_moment
from elise.core.words import listed
from elise.pending.pace import Pace
from elise.studies.monitoring.status import Status

_NEXT_TO_NONE = 0.01


def stopped(found: Status) -> Iterator[str]:
    pace = found.estimates.pace
    if (since := pace.stopped_since) is not None:
        whose = ""
        if pace.stopped_class is not None:
            whose = f" of {found.watch.classes[pace.stopped_class]!r}"
        yield (
            f"Labels{whose} have stopped: none has come since "
            f"{format_moment(since, found.watch.reading.dated)}, which is "
            f"{found.span(found.watch.as_of - since)} before the log was taken. Check their feed. "
            "The estimates do not take that silence for an outcome, and cannot show a change in "
            "the outcomes since then."
        )


def stalled(found: Status) -> Iterator[str]:
    if (stall := found.estimates.pace.stall) is None:
        return
    watch, labels, where = found.watch, "labels", ""
    if stall.of_class is not None:
        labels = f"labels of {watch.classes[stall.of_class]!r}"
    if watch.segments and stall.segments:
        names = listed(repr(found.segments[code]) for code in stall.segments)
        where = f" where {watch.segments.column} is {names}"
    share = f"only {stall.share:.0%}" if stall.share > _NEXT_TO_NONE else "next to none"
    shortfall = f"since about {found.start(stall.since)}, {share} of the usual {labels} have come"
    shortfall += where
    if stall.sure and stall.lasting:
        yield (
            f"Labels have long been short: {shortfall}. That hit old and young rows at once, so "
            "check their feed, or whether the season or the way of reporting has changed. The "
            "intervals allow for either, but settled windows go by the labels that came."
        )
    elif stall.sure:
        yield (
            f"Part of the labels has stopped: {shortfall}. That hit old and young rows at once, "
            "so check their feed, unless a slack season explains it. The estimates "
            f"{'of those rows ' if where else ''}go by the labels from before, and cannot show a "
            "change in the outcomes since then."
        )
    else:
        yield (
            f"Part of the labels may have stopped: {shortfall}. The log cannot tell that from a "
            "change in the outcomes, so check their feed. The intervals allow for either."
        )


def gap(found: Status) -> Iterator[str]:
    if (pause := found.estimates.pace.gap) is not None:
        since, until = (format_moment(each, found.watch.reading.dated) for each in pause)
        yield (
            f"Labels are missing: their feed paused between {since} and {until}, and many of "
            "those that were due then have not come since. Have them sent again. The estimates do "
            "not take that silence for an outcome."
        )


def holiday(found: Status) -> Iterator[str]:
    if (pause := found.estimates.pace.holiday) is not None:
        yield (
            f"No label came for about {found.span(pause[1] - pause[0])} from "
            f"{format_moment(pause[0], found.watch.reading.dated)}. The estimates take that for a "
            "holiday, after which the labels come late. If they were lost, have them sent again."
        )


def slower(found: Status) -> Iterator[str]:
    pace = found.estimates.pace
    if pace.slower_since is not None:
        assert pace.usual_delay is not None and pace.recent_delay is not None
        yield (
            f"Labels have become slower, for rows since about {found.start(pace.slower_since)}: "
            f"a typical one takes {found.span(pace.recent_delay)}, where it took "
            f"{found.span(pace.usual_delay)}. That alone moves the observed values, and is no "
            "fault of the model. The estimates allow for it."
        )
    elif pace == Pace() and found.estimates.reason is None:
        yield "Labels show no sign of having slowed or stopped."
