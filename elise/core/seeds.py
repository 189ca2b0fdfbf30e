"""Separate random streams for each role, so that learners in one repeat face the same world."""

import zlib
from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Floats


@dataclass(frozen=True)
class Seeds:
    """The source of every random number in one run. Repeats count from 0."""

    seed: int
    repeat: int = 0

    def rng(self, role: str) -> np.random.Generator:
        """Return a fresh generator that depends only on the seed, the repeat and the role."""
        return np.random.Generator(self._bits(role))

    def uniforms(self, role: str, start: int, stop: int) -> Floats:
        """Return draws `start` to `stop` of a role, the same however the range is cut up.

        >>> seeds = Seeds(1)
        >>> bool(seeds.uniforms("oracle", 0, 5)[3] == seeds.uniforms("oracle", 3, 4)[0])
        True
        """
        return np.random.Generator(self._bits(role).advance(start)).random(stop - start)

    def _bits(self, role: str) -> np.random.PCG64:
        key = (self.repeat, zlib.crc32(role.encode()))
        return np.random.PCG64(np.random.SeedSequence(self.seed, spawn_key=key))


def library_seed(rng: np.random.Generator) -> int:
    """Return a seed for another library. Java's, among others, have only 31 bits."""
    return int(rng.integers(2**31 - 1))
