"""Scores of predictions, added up block by block."""

from collections.abc import Sequence
from typing import NamedTuple

from elise.core.arrays import Floats, Ints


class Score(NamedTuple):
    """One metric. An undefined one has no value, and says why."""

    metric: str
    class_name: str | None  # for precision, recall and F1
    value: float | None
    coverage: float  # the share of rows that it was computed from
    reason: str | None = None


class Tally:
    """Everything needed to score the rows added so far, in stream order."""

    def __init__(self, classes: Sequence[str], positive: int | None = None) -> None:
        self._rows = self._known = self._right = 0

    def add(
        self,
        classes: Ints,
        predicted: Ints,
        probabilities: Floats | None = None,
        weights: Floats | None = None,
        costs: Floats | None = None,
    ) -> None:
        """Add rows. Those whose class is -1 are not known, and lower the coverage."""
        self._rows += len(classes)
        self._known += int((classes >= 0).sum())
        self._right += int((classes == predicted).sum())

    def scores(self) -> list[Score]:
        if not self._known:
            return [Score("accuracy", None, None, 0.0, "no row has a known class")]
        return [Score("accuracy", None, self._right / self._known, self._known / self._rows)]
