"""What the estimates rest on: the record of the self-check, and what the log cannot show."""

import math
from collections.abc import Iterator

from elise.core.words import counted
from elise.pending.selfcheck import FEWEST_REPLAYS
from elise.pending.simpler import MODEL
from elise.results.wording import SHARES, difference
from elise.studies.log_caveats import GIVE_A_HORIZON, faults_of_the_log, the_horizon
from elise.studies.monitoring.status import Status

METHODS = {MODEL: "estimate", "observed": "labels so far", "last_mature": "last settled window"}
_WORTH_A_WORD = 1.05  # a factor on the intervals
_LEAN_WORTH_A_WORD = 0.1


def method_name(method: str) -> str:
    return METHODS.get(method, method.replace("_", " "))


def why_only_bounds(found: Status) -> Iterator[str]:
    reason = found.estimates.reason
    if found.watch.reading.horizon is None:
        reason = "the log is too short to show how long labels take"
    yield f"There is too little history to estimate from: {reason}."
    yield "So there are only bounds, and nothing is said of whether the model has got worse."
    yield "Give a log that goes further back."
    if found.watch.reading.horizon is None or found.watch.reading.horizon_fitted:
        yield GIVE_A_HORIZON


def about_the_record(found: Status) -> Iterator[str]:
    record, metric = found.estimates.record, found.watch.metric
    if all(each.method in ("known", "bounds") for each in found.course(metric)):
        return
    if (check := record.checks.get(metric)) is None:
        yield (
            "The log is too short to check such estimates against what became known, so their "
            f"intervals are made {record.widening:.1f} times as wide, and may still be too narrow."
        )
        return
    unit = " points" if metric in SHARES else ""
    own, seen = (difference(metric, check.errors[method]) for method in (MODEL, "observed"))
    text = (
        f"Replayed on {counted(record.n_dates, 'earlier date')} of this log, the estimate of the "
        f"{found.name(metric)} was off by {own}{unit} on average"
    )
    if not math.isnan(check.errors["observed"]):
        text += f", and the labels so far by {seen}"
    yield f"{text}. Its interval held the outcome {check.coverage:.0%} of the time."
    if max(record.widening, record.older_widening) >= _WORTH_A_WORD:
        newest, older = f"{record.widening:.1f}", f"{record.older_widening:.1f}"
        if record.widening < _WORTH_A_WORD:
            how = f"{older} times as wide in all but the latest window"
        elif older == newest:
            how = f"{newest} times as wide"
        elif record.older_widening < _WORTH_A_WORD:
            how = f"{newest} times as wide in the latest window"
        else:
            how = f"{newest} times as wide in the latest window, and {older} times in older ones"
        yield f"By that record, the intervals here are made {how}."
    if check.lean >= _LEAN_WORTH_A_WORD:
        yield f"The estimate is moved {check.lean:.0%} of the way to the mean of simpler ones."
    if record.n_dates < FEWEST_REPLAYS:
        yield "So few dates are a weak check, and the intervals may be too narrow."
    for method in dict.fromkeys(each.method for each in record.checks.values()):
        if method != MODEL:
            metrics = [name for name, each in record.checks.items() if each.method == method]
            yield (
                f"A simpler estimate ({method_name(method)}) did better, and is used here, for "
                f"{found.names(metrics)}."
            )


def about_the_log(found: Status) -> Iterator[str]:
    watch, reading = found.watch, found.watch.reading
    if reading.reported is not None:
        yield (
            f"Only {reading.reported!r} is ever reported, and a row with no report within "
            f"{the_horizon(reading)} counts as {reading.silent!r}."
        )
        if found.estimates.n_late:
            yield (
                f"So that old and new windows compare, that goes for the "
                f"{counted(found.estimates.n_late, 'row')} reported later too."
            )
        if reading.labels_missing:
            yield f"Rows of no clear class ({reading.labels_missing:,}) are left out once settled."
    elif n_lost := found.estimates.n_lost:
        yield (
            f"Rows that are older than {the_horizon(reading)} and still have no label are left "
            f"out of the metrics ({n_lost:,})."
        )
    if watch.n_without_amount:
        yield f"The mean amount stands in for {counted(watch.n_without_amount, 'empty cost')}."
    yield from faults_of_the_log(reading)
