"""Estimates of the newest window beside the peers': python -m benchmarks.studies.monitor [PART]...

The parts are `worlds`, `logs` and `alarms`. It needs nannyml and lfmm, and `logs` reads the folder
in ELISE_DATA. A ratio is our mean absolute error over that of the best peer, chosen for each metric
in hindsight, and then the geometric mean over six metrics. Where a peer has no value, it is given
that of the last mature window. What is marked "aside" was not looked
at while the method was designed.
"""

import functools
import os
import sys

import joblib
import numpy as np
from scipy.stats import gmean

from benchmarks.studies.monitor_logs import LOGS, LOGS_ASIDE
from benchmarks.studies.monitor_peers import N_METRICS, PEERS, Peers
from elise.pending.estimates import estimate_windows
from elise.pending.log import known_at
from elise.pending.model import TooLittleHistory, fit_pending
from elise.pending.selfcheck import dates_to_replay, judge, trials_of
from elise.pending.windows import Window, rows_between
from tests.pending.worlds import CHANGE_AT, CHANGES, WINDOW, WORLDS, world

SEEDS = range(11, 11 + int(os.environ.get("SEEDS", 3)))  # none was used in the design
WORLDS_ASIDE = ("returns", "fraud")
DAYS = (107, 114, 121, 128, 142, 156)
MOST_DATES = 24  # of a real log
remembered = joblib.Memory(os.environ.get("PEERS_CACHE"), verbose=0).cache


@functools.lru_cache(1)
def case(name, *settings):
    """Return a log, its decisions, the window, and the dates at which to estimate."""
    if name in WORLDS:
        return *world(name, *settings), WINDOW, DAYS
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


def worlds(names=WORLDS, changes=CHANGES):
    print(f"Ratio (coverage), {len(SEEDS)} seeds\n\n| world | {' | '.join(changes)} |")
    print("|---" * (1 + len(changes)) + "|")
    for name in names:
        found = [compare([(name, change, seed) for seed in SEEDS]) for change in changes]
        cells = " | ".join(f"{ratio:.2f} ({coverage:.0%})" for ratio, coverage, *_ in found)
        print(f"| {name}{', aside' if name in WORLDS_ASIDE else ''} | {cells} |", flush=True)


def logs(names=(*LOGS, *LOGS_ASIDE)):
    print(f"| log | dates | ratio | coverage | {' | '.join(PEERS)} |")
    print("|---" * (4 + len(PEERS)) + "|")
    for name in names:
        ratio, coverage, n_dates, of_peers = compare([(name,)])
        cells = " | ".join(f"{each:.2f}" for each in of_peers)
        name += ", aside" if name in LOGS_ASIDE else ""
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


if __name__ == "__main__":
    for part in sys.argv[1:] or ("worlds", "logs", "alarms"):
        {"worlds": worlds, "logs": logs, "alarms": alarms}[part]()
