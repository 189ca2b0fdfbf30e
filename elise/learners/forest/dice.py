"""Random numbers for kernels, which NumPy's generators do not reach."""

import numpy as np

from elise.core.compiled import inner_kernel
from elise.core.parts import Part

_MODULUS, _MULTIPLIER = 2**31 - 1, 48_271


class Dice(Part):
    """The minimal standard generator of Park and Miller."""

    state: int

    def __init__(self, rng: np.random.Generator) -> None:
        self.state = int(rng.integers(1, _MODULUS))

    @inner_kernel
    def below(self, n: int) -> int:
        """Return a whole number from 0 to `n` - 1."""
        self.state = self.state * _MULTIPLIER % _MODULUS
        return (self.state * n) >> 31

    @inner_kernel
    def chance(self, share: float) -> bool:
        return self.below(_MODULUS) < share * _MODULUS
