"""What a row's class is likely to be, before anything is heard of it.

    logit p = a + b z + c (|z| - 0.8) + d₁ w₁ + d₀ w₀ + e (z + 1)₊ + f (z - 1)₊ + g u

Here z is the standardised logit of the model's score. w₁ and w₀ are the row's expected delay as a
positive and as a negative, with z regressed out. Without them, the rows that report early would be
taken to speak for those that report late. u is what the attributes and their squares add to all
that, shrunk to 0 if it is only noise. It matters where the score has gone stale.
"""

import numpy as np
from scipy.special import logit

from elise.core.arrays import Floats, Ints, Mask
from elise.pending.delays import shrunken_regression

N_TERMS = 8
_MOST_EXTREME = 1e-6  # a score of exactly 0 or 1 has no logit
_MOST_DEVIATIONS = 4.0
_LEAST_WEIGHT = 1e-3
_N_FOLDS = 4


def score_logit(scores: Floats) -> Floats:
    return logit(np.clip(scores, _MOST_EXTREME, 1 - _MOST_EXTREME))


class Covariates:
    """z, w₁ and w₀: uncorrelated, with mean 0 and variance 1. One that adds nothing is 0."""

    def __init__(self, sample: Floats) -> None:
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


class Leftover:
    """u, from one step of iteratively reweighted least squares on some mature `rows`.

    Their own u comes from a fit without their stretch of time. Otherwise it would seem to say more
    of old rows than of young ones, and that would pass for drift.
    """

    def __init__(self, rows: Ints, covariates: Floats, x: Floats, positive: Mask) -> None:
        others = _plain_terms(covariates)
        self._ends = np.append(rows[np.arange(1, _N_FOLDS) * len(rows) // _N_FOLDS], rows[-1] + 1)
        self._coefficients = np.zeros((2 * x.shape[1], _N_FOLDS + 1))  # the last for later rows
        if x.shape[1] == 1 or positive.all() or not positive.any():  # the one column is the score
            return
        p = _logistic_fit(others, positive)
        root = np.sqrt(np.maximum(p * (1 - p), _LEAST_WEIGHT))[:, None]
        curved = np.hstack([x, x**2])
        overlap = np.linalg.lstsq(others * root, curved * root, rcond=None)[0]
        added, residuals = (curved - others @ overlap) * root, (positive - p) / root[:, 0]
        for fold in range(_N_FOLDS + 1):
            kept = self._folds(rows) != fold
            self._coefficients[:, fold] = shrunken_regression(added[kept], residuals[kept])
        self._overlap = overlap @ self._coefficients

    def __call__(self, rows: Ints, covariates: Floats, x: Floats) -> Floats:
        if not self._coefficients.any():
            return np.zeros(len(x))
        linear, squares = np.split(self._coefficients, 2)
        by_fold = x @ linear + x**2 @ squares - _plain_terms(covariates) @ self._overlap
        u = by_fold[np.arange(len(rows)), self._folds(rows)]
        return np.clip(u, -_MOST_DEVIATIONS, _MOST_DEVIATIONS)

    def _folds(self, rows: Ints) -> Ints:
        return self._ends.searchsorted(rows, side="right")


def terms(covariates: Floats) -> Floats:
    """Return the terms of logit p as [row, term], from z, w₁, w₀ and u."""
    return np.column_stack([_plain_terms(covariates[:, :3]), covariates[:, 3]])


def _plain_terms(covariates: Floats) -> Floats:
    z, w1, w0 = covariates.T
    bends = np.maximum(z + 1, 0), np.maximum(z - 1, 0)
    return np.column_stack([np.ones(len(z)), z, np.abs(z) - 0.8, w1, w0, *bends])


def _logistic_fit(x: Floats, positive: Mask) -> Floats:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(solver="newton-cholesky").fit(x, positive).predict_proba(x)[:, 1]
