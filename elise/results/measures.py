"""Which metric a verdict speaks of."""

from collections.abc import Callable

_RARE = 0.2  # below this share, naming the other class every time already looks accurate


def is_rare(positive_share: float) -> bool:
    """Tell whether either of two classes is rare."""
    return min(positive_share, 1 - positive_share) < _RARE


def metric_that_matters(has_value: Callable[[str], bool], positive_share: float | None) -> str:
    """Return cost where costs are set, a ranking metric where a class is rare, or else accuracy.

    `has_value` tells whether the run has a true value for a metric. A learner that gives no
    probabilities ranks nothing, so it is judged by balanced accuracy.

    >>> ranked = {"accuracy", "balanced_accuracy", "roc_auc"}.__contains__
    >>> metric_that_matters(ranked, 0.03), metric_that_matters(ranked, 0.33)
    ('roc_auc', 'accuracy')
    """
    wanted = ["cost"]
    if positive_share is not None and is_rare(positive_share):
        wanted += ["roc_auc", "balanced_accuracy"]
    return next(filter(has_value, wanted), "accuracy")
