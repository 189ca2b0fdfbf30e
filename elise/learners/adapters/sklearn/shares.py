"""Target encoding: a nominal value as the share of each class among the rows that have it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import sklearn
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from elise.core.arrays import Floats, Ints

_PRIOR_ROWS = 5.0  # each value counts as having so many more rows, of the overall shares
_VERSION = tuple(map(int, sklearn.__version__.split(".")[:2]))
_SEEDED_FOLDS = (
    {"cv": KFold(shuffle=True, random_state=0)} if _VERSION >= (1, 9) else {"random_state": 0}
)


class Shares(NamedTuple):
    """Each has a row for each class, or a single row for two."""

    of_values: Floats
    of_rows: Floats  # from the other folds, since a row's own class would give it away


def class_shares(values: Ints, n_values: int, classes: Ints, weights: Floats | None) -> Shares:
    """Values run up to and including `n_values`, which stands for a missing one."""
    encoder = TargetEncoder(
        categories=[np.arange(n_values + 1)],
        target_type="continuous",
        smooth=_PRIOR_ROWS,
        **_SEEDED_FOLDS,
    )

    def means(target: Floats) -> tuple[Floats, Floats]:
        of_rows = encoder.fit_transform(values[:, None], target)
        return encoder.encodings_[0], np.ravel(of_rows)

    present = pd.unique(classes)
    counted = present[:1] if len(present) == 2 else present
    scale = 1.0 if weights is None else weights
    by_class = [means((classes == code) * scale) for code in counted]
    of_values, of_rows = map(np.array, zip(*by_class, strict=True))
    if weights is None:
        return Shares(of_values, of_rows)
    # The encoder takes no weights, but a weighted mean is a ratio of two plain ones.
    value_weights, row_weights = means(weights)
    return Shares(of_values / value_weights, of_rows / row_weights)
