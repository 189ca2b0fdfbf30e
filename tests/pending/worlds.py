"""Made-up logs whose every label is known, to try estimates on. Times are in days.

The score's logit is c + 1.5 x₁ - x₂. From day 100 the concept moves by m, at once or by day 150,
or the positives' delays double. Delays are conditioned on being within the horizon.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtr, ndtri

from elise.pending.log import Log
from elise.pending.measures import Decisions

WORLDS = ("churn", "claims", "returns", "fraud")
CHANGES = ("still", "abrupt", "gradual", "slower", "both")
HORIZON, WINDOW, CHANGE_AT = 30.0, 7.0, 100.0
_INTERCEPTS = {"churn": -1.5, "claims": -1.5, "returns": -3.0, "fraud": -4.0}


def world(name, change="still", seed=0, daily=500, days=160):
    """Return the log, with the class of every row in it, and the model's decisions."""
    rng = np.random.default_rng([seed, WORLDS.index(name)])
    times = np.sort(rng.uniform(0, days, daily * days))
    x = rng.normal(size=(len(times), 6))
    x1, x2, x3, x4, x5, x6 = x.T
    changed = times >= CHANGE_AT
    m = np.zeros(len(times))
    if change in ("abrupt", "both"):
        m[changed] = 1
    elif change == "gradual":
        m = np.clip((times - CHANGE_AT) / 50, 0, 1)
    scale = np.where(changed & (change in ("slower", "both")), 2, 1)

    def rotated(angle):
        return 1.5 * (x1 * np.cos(angle * m) + x5 * np.sin(angle * m)) - x2 + 0.7 * x3 * x4

    negatives, silent = np.inf, 0
    if name == "churn":
        logits = (1 - 0.6 * m) * (1.5 * x1 - x2) + 0.7 * x3 * x4
        positives = _weibull(scale * 6 * np.exp(0.4 * x3), 0.8, rng)
    elif name == "claims":
        logits = rotated(np.pi / 4) + m
        positives = _lognormal(scale * 9 * np.exp(0.3 * x1), 0.6, rng)
        negatives, silent = _lognormal(2 * np.exp(0.3 * x6), 1, rng), None
    elif name == "returns":
        logits = rotated(np.pi / 3) + m * (0.5 + x6)
        positives = _lognormal(scale * 4 * np.exp(-0.5 * x5), 1, rng)
    else:
        logits = rotated(0) + 3 * m * (x5 > 1)
        positives = _weibull(scale * 8 * np.exp(0.5 * x1 - 0.5 * x6), 1.3, rng)

    classes = (rng.random(len(times)) < expit(_INTERCEPTS[name] + logits)).astype(int)
    scores = expit(_INTERCEPTS[name] + 1.5 * x1 - x2)
    label_times = times + np.where(classes == 1, positives, negatives)
    probabilities = np.column_stack([1 - scores, scores])
    log = Log(times, label_times, classes, probabilities, HORIZON, silent, x, week=7)
    usual = (times >= 40) & (times < 70)
    threshold = np.quantile(scores[usual], 1 - classes[usual].mean())
    return log, Decisions((scores >= threshold).astype(int))


def every_other(log):
    return np.arange(len(log.times)) % 2 == 0


def stalled(log, rows, since=CHANGE_AT):
    """Return the log with the labels of some `rows` held back, if they come after `since`."""
    held = rows & (log.label_times > since)
    return replace(log, label_times=np.where(held, np.inf, log.label_times))


def in_office_hours(log, holidays=(), queued=False):
    """Return the log with its delays worked off from 9 to 17 on days 0 to 4 of each week.

    On average they are as long as before. If `queued`, they pass by the calendar, and each label
    is then entered within two office hours. The horizon allows for a weekend more.
    """
    opens = np.arange(0, log.times[-1] + 3 * HORIZON)
    opens = opens[(opens % 7 < 5) & ~np.isin(opens, holidays)] + 9 / 24
    calendar = np.column_stack([opens, opens + 8 / 24]).ravel()
    worked = (np.arange(len(calendar)) + 1) // 2 * 7 / 5
    starts, work = log.times, log.label_times - log.times
    if queued:
        starts = log.label_times
        work = np.random.default_rng(0).uniform(0, 7 / 5 / 4, len(starts))
    done = np.interp(starts, calendar, worked, right=np.inf) + work
    label_times = np.interp(done, worked, calendar, right=np.inf)
    return replace(log, label_times=label_times, horizon=log.horizon + 3)


def _weibull(scale, shape, rng):
    within = 1 - np.exp(-((HORIZON / scale) ** shape))
    return scale * (-np.log1p(-within * rng.random(len(scale)))) ** (1 / shape)


def _lognormal(median, sigma, rng):
    within = ndtr(np.log(HORIZON / median) / sigma)
    return median * np.exp(sigma * ndtri(within * rng.random(len(median))))
