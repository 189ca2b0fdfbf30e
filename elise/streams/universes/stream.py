"""A stream drawn from universes that follow each other, at once or gradually."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from elise.core.arrays import Floats, Ints, read_only
from elise.core.seeds import Seeds
from elise.streams.stream import Examples, HeldOut, Stream
from elise.streams.universes.mixture import mixed_bayes_rate
from elise.streams.universes.sampling import sampler
from elise.streams.universes.universe import Universe, check_alike

_MOST_CELLS_KEPT = 250_000


class UniverseStream(Stream):
    """Examples of `universes[0]`, then of each later universe from its drift point on.

    Over the `widths` that follow the drift points, the chance of the new universe rises in a
    straight line from 0 to 1. A drift must end before the next starts. Equal universes are one
    concept.
    """

    tested = True

    def __init__(
        self,
        universes: Sequence[Universe],
        seeds: Seeds,
        n_rows: int,
        n_initial: int = 0,
        drift_points: Sequence[float] = (),
        widths: Sequence[float] = (),
    ) -> None:
        self._concepts = list(dict.fromkeys(universes))
        check_alike(self._concepts)
        self.name = ", ".join(dict.fromkeys(universe.name for universe in universes))
        self.schema = universes[0].schema
        self.n_rows, self.n_initial = n_rows, n_initial
        self.drift_points = tuple(map(float, drift_points))
        self._seeds = seeds
        numbers = {universe: number for number, universe in enumerate(self._concepts, 1)}
        self._numbers = np.array([numbers[universe] for universe in universes])
        self._starts = np.array([-np.inf, *drift_points])
        self._widths = np.array([0, *(widths or [0] * len(drift_points))], dtype=float)
        self._held_out: dict[tuple[int, int], HeldOut] = {}

    def examples(self, start: int, times: Floats) -> Examples:
        concepts = self._concepts_at(start, times)
        present = np.flatnonzero(np.bincount(concepts)).tolist()
        uniforms: list[Floats] = []
        codes = np.empty((len(times), len(self.schema.attributes)), dtype=np.uint8)
        classes = np.empty(len(times), dtype=np.int64)
        for concept in present:
            tables = sampler(self._concepts[concept - 1])
            for index in range(len(uniforms), tables.n_draws):
                uniforms.append(self._uniforms(f"examples {index}", start, len(times)))
            if len(present) == 1:
                return Examples(*tables.draw(uniforms), concepts)
            rows = np.flatnonzero(concepts == concept)
            codes[rows], classes[rows] = tables.draw([u[rows] for u in uniforms[: tables.n_draws]])
        return Examples(codes, classes, concepts)

    def held_out(self, at: float, size: int) -> list[tuple[float, HeldOut]]:
        return [(share, self._test_set(concept, size)) for concept, share in self._mixture(at)]

    def bayes_rate(self, at: float) -> float | None:
        mixture = self._mixture(at)
        universes = [self._concepts[concept - 1] for concept, _ in mixture]
        if len(universes) == 1:
            return universes[0].bayes_rate
        return mixed_bayes_rate(universes[0], universes[1], mixture[1][1])

    def _uniforms(self, role: str, start: int, count: int) -> Floats:
        return self._seeds.uniforms(role, start, start + count)

    def _concepts_at(self, start: int, times: Floats) -> Ints:
        stages = self._starts.searchsorted(times, side="right") - 1
        if self._widths.any():
            draws = self._uniforms("examples mixing", start, len(times))
            stages -= draws * self._widths.take(stages) > times - self._starts.take(stages)
        return self._numbers.take(stages)

    def _mixture(self, at: float) -> list[tuple[int, float]]:
        """Return the concepts in force with their shares, the older first."""
        stage = int(self._starts.searchsorted(at, side="right")) - 1
        new, elapsed = int(self._numbers[stage]), at - self._starts[stage]
        if elapsed >= self._widths[stage] or self._numbers[stage - 1] == new:
            return [(new, 1.0)]
        old, share = int(self._numbers[stage - 1]), float(elapsed / self._widths[stage])
        return [(old, 1 - share), (new, share)] if share else [(old, 1.0)]

    def _test_set(self, concept: int, size: int) -> HeldOut:
        if (concept, size) not in self._held_out:
            universe = self._concepts[concept - 1]
            small = size * len(self.schema.attributes) <= _MOST_CELLS_KEPT
            draw = _kept_test_set if small else _draw_test_set
            self._held_out[concept, size] = draw(universe, self._seeds, concept, size)
        return self._held_out[concept, size]


def _draw_test_set(universe: Universe, seeds: Seeds, concept: int, size: int) -> HeldOut:
    tables = sampler(universe)
    draws = [seeds.uniforms(f"test {concept} {index}", 0, size) for index in range(tables.n_draws)]
    return HeldOut(*map(read_only, tables.draw(draws)))


_kept_test_set = lru_cache(maxsize=64)(_draw_test_set)  # the runs of a sweep share their test sets
