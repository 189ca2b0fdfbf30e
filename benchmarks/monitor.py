"""Estimating the metrics of a million rows by week, beside NannyML's CBPE.

NannyML pins older libraries, so run `python -m benchmarks.monitor` in an environment of its own,
with nannyml and statsmodels.
"""

import numpy as np
import pandas as pd

from benchmarks.studies.monitor_peers import fit_cbpe
from benchmarks.timing import Row, best_of, show
from elise.pending.estimates import estimate_windows
from tests.pending.worlds import WINDOW, world

DAYS, REFERENCE_DAYS = 160, 28


def rows():
    for name, kind in (("churn", "one-sided"), ("claims", "every class reported")):
        yield from compared(*world(name, "abrupt", daily=1_000_000 // DAYS), kind)


def compared(log, decisions, kind):
    scores = log.probabilities[:, 1]
    frame = pd.DataFrame({"p": scores, "said": decisions.predicted, "y": log.classes})
    reference, later = np.split(np.arange(len(frame)), [log.times.searchsorted(REFERENCE_DAYS)])

    def cbpe():
        fitted = fit_cbpe(frame.iloc[reference], n_chunks=int(DAYS / WINDOW))
        fitted.estimate(frame.iloc[later].drop(columns="y"))

    def ours(check):
        return best_of(lambda: estimate_windows(log, decisions, DAYS, WINDOW, check=check), 2)

    theirs = best_of(cbpe, 2)
    yield Row(f"A million rows, {kind}", "CBPE", ours(check=False), theirs)
    yield Row("The same with the self-check", "CBPE", ours(check=True), theirs, target=None)


if __name__ == "__main__":
    show(rows())
