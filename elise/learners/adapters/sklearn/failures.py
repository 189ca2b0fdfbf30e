"""Telling a model that waits for more rows from one that will never fit."""

import re
from collections.abc import Callable

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.learners.protocol import Context

FEW_OF_A_CLASS = 20
_FEW_ROWS = 200
_PLENTY = 1_000

Fit = Callable[[Array, Ints, Floats | None], object]


class FailedFits:
    """Judges a failure by trying the model on more rows, which are then thrown away."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._passing: set[tuple[str, bool]] = set()

    def raise_unless_passing(
        self, error: Exception, fit: Fit, codes: Array, classes: Ints, weights: Floats | None
    ) -> None:
        counts = np.bincount(classes)
        counts = counts[counts > 0]
        if len(counts) < 2:
            return
        # A few rows may be alike by chance. Once there are enough, more would be like them.
        few = len(classes) < _FEW_ROWS or counts.min() < max(FEW_OF_A_CLASS, 2 * codes.shape[1])
        kind = re.sub(r"\d+", "", str(error)), bool(few)
        if kind in self._passing:
            return
        n_classes = len(self._context.classes)
        n_rows = max(_PLENTY, FEW_OF_A_CLASS * n_classes, 0 if few else 4 * len(classes))
        n_rows = min(n_rows, self._context.window_examples or n_rows)
        weights = None if weights is None else np.resize(weights, n_rows)
        if few:
            fit(self._made_up(codes, n_rows), np.arange(n_rows) % n_classes, weights)
        else:
            repeated = np.arange(n_rows) % len(classes)
            fit(codes[repeated], classes[repeated], weights)
        self._passing.add(kind)

    def _made_up(self, codes: Array, n_rows: int) -> Array:
        rng = np.random.default_rng(0)
        rows = np.take_along_axis(codes, rng.integers(0, len(codes), (n_rows, codes.shape[1])), 0)
        for column, attribute in zip(rows.T, self._context.attributes, strict=True):
            if attribute.source.is_whole:  # they may be grades, of which the model knows no other
                if (column == column[0]).all():
                    column += rng.integers(0, 2, n_rows)
            elif attribute.values is None:
                column[:] = np.nan_to_num(column) + rng.random(n_rows)
            elif attribute.values:
                column[:] = rng.integers(0, len(attribute.values), n_rows)
        return rows
