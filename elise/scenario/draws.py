"""The setting `draws`: our own random streams, or those of a paper that is to be reproduced."""

from dataclasses import dataclass
from functools import cached_property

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
        bits.state = np.random.RandomState(self.repeat).get_state(legacy=False)  # type: ignore[assignment]
        return np.random.Generator(bits)

    def uniforms(self, role: str, start: int, stop: int) -> Floats:
        if role == "verification":
            return self._latency_draws[start:stop].copy()
        if role == "offered":
            return self._offered_draws[start:stop].copy()
        return super().uniforms(role, start, stop)

    @cached_property
    def _latency_draws(self) -> Floats:
        return np.random.RandomState(self.data_seed % 2**32).random_sample(self.n_rows)

    @cached_property
    def _offered_draws(self) -> Floats:
        """Evenly spaced values, shuffled as the paper shuffles its flags.

        Exactly floor(0.2 * n_rows) of them are 0.8 or more, and other shares work likewise.
        """
        return (
            1
            - (np.random.RandomState(self.repeat).permutation(self.n_rows) + 1 - 1e-3) / self.n_rows
        )


def seeds_for(draws: str, seed: int, repeat: int, stream: Stream) -> Seeds:
    if draws == "pham2021":
        return PhamSeeds(seed, repeat, seed if stream.seed is None else stream.seed, stream.n_rows)
    return Seeds(seed, repeat)


def tie_order(seeds: Seeds, n_classes: int) -> tuple[int, ...]:
    """Return the class codes in the order in which they win a tie."""
    if not isinstance(seeds, PhamSeeds):
        return tuple(range(n_classes))
    legacy = np.random.RandomState(seeds.repeat)
    legacy.randint(2**31 - 1)
    return tuple(np.argsort(-legacy.random_sample(n_classes)).tolist())
