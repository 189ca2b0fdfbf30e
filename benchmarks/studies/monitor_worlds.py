"""Two more made-up logs. Times are in days.

They change from day 100, as those of `tests.pending.worlds` do.

- `disputes` is one-sided. Volume and fraud follow the week, reports come on working days, and the
  score is too sure of itself. Then one kind of customer becomes far riskier.
- `referrals` reports both classes, the negatives late and the positives in two waves. The score has
  few values. Then the rows shift, and the strongest attribute loses most of its effect.
"""

import numpy as np
from scipy.special import expit

from elise.pending.log import Log
from elise.pending.measures import Decisions
from tests.pending.worlds import CHANGE_AT, HORIZON

DAYS = 160


def disputes(change, seed):
    rng = np.random.default_rng([seed, 101])
    times = np.sort(rng.uniform(0, DAYS, 450 * DAYS))
    times = times[(times % 7 < 5) | (rng.random(len(times)) < 0.5)]
    x, m = rng.normal(size=(len(times), 4)), _progress(times, change)
    known = 1.2 * x[:, 0] + 0.6 * np.abs(x[:, 1])
    logits = -3.2 + known + 0.3 * (times % 7 >= 5) + m * (x[:, 2] > 0.5) * (2 - x[:, 0])
    classes = (rng.random(len(times)) < expit(logits)).astype(int)
    came = times + rng.gamma(2, 3 * np.exp(0.25 * x[:, 3] - 0.2 * x[:, 0]))
    came = np.where(came % 7 >= 5, np.ceil(came / 7) * 7 + rng.random(len(times)), came)
    classes[came > times + HORIZON] = 0
    scores = expit(-4 + 1.6 * known)
    return _log(times, np.where(classes == 1, came, np.inf), classes, scores, 0, x)


def referrals(change, seed):
    rng = np.random.default_rng([seed, 102])
    times = np.sort(rng.uniform(0, DAYS, 200 * DAYS))
    x, m = rng.normal(size=(len(times), 4)), _progress(times, change)
    x[:, 1] += 0.5 * m
    logits = -0.8 + (1.4 - m) * x[:, 0] + 0.8 * x[:, 1] + 0.5 * np.sin(2 * x[:, 2])
    classes = (rng.random(len(times)) < expit(logits)).astype(int)
    is_urgent = rng.random(len(times)) < expit(x[:, 3] + 0.5 * x[:, 0])
    positives = np.where(is_urgent, *rng.uniform([[0], [9]], [[3], [16]], (2, len(times))))
    delays = np.where(classes == 1, positives, rng.triangular(2, 20, 29, len(times)))
    scores = expit(np.round(-0.8 + 1.4 * x[:, 0] + 0.8 * x[:, 1]))
    return _log(times, times + delays, classes, scores, None, x)


def _progress(times, change):
    if change == "gradual":
        return np.clip((times - CHANGE_AT) / 50, 0, 1)
    return ((times >= CHANGE_AT) & (change == "abrupt")).astype(float)


def _log(times, label_times, classes, scores, silent, x):
    probabilities = np.column_stack([1 - scores, scores])
    threshold = np.quantile(scores, 1 - classes[times < CHANGE_AT].mean())
    log = Log(times, label_times, classes, probabilities, HORIZON, silent, x, week=7)
    return log, Decisions((scores >= threshold).astype(int))


MORE_WORLDS = {each.__name__: each for each in (disputes, referrals)}
