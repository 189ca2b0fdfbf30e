"""The names of the metrics, and what a name tells. docs/metrics.md defines each."""

import re

OVERALL = ("accuracy", "balanced_accuracy", "g_mean", "kappa", "kappa_temporal", "kappa_m", "mcc")
PER_CLASS = ("precision", "recall", "f1")
BOUNDS = ("accuracy_low", "accuracy_high")
AT_RATE = "recall_at_fpr"
RANKED = ("roc_auc", "average_precision", AT_RATE)
FROM_COSTS = ("cost", "total_cost")
OF_DETECTORS = ("alarms", "detection_delay", "missed_drifts", "false_alarms")  # lower is better

FADED_PREFIX = "faded_"
FADED = tuple(FADED_PREFIX + metric for metric in (*OVERALL, *PER_CLASS))
WITH_CLASS = (*PER_CLASS, *(FADED_PREFIX + metric for metric in PER_CLASS))
METRICS = (*OVERALL, *BOUNDS, *PER_CLASS, *RANKED, "log_loss", *FROM_COSTS, *FADED)

# As in scikit-learn. A base holds only the name of a user's metric, so that has to tell.
_OWN = re.compile(r"(?!(observed|estimated|faded)_)[a-z][a-z0-9_]*_(score|loss|error)")


def is_own(metric: str) -> bool:
    """Return whether a name is one that a user's own metric may have."""
    return bool(_OWN.fullmatch(metric)) and metric not in METRICS


def is_metric(name: str) -> bool:
    return name in METRICS or is_own(name)


def is_asked_for(metric: str) -> bool:
    """Return whether a metric is there because of a setting, so that a summary should show it."""
    return is_own(metric) or metric in (AT_RATE, "faded_accuracy")


def direction(metric: str) -> int:
    """Return 1 if more of a metric is better, and -1 if less is.

    >>> direction("accuracy"), direction("cost"), direction("log_loss"), direction("brier_loss")
    (1, -1, -1, -1)
    """
    return -1 if metric in FROM_COSTS or metric.endswith(("_loss", "_error")) else 1


def unfaded(metric: str) -> str:
    return metric.removeprefix(FADED_PREFIX)
