"""Trying a model on made-up rows, to find out what it takes. The outcome is then thrown away."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.streams.schema import Schema

TRIAL_ROWS = 200
_YEAR_2020, _DAY = 1_577_836_800, 86_400


def attempt(trial: Callable[..., Any], *arguments: Any) -> Any:
    """Return what a trial gives, or None if it fails."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return trial(*arguments)
    except Exception:
        return None


def made_up_rows(schema: Schema) -> tuple[Floats, Ints]:
    """Return the codes and the classes of rows with a stream's columns."""
    rng = np.random.default_rng(0)
    n_rows = max(TRIAL_ROWS, 10 * len(schema.classes))
    codes = np.empty((n_rows, len(schema.attributes)))
    for column, attribute in zip(codes.T, schema.attributes, strict=True):
        if attribute.values is not None:
            column[:] = rng.integers(0, min(len(attribute.values), 10), n_rows)
        elif getattr(attribute.source.dtype, "kind", None) == "M":
            column[:] = _YEAR_2020 + _DAY * rng.integers(0, 10, n_rows)
        else:
            column[:] = rng.integers(1, 4, n_rows)  # amounts, counts or grades
    return codes, rng.permutation(n_rows) % len(schema.classes)
