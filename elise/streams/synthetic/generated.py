"""Streams of any length whose rows are drawn on demand from a known distribution."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from elise.core.arrays import Floats, Ints, read_only
from elise.core.seeds import Seeds
from elise.streams.stream import Examples, HeldOut, Stream

_BAYES_POINTS = 100_000
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)


class Generated(Stream):
    """A subclass says how uniforms become attributes, and how likely each class then is."""

    tested = True
    n_uniforms: int  # that the attributes of one example take

    def __init__(
        self, n_rows: int, n_initial: int, seeds: Seeds, drift_points: Sequence[float] = ()
    ) -> None:
        self.n_rows, self.n_initial = n_rows, n_initial
        self.drift_points = tuple(drift_points)
        self._seeds = seeds
        self._held_out: dict[tuple[float, int], HeldOut] = {}
        self._bayes_rates: dict[int, float] = {}

    @abstractmethod
    def describe(self, uniforms: Floats, times: Floats) -> Floats:
        """Return the attribute codes of one example for each row of uniforms."""

    @abstractmethod
    def probabilities(self, codes: Floats, times: Floats) -> Floats:
        """Return the true probability of each class, one row for each example."""

    def best_classes(self, codes: Floats, times: Floats) -> Ints:
        """Return what the best possible classifier says of each example at its time."""
        return self.probabilities(codes, times).argmax(axis=1)

    def concepts(self, times: Floats) -> Ints:
        return 1 + np.searchsorted(self.drift_points, times, side="right")

    def examples(self, start: int, times: Floats) -> Examples:
        return Examples(*self._draw("data", start, times), self.concepts(times))

    def held_out(self, at: float, size: int) -> list[tuple[float, HeldOut]]:
        key = (self._state(at), size)
        if key not in self._held_out:
            codes, classes = self._draw("held out", 0, np.full(size, at))
            self._held_out = {key: HeldOut(read_only(codes), read_only(classes))}
        return [(1.0, self._held_out[key])]

    def bayes_rate(self, at: float) -> float:
        """Integrate over a Richtmyer lattice, which is right to about 0.0002."""
        concept = self._concept(at)
        if concept not in self._bayes_rates:
            steps = np.arange(1.0, _BAYES_POINTS + 1)
            lattice = steps[:, None] * np.sqrt(_PRIMES[: self.n_uniforms]) % 1.0
            times = np.full(_BAYES_POINTS, at)
            probabilities = self.probabilities(self.describe(lattice, times), times)
            self._bayes_rates[concept] = float(probabilities.max(axis=1).mean())
        return self._bayes_rates[concept]

    def _state(self, at: float) -> float:
        """Return a value that two times share only if their examples are distributed alike."""
        return self._concept(at)

    def _concept(self, at: float) -> int:
        return int(self.concepts(np.array([at]))[0])

    def _draw(self, role: str, start: int, times: Floats) -> tuple[Floats, Ints]:
        width = self.n_uniforms + 1
        uniforms = self._seeds.uniforms(role, start * width, (start + len(times)) * width)
        uniforms = uniforms.reshape(-1, width)
        codes = self.describe(uniforms[:, :-1], times)
        bounds = self.probabilities(codes, times)[:, :-1].cumsum(axis=1)
        return codes, (uniforms[:, -1:] >= bounds).sum(axis=1)
