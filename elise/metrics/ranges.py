"""The values that a metric can take, to which every interval is cut."""

from math import inf

from elise.metrics.names import FROM_COSTS, is_own, unfaded

UNBOUNDED = (-inf, inf)
_RANGES = {  # of those that are no shares
    "kappa": (-1.0, 1.0),
    "mcc": (-1.0, 1.0),
    "kappa_temporal": (-inf, 1.0),
    "kappa_m": (-inf, 1.0),
    "log_loss": (0.0, inf),
    "lost_to_twin": (-1.0, 1.0),
    **dict.fromkeys(FROM_COSTS, UNBOUNDED),
}


def range_of(metric: str) -> tuple[float, float]:
    """Return the least and the most that a metric can be.

    >>> range_of("roc_auc"), range_of("faded_kappa"), range_of("brier_loss")
    ((0.0, 1.0), (-1.0, 1.0), (-inf, inf))
    """
    return UNBOUNDED if is_own(metric) else _RANGES.get(unfaded(metric), (0.0, 1.0))
