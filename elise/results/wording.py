"""Metrics and their values, as every sentence and table writes them."""

import math

from elise.metrics.names import (
    AT_RATE,
    BOUNDS,
    FADED,
    FADED_PREFIX,
    FROM_COSTS,
    OF_DETECTORS,
    PER_CLASS,
    is_own,
    unfaded,
)

NONE = "–"
_FADING_SHARES = ("accuracy", "balanced_accuracy", "g_mean", *PER_CLASS)
SHARES = (  # in per cent
    *_FADING_SHARES,
    *(FADED_PREFIX + metric for metric in _FADING_SHARES),
    *BOUNDS,
    AT_RATE,
    "positive_rate",
)
_METRICS = {
    "roc_auc": "ROC AUC",
    "mcc": "MCC",
    "g_mean": "G-mean",
    "kappa_m": "Kappa-M",
    AT_RATE: "recall at the set FPR",
    "accuracy_low": "accuracy if all unknown are wrong",
    "accuracy_high": "accuracy if all unknown are right",
    "cost": "cost per example",
    "cpu_seconds": "CPU seconds",
    "spent": "labels bought",
}


def metric_name(metric: str) -> str:
    if metric in FADED:
        return f"faded {metric_name(unfaded(metric))}"
    return _METRICS.get(metric, metric.replace("_", " "))


def metric_title(metric: str) -> str:
    name = metric_name(metric)
    return name[0].upper() + name[1:]


def percent(share: float | None) -> str:
    """Return a share with one decimal, or with more where it would round to none or all.

    >>> percent(0.5), percent(0.99987), percent(None)
    ('50.0%', '99.99%', '–')
    """
    if share is None or math.isnan(share):
        return NONE
    room = min(share, 1 - share)
    digits = max(1, -2 - math.floor(math.log10(room))) if 1e-8 < room < 0.001 else 1
    return f"{share:.{digits}%}"


def points(difference: float) -> str:
    """Return a difference between shares in percentage points.

    >>> points(-0.123), points(0.0004), points(0)
    ('−12.3', '0.04', '0.0')
    """
    if math.isnan(difference):
        return NONE
    digits = 2 if 0 < abs(difference) < 0.001 else 1
    return f"{100 * difference:z.{digits}f}".replace("-", "−")


def number(value: float | None) -> str:
    if value is None or math.isnan(value):
        return NONE
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}".replace("1e+03", "1,000")


def figure(metric: str, value: float | None) -> str:
    """Return a metric's value.

    >>> figure("recall", 0.25), figure("roc_auc", 0.91234), figure("cost", 1234.5)
    ('25.0%', '0.912', '1,234')
    """
    if metric in SHARES or value is None or math.isnan(value):
        return percent(value)
    if metric in OF_DETECTORS:
        return number(value)
    return number(value) if metric in FROM_COSTS or is_own(metric) else f"{value:z.3f}"


def detection(metric: str, value: float, dated: bool) -> str:
    """Return a score of a drift detector: a length of time, or a count."""
    if dated and metric == "detection_delay" and not math.isnan(value):
        from elise.core.time import format_span  # with NumPy, which --help does without

        return format_span(value, dated)
    return number(value)


def between(metric: str, low: float, high: float) -> str:
    return f"{figure(metric, low)} to {figure(metric, high)}"


def difference(metric: str, value: float) -> str:
    """Return a difference between two values of a metric. That of two shares is in points."""
    return points(value) if metric in SHARES else figure(metric, value).replace("-", "−")


def count(mean: float) -> str:
    """Return a count, or a mean of counts over repeats.

    >>> count(3), count(0.25), count(5565.3)
    ('3', '0.2', '5,565')
    """
    return f"{mean:,.0f}" if mean >= 100 else f"{mean:.1f}".removesuffix(".0")
