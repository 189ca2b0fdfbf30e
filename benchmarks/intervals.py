"""How often intervals from blocks of time are right, on 200 made-up logs of each kind.

Two learners differ only in the attribute that they see. On noise their gap is 0. Otherwise the
figure to cover is its mean over the logs. It takes about two minutes.

These shares of the 95% intervals, in percent, covered it:

                                       accuracy  ROC AUC  av. precision  log loss  recall
    Noise                                  96.5     93.5           95.0      99.0    70.5
    Noise, autocorrelated, six refits      99.5     96.5           96.0      99.5    96.9
    A real gap                             97.0     97.0           96.0      97.5    83.5
    A real gap, autocorrelated             95.5     94.5           94.0      95.0    86.5
"""

import numpy as np
import pandas as pd
from scipy import signal, stats

import elise
from elise.studies.statistics.blocks import block_interval

N_LOGS, N_ROWS = 200, 3_000
METRICS = ("accuracy", "roc_auc", "average_precision", "log_loss", "recall:1")
KINDS = {  # strength of the signal, share of class 1, autocorrelation, rows between refits
    "Noise": (0, 0.5, 0, 200),
    "Noise, autocorrelated, six refits": (0, 0.4, 0.98, 400),
    "A real gap": (1.5, 0.3, 0, 300),
    "A real gap, autocorrelated": (1.5, 0.3, 0.9, 300),
}


def gaps(seed: int, strength: float, share: float, memory: float, every: int) -> list:
    draws = np.random.default_rng(seed).normal(size=(3, N_ROWS + 500))
    a, b, luck = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], draws)[:, 500:]
    risk = (strength * (a + 0.6 * b) + luck) / np.sqrt(1.36 * strength**2 + 1)
    t, y = np.arange(N_ROWS), (risk > stats.norm.isf(share)).astype(int)
    log = pd.DataFrame({"t": t, "known": t + 50, "a": a, "b": b, "y": y})
    scenario = {
        "stream": {"file": log, "class": "y", "time": "t", "label_time": "known"},
        "learner": "sklearn.naive_bayes:GaussianNB",
        "episodes": {"every": every},
        "record": "summary",
    }
    result = elise.run(scenario, sweep={"stream.ignore": ["b", "a"]}, base=":memory:", jobs=1)
    with result.store as store:
        return [block_interval(store, [1], *name.split(":"), minus=[2])[:3] for name in METRICS]


def main() -> None:
    print("Intervals that cover the gap, of those given (and, of all logs, that exclude 0)")
    for kind, settings in KINDS.items():
        value, low, high = np.array([gaps(seed, *settings) for seed in range(N_LOGS)]).T
        truth = value.mean(axis=1, keepdims=True) if settings[0] else 0
        covered = ((low <= truth) & (truth <= high)).sum(axis=1) / np.isfinite(low).sum(axis=1)
        found = ((low > 0) | (high < 0)).mean(axis=1)
        shares = zip(METRICS, covered, found, strict=True)
        print(kind, *(f"{name} {c:.1%} ({f:.1%})" for name, c, f in shares), sep="\n  ")


if __name__ == "__main__":
    main()
