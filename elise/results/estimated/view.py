"""What the owner of a system knows of its predictions at one time."""

from dataclasses import dataclass

from elise.core.arrays import Floats, Ints, Mask

MOST_CLASSES = 10  # each takes a fit of its own


class NoEstimate(Exception):
    """The message says why, in words that can follow "as"."""


@dataclass(frozen=True)
class OwnersView:
    """The answered rows of a run, in order of time. Nothing in them is later than `at`."""

    at: float
    times: Floats
    predicted: Ints
    probabilities: Floats
    scored: Mask  # the other rows serve only to learn from
    label_times: Floats  # of the first label, or inf. An assumed one is no label
    classes: Ints  # as last delivered, or UNKNOWN
    chance: Floats  # of passing the filters
    costs: Floats | None  # [row, class]: what the prediction costs if that is the class
    dated: bool = False
    logged: bool = False  # the label times are a log's own
    horizon: float | None = None  # None leaves it to be fitted
    silent: int | None = None  # the class that no label means, where that is never reported
    set_apart: frozenset[int] = frozenset()  # predictions whose labels go by rules of their own
