"""The tables of a monitor as plain text, for the terminal and for the page alike."""

import math
from typing import NamedTuple

from elise.pending.estimates import Estimate
from elise.pending.simpler import MODEL
from elise.results.wording import NONE, difference, figure, percent
from elise.studies.monitoring.caveats import method_name
from elise.studies.monitoring.status import Status


class PlainTable(NamedTuple):
    heading: str
    records: list[dict[str, str]]


def by_window(found: Status, metric: str, most: int) -> PlainTable:
    """Return a metric in the latest windows, the newest last."""
    course = found.course(metric)
    which = f"the last {most} of {len(course):,} windows" if len(course) > most else "windows"
    records = [
        {"up to": found.end(each.until)} | _size(each) | _values(found, each)
        for each in course[-most:]
    ]
    return PlainTable(
        f"The {found.name(metric)}, in {which} of {found.span(found.watch.window)}", records
    )


def latest_window(found: Status) -> PlainTable:
    latest = [found.latest(metric) for metric in found.watch.decisions.metrics]
    records = [
        {"metric": found.name(each.metric)} | _values(found, each) | _change(found, each)
        for each in latest
    ]
    return PlainTable(f"Every metric, in the window up to {found.end(latest[0].until)}", records)


def by_segment(found: Status) -> PlainTable:
    metric, records = found.watch.metric, []
    for code, name in found.segments.items():
        each = found.latest(metric, code)
        where = {"segment": name, "up to": found.end(each.until)}
        records.append(where | _size(each) | _values(found, each) | _change(found, each))
    column = found.watch.segments and found.watch.segments.column
    return PlainTable(f"The latest {found.name(metric)}, by {column}", records)


def record(found: Status) -> PlainTable:
    records = []
    for metric, check in found.estimates.record.checks.items():
        errors = {way: size for way, size in check.errors.items() if not math.isnan(size)}
        others = [way for way in errors if way not in (MODEL, "observed")]
        best = min(others, key=errors.__getitem__, default="")
        shown = {way: difference(metric, size) for way, size in errors.items()}
        records.append(
            {
                "metric": found.name(metric),
                "estimate": shown[MODEL],
                "labels so far": shown.get("observed", NONE),
                "best other": f"{shown[best]} ({method_name(best)})" if best else NONE,
                "interval held": f"{check.coverage:.0%} of {check.n_trials}",
            }
        )
    return PlainTable(
        "The self-check: mean errors on earlier dates, those of shares in points", records
    )


def _size(each: Estimate) -> dict[str, str]:
    return {"rows": f"{each.rows:,}", "maturity": percent(each.maturity)}


def _values(found: Status, each: Estimate) -> dict[str, str]:
    observed, estimate, low, high = (
        figure(each.metric, value) for value in (each.observed, each.estimate, each.low, each.high)
    )
    interval = NONE if each.method == "known" or math.isnan(each.low) else f"{low} to {high}"
    kind = "bounds" if found.estimates.reason else "90% interval"
    return {"observed": observed, "estimate": estimate, kind: interval}


def _change(found: Status, each: Estimate) -> dict[str, str]:
    """More positives are no fault of the model, so the verdict alone speaks of them."""
    change = found.worsening(each.metric, each.segment) if each.metric != "positive_rate" else None
    return {"worse since": found.start(change.since) if change else NONE}
