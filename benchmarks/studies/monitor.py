"""Estimates of the newest window beside the peers': python -m benchmarks.studies.monitor [PART]...

The parts are `worlds`, `office`, `logs`, `aside`, `alarms` and `stalls`. The first four need
nannyml and lfmm, and `logs` and `aside` read the folder in ELISE_DATA. A ratio is our mean absolute
error over that of the best peer, chosen for each metric in hindsight, and then the geometric mean
over six metrics. Where a peer has no value, it is given that of the last mature window. The method
was designed on `logs` and on other seeds of the worlds. The logs of `aside` served only to find
false reports of a stall.
"""

import functools
import os
import sys

import joblib
import numpy as np
from scipy.stats import gmean

from benchmarks.studies.monitor_logs import LOGS, LOGS_ASIDE
from benchmarks.studies.monitor_peers import N_METRICS, PEERS, Peers
from benchmarks.studies.monitor_worlds import MORE_WORLDS
from elise.pending.estimates import estimate_windows
from elise.pending.log import known_at
from elise.pending.model import TooLittleHistory, fit_pending
from elise.pending.selfcheck import dates_to_replay, judge, trials_of
from elise.pending.windows import Window, rows_between
from tests.pending.worlds import (
    CHANGE_AT,
    CHANGES,
    WINDOW,
    WORLDS,
    every_other,
    in_office_hours,
    stalled,
    world,
)

SEEDS = range(21, 21 + int(os.environ.get("SEEDS", 6)))
DAYS = (107, 114, 121, 128, 142, 156)
OFFICE_DAYS = (107.5, 115.5, 123.5, 131.5, 139.5, 147.5, 155.5)  # noon on each day of the week
STALL_DAYS = (103, 107, 114, 121)
MOST_DATES = 24  # of a real log
remembered = joblib.Memory(os.environ.get("PEERS_CACHE"), verbose=0).cache


@functools.lru_cache(1)
def case(name, *settings):
    """Return a log, its decisions, the window, and the dates at which to estimate."""
    if name in WORLDS:
        return *world(name, *settings), WINDOW, DAYS
    if name in MORE_WORLDS:
        return *MORE_WORLDS[name](*settings), WINDOW, DAYS
    if name == "office":
        log, decisions = world(*settings)
        return in_office_hours(log), decisions, WINDOW, OFFICE_DAYS
    log, decisions, window = (LOGS | LOGS_ASIDE)[name]()
    dates = []
    for as_of in np.arange(log.times[-1], log.times[0] + log.horizon + 2 * window, -window):
        rows = rows_between(log.times, as_of - window, as_of)
        mature = log.classes[log.times <= as_of - log.horizon]
        if min(np.bincount(each, minlength=2).min() for each in (log.classes[rows], mature)) >= 3:
            dates.append(as_of)
    return log, decisions, window, dates[:MOST_DATES][::-1]


@remembered
def by_peers(*key):
    log, decisions, window, dates = case(*key)
    peers = Peers(decisions, window)
    return np.array([peers.estimate(known_at(log, as_of)) for as_of in dates])


def by_elise(*key):
    """Return the truth, the estimate and its ends as [date, 4, metric]. Replays are shared."""
    log, decisions, window, dates = case(*key)
    finally_known = known_at(log, log.label_times[np.isfinite(log.label_times)].max() + log.horizon)

    @functools.cache
    def trials_at(as_of):
        try:
            return trials_of(fit_pending(log, as_of, window), finally_known, decisions, window)
        except TooLittleHistory:
            return []

    results = []
    for as_of in dates:
        earlier = dates_to_replay(known_at(log, as_of), window)
        record = judge([trial for date in earlier for trial in trials_at(round(date, 9))])
        newest = estimate_windows(log, decisions, as_of, window, n_windows=1, check=record).windows
        rows = rows_between(log.times, as_of - window, as_of)
        truth = Window(finally_known, decisions, rows).observed[:N_METRICS]
        results.append([truth, *zip(*((e.estimate, e.low, e.high) for e in newest), strict=True)])
    return np.array(results)


