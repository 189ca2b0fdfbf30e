"""Other estimates of a window's metrics. NannyML and lfmm are the real packages.

Neither gives every metric. The rest are worked out from their own probabilities for each row.
"""

import os

import numpy as np
import pandas as pd

from elise.pending.measures import METRICS, Measures, from_sums
from elise.pending.windows import Window, rows_between

os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"

N_METRICS = len(METRICS) - 1  # no cost
PEERS = ("naive", "last mature", "recent arrivals", "CBPE", "rolling CBPE", "lfmm")
CBPE_METRICS = ["accuracy", "precision", "recall", "roc_auc"]
_LFMM_DAYS = 720  # its defaults suit loans of 24 months, so a horizon is made that long


class Peers:
    def __init__(self, decisions, window):
        self._decisions, self._window = decisions, window
        self._first_cbpe = None

    def estimate(self, known):
        """Return the newest window's metrics as [peer, metric]."""
        log, as_of, window = known.log, known.as_of, self._window
        rows = rows_between(log.times, as_of - window, as_of)
        mature = np.flatnonzero(known.mature & (log.classes >= 0))
        newest = log.times[mature[-1]]
        reference = mature[log.times[mature] > newest - max(log.horizon, 4 * window)]
        if np.bincount(log.classes[reference], minlength=2).min() < 10:
            reference = mature
        cbpe = fit_cbpe(self._frame(log, reference))
        self._first_cbpe = self._first_cbpe or cbpe

        learned_at = known.learned_at
        arrivals = np.flatnonzero((log.classes >= 0) & (learned_at > as_of - window))
        plain = [rows, rows_between(log.times, newest - window, newest), arrivals]
        estimates = [Window(known, self._decisions, each).observed for each in plain]
        estimates += [self._by_cbpe(each, log, rows) for each in (self._first_cbpe, cbpe)]
        estimates.append(self._by_lfmm(known, reference, learned_at, rows))
        return np.array(estimates)[:, :N_METRICS]

    def _frame(self, log, rows):
        predicted = self._decisions.predicted[rows]
        return pd.DataFrame(
            {"p": log.probabilities[rows, 1], "said": predicted, "y": log.classes[rows]}
        )

    def _expected(self, log, rows, chances):
        measures = Measures(log.probabilities, self._decisions, rows)
        return from_sums(measures.expected_sums(np.column_stack([1 - chances, chances])))

    def _by_cbpe(self, cbpe, log, rows):
        frame = self._frame(log, rows).drop(columns="y")
        chances = cbpe.calibrator.calibrate(frame.p) if cbpe.needs_calibration else frame.p
        values = self._expected(log, rows, np.asarray(chances))
        own = cbpe.estimate(frame).filter(period="analysis").to_df()
        for metric in CBPE_METRICS:
            values[METRICS.index(metric)] = own[metric, "value"].iloc[-1]
        return values

    def _by_lfmm(self, known, reference, learned_at, rows):
        from lfmm.estimators import DelayAdjustedCBPE, History

        class RowByRow(DelayAdjustedCBPE):
            def _metric(self, metric, proba, c):
                return c

        log = known.log

        def dated(times):
            seconds = (times - known.as_of) / log.horizon * _LFMM_DAYS * 86_400
            return np.datetime64("2200-01-01", "s") + np.round(seconds).astype("timedelta64[s]")

        # It takes the longest delay for the horizon, so it is not shown the late labels.
        back = known.reported if log.silent is None else log.classes >= 0
        scores = log.probabilities[:, 1]
        label_times = np.where(back, dated(np.where(back, learned_at, 0)), np.datetime64("NaT"))
        classes = np.where(back, log.classes, np.nan)
        history = History(scores, classes, dated(log.times), label_times, dated(known.as_of))
        estimator = RowByRow().fit(scores[reference], log.classes[reference])
        return self._expected(log, rows, estimator.estimate_inflight("", history, rows))


def fit_cbpe(reference, n_chunks=1):
    import nannyml

    columns = {"y_pred_proba": "p", "y_pred": "said", "y_true": "y"}
    estimator = nannyml.CBPE(
        CBPE_METRICS, problem_type="classification_binary", chunk_number=n_chunks, **columns
    )
    return estimator.fit(reference)
