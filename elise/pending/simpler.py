"""The simpler estimates that the model has to beat on the user's own log.

- `observed` takes the window's labels so far.
- `last_mature` takes the newest window that has all its labels.
- `recent_arrivals` takes the labels that came within the last window, whatever their rows' age.
- `calibrated` takes the window's scores at their word, after isotonic regression on the newest
  mature rows. It is the idea of NannyML's confidence-based performance estimation.
"""

import numpy as np

from elise.core.arrays import Floats
from elise.pending.log import Known
from elise.pending.measures import Decisions, from_sums
from elise.pending.windows import Window, rows_between

MODEL = "model"
SIMPLER = ("observed", "last_mature", "recent_arrivals", "calibrated")
_MOST_ROWS = 50_000  # to calibrate on
_FEWEST_ROWS = 500


class Simpler:
    def __init__(self, known: Known, decisions: Decisions, window: float) -> None:
        from sklearn.isotonic import IsotonicRegression

        log = self._log = known.log
        settled = np.flatnonzero(known.mature & (log.classes >= 0))
        newest = log.times[settled[-1]]
        last_mature = rows_between(log.times, newest - window, newest)
        arrivals = np.flatnonzero((log.classes >= 0) & (known.learned_at > known.as_of - window))
        self._of_other_rows = [
            Window(known, decisions, rows).observed for rows in (last_mature, arrivals)
        ]
        n_recent = np.count_nonzero(log.times[settled] > newest - max(log.horizon, 4 * window))
        recent = settled[-np.clip(n_recent, _FEWEST_ROWS, _MOST_ROWS) :]
        self._calibrations = [
            IsotonicRegression(y_min=1e-6, out_of_bounds="clip").fit(
                log.probabilities[recent, code], log.classes[recent] == code
            )
            for code in range(log.n_classes)
        ]

    def of(self, window: Window) -> Floats:
        """Return the estimates as [method, metric], in the order of SIMPLER."""
        scores = self._log.probabilities[window.rows].T
        chances = np.column_stack(
            [fit.predict(own) for fit, own in zip(self._calibrations, scores, strict=True)]
        )
        sums = window.measures().expected_sums(chances / chances.sum(axis=1, keepdims=True))
        return np.array([window.observed, *self._of_other_rows, from_sums(sums)])


def consensus(estimates: dict[str, float]) -> float:
    """Return the mean of the simpler estimates that have a value, but for the labels so far."""
    values = [each for name, each in estimates.items() if name != "observed" and np.isfinite(each)]
    return float(np.mean(values)) if values else np.nan