def compare(keys):
    """Return the ratio, the coverage, the number of dates, and each peer's own ratio."""
    peers, ours = zip(*((by_peers(*key), by_elise(*key)) for key in keys), strict=True)
    peers, ours = np.concatenate(peers), np.concatenate(ours)
    given = np.isfinite(ours[:, 1]).any(axis=1)  # not just bounds
    peers, (truth, estimate, low, high) = peers[given], ours[given].transpose(1, 0, 2)
    peers = np.where(np.isnan(peers), peers[:, [PEERS.index("last mature")]], peers)
    errors = np.nanmean(np.abs(peers - truth[:, None]), axis=0)
    best = np.nanmin(errors, axis=0)
    best[best < 1e-9] = np.nan  # such as the recall of a model that flags everything
    ratio = gmean(np.nanmean(np.abs(estimate - truth), axis=0) / best, nan_policy="omit")
    covered = (low - 1e-9 <= truth) & (truth <= high + 1e-9)
    coverage = covered[np.isfinite(truth + estimate)].mean()
    return ratio, coverage, given.sum(), gmean(errors / best, axis=1, nan_policy="omit")


def worlds():
    by_change([(name,) for name in WORLDS], CHANGES)
    by_change([(name,) for name in MORE_WORLDS], ("still", "abrupt", "gradual"))


def office():
    """Labels come only in office hours."""
    by_change([("office", name) for name in ("churn", "claims")], ("still", "abrupt"))


def by_change(keys, changes):
    print(f"Ratio (coverage), {len(SEEDS)} seeds\n\n| world | {' | '.join(changes)} |")
    print("|---" * (1 + len(changes)) + "|")
    for key in keys:
        found = [compare([(*key, change, seed) for seed in SEEDS]) for change in changes]
        cells = " | ".join(f"{ratio:.2f} ({coverage:.0%})" for ratio, coverage, *_ in found)
        print(f"| {key[-1]} | {cells} |", flush=True)


def aside():
    logs(LOGS_ASIDE)


def logs(names=LOGS):
    print(f"| log | dates | ratio | coverage | {' | '.join(PEERS)} |")
    print("|---" * (4 + len(PEERS)) + "|")
    for name in names:
        ratio, coverage, n_dates, of_peers = compare([(name,)])
        cells = " | ".join(f"{each:.2f}" for each in of_peers)
        print(f"| {name} | {n_dates} | {ratio:.2f} | {coverage:.0%} | {cells} |", flush=True)


def alarms(names=WORLDS):
    """Look at ROC AUC every day from day 100 to day 160, until the first alarm."""
    print("| world | still | slower | abrupt |\n|---|---|---|---|")
    for name in names:
        cells = [
            " ".join(str(days_to_alarm(*world(name, change, seed))) for seed in SEEDS)
            for change in ("still", "slower", "abrupt")
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def days_to_alarm(log, decisions):
    for day in range(1, 61):
        found = estimate_windows(log, decisions, CHANGE_AT + day, WINDOW, check=False)
        if found.worsening("roc_auc").worse:
            return day
    return "none"


def stalls(names=WORLDS):
    """Hold back a part of the labels from day 100, and look at every metric on four later days."""
    print("| held back | looks | named | with an alarm | coverage |\n|---|---|---|---|---|")
    parts = {
        "half": lambda log, _: every_other(log),
        "a fifth": lambda log, _: np.arange(len(log.times)) % 5 == 0,
        "those of flagged rows": lambda _, decisions: decisions.predicted == 1,
    }
    for title, part in parts.items():
        cases = [world(name, "still", SEEDS[0]) for name in names]
        looks = [during_a_stall(*each, part(*each), day) for each in cases for day in STALL_DAYS]
        named, alarmed, covered = np.sum(looks, axis=0)
        figures = f"{named:.0f} | {alarmed:.0f} | {covered / len(looks):.0%}"
        print(f"| {title} | {len(looks)} | {figures} |", flush=True)


def during_a_stall(log, decisions, held, day):
    """Return whether it is named, whether there is an alarm, and the share of truths covered."""
    found = estimate_windows(stalled(log, held), decisions, day, WINDOW, check=False)
    rows = rows_between(log.times, day - WINDOW, day)
    truths = Window(known_at(log, day + 2 * log.horizon), decisions, rows).observed[:N_METRICS]
    newest = found.windows[-N_METRICS:]
    covered = [each.low <= truth <= each.high for each, truth in zip(newest, truths, strict=True)]
    alarmed = any(found.worsening(each.metric).worse for each in newest)
    return found.pace.stall is not None, alarmed, np.mean(covered)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (worlds, office, logs, aside, alarms, stalls)}
    for part in sys.argv[1:] or parts:
        parts[part]()
