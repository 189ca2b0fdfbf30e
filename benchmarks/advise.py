"""A search of 36 policies with LightGBM on 300,000 rows, beside a plain loop over the same.

The loop plays each policy in turn on the rows that the search scores, and makes no other fit.
TREES sets the size of the model, and ROWS that of the log.
"""

import os
import time
from itertools import product

from lightgbm import LGBMClassifier

import elise
from benchmarks.timing import Row, show
from tests.studies.advice_worlds import READING, log_loss, moments, plain_loop, world

LISTS = {
    "every": ["7d", "14d", "28d", "never"],
    "window": ["60d", "120d", "all"],
    "wait": ["7d", "14d", "30d"],
}
CURRENT = {"every": "28d", "window": "all", "wait": "30d"}


def rows():
    log, _ = world("fast", rows=int(os.environ.get("ROWS", 300_000)), width=8)
    model = LGBMClassifier(n_estimators=int(os.environ.get("TREES", 30)), n_jobs=1, verbose=-1)

    options = {"learner": model, "metric": "log_loss", "current": CURRENT, "base": ":memory:"}
    started = time.process_time()
    advice = elise.advise(log, **READING | LISTS | options, jobs=1)
    ours = time.process_time() - started

    (since, split), (_, until) = map(moments, advice.parts.values())
    started, losses = time.process_time(), {}
    for policy in product(*LISTS.values()):
        chances = plain_loop(log, model, *policy, since, until, fit_once_at=since)
        losses[policy] = log_loss(log.chargeback_at.notna(), chances[log.ts <= split])
    theirs = time.process_time() - started

    chosen = tuple(advice.findings.challenger.policy.names[axis] for axis in LISTS)
    same = "the same choice" if chosen == min(losses, key=losses.get) else "**another choice**"
    yield Row(f"36 policies and faster labels, with {same}", "a plain loop", ours, theirs, 3)


if __name__ == "__main__":
    show(rows())
