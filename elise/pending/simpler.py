"""The simpler estimates that the model has to beat on the user's own log."""

import numpy as np

from elise.core.arrays import Floats
from elise.pending.log import Known
from elise.pending.measures import Decisions
from elise.pending.windows import Window, rows_between

MODEL = "model"
SIMPLER = ("observed", "last_mature")


class Simpler:
    """`observed` takes the labels so far, and `last_mature` the newest window that has them all."""

    def __init__(self, known: Known, decisions: Decisions, window: float) -> None:
        times = known.log.times
        newest = times[known.mature][-1]
        rows = rows_between(times, newest - window, newest)
        self._last_mature = Window(known, decisions, rows).observed

    def of(self, window: Window) -> Floats:
        """Return the estimates as [method, metric], in the order of SIMPLER."""
        return np.array([window.observed, self._last_mature])
