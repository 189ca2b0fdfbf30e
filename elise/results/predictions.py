"""What a stored run said of each example, as a table for other tools."""

import numpy as np
import pandas as pd

from elise.base.reading.aggregates import log_ids
from elise.base.store import Store
from elise.results.stored_lives import StoredLives


def date_times(seconds: pd.Series) -> pd.Series:
    """Return the times of a dated stream as date-times in UTC."""
    return pd.to_datetime((seconds * 1e6).round().astype("int64"), unit="us", utc=True)


def predictions(store: Store, run_id: int) -> pd.DataFrame:
    """Return a row for each example that was not an initial one, in the order of the stream."""
    lives = StoredLives(store, run_id)
    run = lives.run
    run.require_examples()
    times = pd.Series(lives.classified_at)
    if run["dated"]:
        times = date_times(times)
    scores = np.full(len(times), np.nan)
    if lives.probabilities is not None and run.positive is not None:
        scores = lives.probabilities[:, run.positive]
    names = np.array([*run.classes, None], object)  # the code -1 takes the last
    ids = log_ids(store, run_id)
    table = pd.DataFrame(
        {
            "id": _typed(ids) if ids else np.arange(1, len(times) + 1),
            "time": times,
            "score": scores,
            "prediction": names[lives.predicted],
            "label": names[lives.true_classes],
            "scored": lives.in_cohort & (lives.true_classes >= 0),
        }
    )
    return table[lives.streamed].reset_index(drop=True)


def _typed(ids: list[str]) -> pd.Series:
    """Return whole numbers as such, as pandas reads them, so that the table joins to its log."""
    series = pd.Series(ids)
    whole = series.str.fullmatch(r"0|-?[1-9]\d{0,17}", na=False).all()
    return series.astype("int64") if whole else series
