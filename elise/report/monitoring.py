"""The page of `elise monitor`."""

import math
from dataclasses import replace

from elise.core.time import format_moment
from elise.core.words import counted
from elise.report.contents import Chapter, Section
from elise.report.figures.monitoring import course
from elise.report.page import Report, page_of
from elise.report.tables import MOST_ROWS, PageTable, folded_if_long, from_plain
from elise.studies.monitoring import tables
from elise.studies.monitoring.status import Status

_MATURITY = (
    "Maturity is the share of a window's labels that is back or, where only one class is "
    "reported, of the reports that are expected."
)
_RECORD = (
    "On each earlier date, the estimate was made from what was known then. It is set beside "
    "simpler ones, and against what became known since."
)


def monitoring_page(found: Status, verdict: list[str]) -> Report:
    watch, reading = found.watch, found.watch.reading
    others = [m for m in watch.decisions.metrics if m != watch.metric and _varies(found, m)]
    windows = from_plain(tables.by_window(found, watch.metric, MOST_ROWS), _MATURITY)
    sections = [
        Section(
            "",
            [course(found, metric) for metric in (watch.metric, *others)],
            [from_plain(tables.latest_window(found)), folded_if_long(windows)],
        )
    ]
    if found.segments:
        plots = [course(found, watch.metric, code) for code in found.segments]
        sections.append(Section("Segments", plots, [from_plain(tables.by_segment(found))]))
    checked = [from_plain(tables.record(found), _RECORD)] if found.estimates.record.checks else []
    as_read = PageTable("How the log was read", [""], [[line] for line in reading.lines()])
    sections.append(Section("What this rests on", [], [*checked, replace(as_read, folded=True)]))
    taken = format_moment(watch.as_of, reading.dated)
    subtitle = f"{counted(len(watch.log.times), 'row')}, as of {taken}"
    return page_of(Chapter(f"The model behind {reading.name}", subtitle, verdict, sections))


def _varies(found: Status, metric: str) -> bool:
    """A flat line, such as the recall of a class that is never predicted, is left to the table."""
    ends = {end for each in found.course(metric) for end in (each.low, each.high)}
    return sum(map(math.isfinite, ends)) > 1
