"""Made-up logs of chargebacks, and a policy played on one by a plain pandas loop."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import clone

START = pd.Timestamp("2025-01-01", tz="UTC")
DAYS, HORIZON = 365, 30
READING = {"time": "ts", "positive_time": "chargeback_at", "horizon": f"{HORIZON}d"}

# How far the risky direction has turned on each day, in radians
DRIFTS = {
    "none": lambda days: 0 * days,
    "slow": lambda days: days / 300,
    "fast": lambda days: days / 60,
    "abrupt": lambda days: 1.2 * (days // 75),
}


def world(drift, rows=20_000, seed=0, median_delay=8, width=3):
    """Return a log, and each row's true chance of fraud."""
    rng = np.random.default_rng(seed)
    days = np.sort(rng.uniform(0, DAYS, rows))
    x, angle = rng.normal(size=(rows, width)), DRIFTS[drift](days)
    chances = expit(-3 + 1.5 * (np.cos(angle) * x[:, 0] + np.sin(angle) * x[:, 1]))
    delays = np.minimum(median_delay * rng.lognormal(0, 0.7, rows), HORIZON - 0.5)
    is_reported = (rng.random(rows) < chances) & (days + delays < days[-1])
    log = pd.DataFrame(x.round(4), columns=[f"x{n}" for n in range(width)])
    log["amount"] = rng.lognormal(3, 1, rows).round(2)
    log["ts"] = _at(days)
    log["chargeback_at"] = _at(days + delays).where(is_reported)
    return log, chances


def plain_loop(log, model, every, window, wait, since, until, fit_once_at=None, speed=1):
    """Return the chance of fraud that a policy gives to each row from `since` to `until`.

    No fit is made that none of those rows needs.
    """
    features = log.drop(columns=["ts", "chargeback_at"]).to_numpy()
    reported_at = log.ts + (log.chargeback_at - log.ts) / speed
    scored = log.ts[log.ts.between(since, until)]
    if every == "never":
        fitted_at = pd.Series(fit_once_at, scored.index)
    else:
        period = pd.Timedelta(every.upper())
        fitted_at = log.ts[0] + (scored - log.ts[0]) // period * period
    chances = pd.Series(np.nan, scored.index)
    for now, rows in fitted_at.groupby(fitted_at).groups.items():
        known = log.ts + pd.Timedelta(wait.upper()) < now
        if window != "all":
            known &= log.ts >= now - pd.Timedelta(window.upper())
        fit = clone(model).fit(features[known], (reported_at < now)[known])
        chances[rows] = fit.predict_proba(features[rows])[:, 1]
    return chances


def log_loss(truth, chances):
    """`truth` holds classes, or true chances."""
    truth = np.asarray(truth, float)[chances.index]
    return float(-np.mean(truth * np.log(chances) + (1 - truth) * np.log1p(-chances)))


def moments(part):
    return [pd.Timestamp(text, tz="UTC") for text in part]


def _at(days):
    return pd.Series(START + pd.to_timedelta((days * 86_400).round(), unit="s"))
