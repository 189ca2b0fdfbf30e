"""The setting `draws`: our own random streams, or those of a paper that is to be reproduced."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from elise.core.arrays import Floats
from elise.core.seeds import Seeds
from elise.streams.stream import Stream


@dataclass(frozen=True)
class PhamSeeds(Seeds):
    """The draws of the program of Pham et al. (2021), from NumPy's legacy generator.

    The latencies follow the data set's seed. The offered flags, the tie order and the strategy's
    draws follow the repeat. Roles that the paper does not have keep their usual streams.
    """

    data_seed: int = 0
    n_rows: int = 0

    def rng(self, role: str) -> np.random.Generator:
        if role != "strategy":
            return super().rng(role)
        bits = np.random.MT19937(0)
        bits.state = _legacy_state(self.repeat)
        return np.random.Generator(bits)

    def uniforms(self, role: str, start: int, stop: int) -> Floats:
        if role == "verification":
            return _latency_draws(self.data_seed, self.n_rows)[start:stop].copy()
        if role == "offered":
            return _offered_draws(self.repeat, self.n_rows)[start:stop].copy()
        return super().uniforms(role, start, stop)


# Seeding a legacy generator is slow, and the runs of a grid share a few seeds.
@lru_cache(maxsize=64)
def _legacy_state(seed: int) -> Any:
    return np.random.RandomState(seed).get_state(legacy=False)


@lru_cache(maxsize=4)
def _latency_draws(data_seed: int, n_rows: int) -> Floats:
    return np.random.RandomState(data_seed % 2**32).random_sample(n_rows)


@lru_cache(maxsize=10)
def _offered_draws(repeat: int, n_rows: int) -> Floats:
    """Return evenly spaced values, shuffled as the paper shuffles its flags.

    Exactly floor(0.2 * n_rows) of them are 0.8 or more, and other shares work likewise.
    """
    return 1 - (np.random.RandomState(repeat).permutation(n_rows) + 1 - 1e-3) / n_rows


def seeds_for(draws: str, seed: int, repeat: int, stream: Stream) -> Seeds:
    if draws == "pham2021":
        return PhamSeeds(seed, repeat, seed if stream.seed is None else stream.seed, stream.n_rows)
    return Seeds(seed, repeat)


def tie_order(seeds: Seeds, n_classes: int) -> tuple[int, ...]:
    """Return the class codes in the order in which they win a tie."""
    if not isinstance(seeds, PhamSeeds):
        return tuple(range(n_classes))
    return _papers_tie_order(seeds.repeat, n_classes)


@lru_cache(maxsize=64)
def _papers_tie_order(repeat: int, n_classes: int) -> tuple[int, ...]:
    legacy = np.random.RandomState(repeat)
    legacy.randint(2**31 - 1)
    return tuple(np.argsort(-legacy.random_sample(n_classes)).tolist())
