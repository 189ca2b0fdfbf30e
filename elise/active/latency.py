"""A strategy's tally of the labels back and still out, for the estimate of their latency."""

import numpy as np

from elise.core.compiled import helper, kernel
from elise.core.parts import Part, Vector
from elise.pending.survival import mean_delay

_BINS = 128
helper(mean_delay)  # marked here, so that fitting a horizon loads no Numba


class LatencyEstimate(Part):
    """The Kaplan-Meier mean, restricted to the window and to the longest wait seen so far.

    A label that takes longer than the window is of no use, however long it takes, so labels that
    never come leave the estimate finite. Waits are grouped into bins of 1/128 of the window.
    """

    window: float
    mean: float
    next_update: float
    n_back: Vector
    time_back: Vector  # the sum of the latencies in each bin
    n_lost: int  # left the window without a label
    n_out: Vector

    def __init__(self, window: float) -> None:
        self.window, self.next_update = window, -np.inf
        self.n_back, self.time_back, self.n_out = np.zeros((3, _BINS))

    @kernel
    def add(self, latency: float) -> None:
        bin_ = self._bin(latency)
        self.n_back[bin_] += 1
        self.time_back[bin_] += latency

    @kernel
    def update(self, now: float, out_since: Vector) -> None:
        """Estimate anew. `out_since` holds the classification times of the labels still out."""
        n_back, n_out = self.n_back, self.n_out
        for bin_ in range(_BINS):
            n_out[bin_] = 0.0
        longest = self.window if self.n_lost else 0.0
        for classified_at in out_since:
            wait = now - classified_at
            longest = max(longest, wait)
            bin_ = self._bin(wait)
            if wait * n_back[bin_] < self.time_back[bin_]:  # censored before this bin's arrivals
                bin_ -= 1
            if bin_ >= 0:
                n_out[bin_] += 1
        self.mean = mean_delay(n_back, self.time_back, n_out, self.n_lost, longest)
        self.next_update = now + self.window / _BINS

    @kernel
    def _bin(self, wait: float) -> int:
        return max(0, int(min(wait / self.window * _BINS, _BINS - 1.0)))
