"""Streams that are simple enough to draw: a line, and classes that move round a circle."""

from collections.abc import Sequence

import numpy as np

from elise.core.arrays import Floats
from elise.core.seeds import Seeds
from elise.streams.schema import Attribute, Schema
from elise.streams.synthetic.blobs import numbered_classes
from elise.streams.synthetic.generated import Generated

_BOUNDARIES = np.array([0.35, 0.65])
_RADIUS = 2.0


class Line(Generated):
    """One attribute, uniform from 0 to 1, with a soft boundary that jumps at each drift point.

    It plays the part of the stream in Figure 7 of Pham et al. (2021), and is not that stream.
    """

    name = "line"
    schema = Schema((Attribute("x"),), numbered_classes(2))
    n_uniforms = 1

    def __init__(
        self,
        n_rows: int,
        n_initial: int,
        seeds: Seeds,
        drift_points: Sequence[float] = (),
        spread: float = 0.04,
    ) -> None:
        super().__init__(n_rows, n_initial, seeds, drift_points)
        self._spread = spread

    def describe(self, uniforms: Floats, times: Floats) -> Floats:
        return uniforms.copy()

    def probabilities(self, codes: Floats, times: Floats) -> Floats:
        boundaries = _BOUNDARIES[(self.concepts(times) - 1) % len(_BOUNDARIES)]
        upper = (1 + np.tanh((codes[:, 0] - boundaries) / (2 * self._spread))) / 2  # logistic
        return np.column_stack([1 - upper, upper])


class Moving(Generated):
    """Normal classes, evenly spaced on a circle that turns once in `period` time units."""

    name = "moving"
    n_uniforms = 3

    def __init__(
        self,
        n_rows: int,
        n_initial: int,
        seeds: Seeds,
        classes: int = 2,
        spread: float = 1.0,
        period: float = 20_000.0,
    ) -> None:
        super().__init__(n_rows, n_initial, seeds)
        self.schema = Schema((Attribute("x0"), Attribute("x1")), numbered_classes(classes))
        self._spread, self._period = spread, period
        self._centres = _RADIUS * np.exp(2j * np.pi * np.arange(classes) / classes)

    def describe(self, uniforms: Floats, times: Floats) -> Floats:
        centres = self._centres[(uniforms[:, 0] * len(self._centres)).astype(int)]
        distances = self._spread * np.sqrt(-2 * np.log1p(-uniforms[:, 1]))  # Box and Muller
        points = (centres + distances * np.exp(2j * np.pi * uniforms[:, 2])) * self._turn(times)
        return np.column_stack([points.real, points.imag])

    def probabilities(self, codes: Floats, times: Floats) -> Floats:
        points = (codes[:, 0] + 1j * codes[:, 1]) / self._turn(times)
        scores = (points[:, None] * self._centres.conj()).real / self._spread**2
        densities = np.exp(scores - scores.max(axis=1, keepdims=True))
        return densities / densities.sum(axis=1, keepdims=True)

    def _state(self, at: float) -> float:
        return at

    def _turn(self, times: Floats) -> np.ndarray:
        return np.exp(2j * np.pi * times / self._period)
