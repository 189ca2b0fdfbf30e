"""Policies, gains and parts in words, for the verdict and the tables alike."""

import math
from collections.abc import Iterable

from elise.core.time import DAY, format_moment
from elise.core.words import counted
from elise.results.wording import NONE, SHARES, number, percent, points
from elise.studies.advice.design import SearchDesign, SearchPart
from elise.studies.advice.policy import AXES, Policy, by_size
from elise.studies.advice.trials import Gain

TITLES = {
    "learner": "learner",
    "every": "retrain every",
    "window": "window",
    "wait": "wait",
    "decision": "decision",
}


def in_a_row(phrases: Iterable[str]) -> str:
    """
    >>> in_a_row("a"), in_a_row("ab"), in_a_row("abc")
    ('a', 'a and b', 'a, b, and c')
    """
    *first, last = phrases
    if len(first) < 2:
        return " and ".join([*first, last])
    return f"{', '.join(first)}, and {last}"


def described(policy: Policy, axes: Iterable[str]) -> str:
    return in_a_row(getattr(policy, axis).words for axis in axes)


def level(metric: str, value: float) -> str:
    """Return a score, with digits enough to tell close policies apart."""
    if metric in SHARES or math.isnan(value):
        return percent(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.4g}".replace("-", "−")


def amount(metric: str, value: float) -> str:
    """Return a gain. That of a share is in points.

    >>> amount("cost", -0.12345), amount("accuracy", 0.0123), amount("log_loss", 0.0000123)
    ('−0.123', '1.2', '0.0000123')
    """
    if metric in SHARES:
        return points(value)
    if 0 < abs(value) < 1e-4:
        return f"{value:.{min(9, 2 - math.floor(math.log10(abs(value))))}f}".replace("-", "−")
    return number(value + 0.0).replace("-", "−")


def bounds(metric: str, gain: Gain) -> str:
    if math.isnan(gain.low):
        return NONE
    return f"{amount(metric, gain.low)} to {amount(metric, gain.high)}"


def gain_with_bounds(metric: str, gain: Gain, first: bool = False) -> str:
    unit = " points" if metric in SHARES else " an example" if metric == "cost" else ""
    interval = f"{'95% interval ' if first else ''}{bounds(metric, gain)}"
    return f"{amount(metric, gain.value)}{unit} ({'no interval' if gain.reason else interval})"


def rows_of(design: SearchDesign, part: SearchPart) -> str:
    if not design.is_log:
        kind = "other draws" if part.first_repeat else "draws"
        return f"{design.later.first_repeat:,} {kind} of the stream"
    dated = design.plan.stream.dated
    since, until = (format_moment(at, dated) for at in (part.since, part.until))
    if dated and part.until - part.since > 10 * DAY:
        since, until = since[:10], until[:10]
    return f"the rows from {since} to {until}"


def outline(design: SearchDesign) -> str:
    """Say how the log was read and what will be tried, while there is still time to stop."""
    reading = getattr(design.plan.stream, "reading", None)
    lines = [*reading.lines(), ""] if reading else []
    lines.append(f"{counted(len(design.policies), 'policy', 'policies')}, by {design.measure}")
    for axis in AXES:
        choices = dict.fromkeys(getattr(policy, axis) for policy in design.policies)
        names = [choice.name for choice in sorted(choices, key=by_size)]
        lines.append(f"  {axis:<12}{', '.join(names)}")
    return "\n".join(lines) + "\n"


def refits(n_fits: float) -> str:
    return counted(round(n_fits), "refit")
