"""What a row's class is likely to be, before anything is heard of it.

    logit p = a + b z + c (|z| - 0.8) + d₁ w₁ + d₀ w₀ + e (z + 1)₊ + f (z - 1)₊

Here z is the standardised logit of the model's score. w₁ and w₀ are the row's expected delay as a
positive and as a negative, with z regressed out. Without them, the rows that report early would be
taken to speak for those that report late.
"""

import numpy as np
from scipy.special import logit

from elise.core.arrays import Floats

N_TERMS = 7
_MOST_EXTREME = 1e-6  # a score of exactly 0 or 1 has no logit
_MOST_DEVIATIONS = 4.0
_MOST_ROWS = 20_000


def score_logit(scores: Floats) -> Floats:
    return logit(np.clip(scores, _MOST_EXTREME, 1 - _MOST_EXTREME))


class Covariates:
    """z, w₁ and w₀: uncorrelated, with mean 0 and variance 1. One that adds nothing is 0."""

    def __init__(self, sample: Floats) -> None:
        sample = sample[:: 1 + len(sample) // _MOST_ROWS]
        self._mean = sample.mean(axis=0)
        centred = sample - self._mean
        self._weights = np.eye(sample.shape[1])
        for column in range(sample.shape[1]):  # Gram-Schmidt
            earlier = self._weights[:, :column]
            overlap = (centred @ earlier).T @ centred[:, column] / len(sample)
            self._weights[:, column] -= earlier @ overlap
            spread = (centred @ self._weights[:, column]).std()
            self._weights[:, column] *= 1 / spread if spread > 0.02 else 0

    def __call__(self, columns: Floats) -> Floats:
        return np.clip((columns - self._mean) @ self._weights, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)


def terms(covariates: Floats) -> Floats:
    """Return the terms of logit p, as [row, term]."""
    z, w1, w0 = covariates.T
    bends = np.maximum(z + 1, 0), np.maximum(z - 1, 0)
    return np.column_stack([np.ones(len(z)), z, np.abs(z) - 0.8, w1, w0, *bends])
