"""What the life cycle needs from an active-learning strategy."""

from typing import Protocol

from elise.base.running.labels import Labels
from elise.base.running.live import LiveBase
from elise.core.arrays import Ints
from elise.learners.steps import Stretch


class SelectorSteps(Protocol):
    """A strategy during one stretch."""

    def learn(self, now: float, first: int, last: int) -> None:
        """Note that the learner has been given the labels listed in `taken[first:last]`."""

    def query(self, row: int, path: int) -> bool:
        """Fill in `utilities` and `queried`. Called for every row, eligible or not, in order."""


class Selector(Protocol):
    """A utility, its wrappers and a budget manager, for one run."""

    def attach(self, base: LiveBase) -> None:
        """Meet the base of the run, before anything else."""

    def learn(self, labels: Labels, now: float) -> None:
        """Note the labels of an episode between two stretches, initial examples included."""

    def purge(self, ids: Ints) -> None:
        """Note that the learner has purged these examples."""

    def steps(self, stretch: Stretch) -> SelectorSteps:
        """Prepare for a stretch."""
