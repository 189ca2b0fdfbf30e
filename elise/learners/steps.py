"""Taking a learner through a stretch of the stream, one time step at a time."""

from dataclasses import dataclass
from typing import Protocol

from elise.base.running.labels import Labels
from elise.core.arrays import Array, Floats, Ints, Mask

COLD = -1  # stands for the prediction of a learner that cannot answer yet


@dataclass(frozen=True)
class Stretch:
    """Consecutive examples, and every label that might fall due while they are classified.

    What becomes of an example can depend on its predicted class. Predictions that lead to the
    same future share a *path*, and the two-dimensional tables have a column for each path.
    """

    first_id: int
    times: Floats
    codes: Array
    offered: Mask  # by chance or by a column of flags; never depends on the class
    path_of_class: Ints  # the last is that of COLD
    eligible: Mask  # [row, path]: offered, and let through by the selection filters
    due_at: Floats | None  # [row, path]: when a bought label is due; None if that must stay hidden
    # Their ids, codes and classification times are fixed. The other columns may be filled in as
    # the stretch is played, so read them in place, and only for the rows listed in `taken`.
    labels: Labels

    # Filled in as the stretch is played
    taken: Ints
    predicted: Ints
    probabilities: Floats | None  # [row, class]; None if the learner gives none
    utilities: Floats
    queried: Mask


class Steps(Protocol):
    """A learner during one stretch. Rows are rows of the stretch."""

    def learn(self, now: float, first: int, last: int) -> None:
        """Learn the labels listed in `taken[first:last]`."""

    def classify(self, start: int, stop: int) -> None:
        """Fill in `predicted` and `probabilities`. Until it has learned, it may guess."""

    def observe(self, start: int, stop: int) -> None:
        """See rows that have been classified and decided on."""
