"""Days and months of times that are counted from 1970."""

import numpy as np

from elise.core.arrays import Floats

SPREADSHEET_DAYS = 25_569  # that a spreadsheet has counted by 1970


def months(days: Floats) -> Floats:
    """Return the month in which each day lies."""
    return days.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(float)


def first_days(months: Floats) -> Floats:
    """Return the day on which each month starts."""
    return months.astype(np.int64).astype("datetime64[M]").astype("datetime64[D]").astype(float)
