"""Active learning under latency, beside scikit-activeml; a Python learner, beside River.

ELISE plays all rows. scikit-activeml would take minutes on them, so it plays the first few
thousand, and both costs are given per row.
"""

import time
from collections import deque
from functools import cache

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

import elise
from benchmarks.timing import Row, best_of, show

N_ROWS = 100_000
LATENCY = 200
PEER = "scikit-activeml PAL"


@cache
def blobs(n_attributes, n_classes):
    features, centres = make_blobs(N_ROWS, n_attributes, centers=10 * n_classes, random_state=0)
    return (
        pd.DataFrame(features).add_prefix("x").assign(label=[f"c{c}" for c in centres % n_classes])
    )


def ours(frame, active, window=500, learner="parzen"):
    """Return the microseconds per row."""
    scenario = {
        "record": "summary",
        "verification": {"distribution": "constant", "mean": LATENCY},
        "learner": {"name": learner} | ({"window": window} if window else {}),
        "episodes": {"every": "label"},
    } | ({"active": active} if active else {})
    return best_of(lambda: elise.run(scenario, base=":memory:", stream=frame)) / len(frame) * 1e6


@cache
def scikit_activeml(shape, budget, window=500, n_rows=4_000):
    """Return the microseconds per row. It refits only when a label comes or goes."""
    from skactiveml.classifier import ParzenWindowClassifier
    from skactiveml.stream import StreamProbabilisticAL
    from skactiveml.stream.budgetmanager import BalancedIncrementalQuantileFilter

    frame = blobs(*shape)[:n_rows]
    features, classes = frame.iloc[:, :-1].to_numpy(), pd.factorize(frame["label"])[0]
    manager = BalancedIncrementalQuantileFilter(256, int(200 * budget), budget)
    strategy = StreamProbabilisticAL(m_max=3, budget_manager=manager, random_state=0)
    untie = 1 + 1e-6 * np.random.default_rng(0).random(n_rows)  # its BIQF buys every tie
    n = budget * (window - LATENCY)
    gamma = (n - 1) * np.log((n - 1) / 2e-12) / (4 * n * features.var(axis=0).sum())
    parzen = ParzenWindowClassifier(metric_dict={"gamma": gamma}, classes=np.unique(classes))

    started, bought, n_bought, now = time.process_time(), deque(), 0, 0
    while now < n_rows:
        while bought and bought[0] < now - window:
            bought.popleft()
        known = [row for row in bought if row + LATENCY < now]
        changes = [n_rows, now + LATENCY + 1, *(row + window + 1 for row in known[:1])]
        if len(bought) > len(known):
            changes.append(bought[len(known)] + LATENCY + 1)
        rows = slice(now, min(changes))
        parzen.fit(features[known], classes[known])
        parzen.predict(features[rows])
        queried, utilities = strategy.query(
            features[rows], parzen, utility_weight=untie[rows], return_utilities=True
        )
        strategy.update(features[rows], queried, {"utilities": utilities})
        bought.extend(now + row for row in queried)
        n_bought, now = n_bought + len(queried), rows.stop
    assert abs(n_bought / n_rows - budget) < 0.15 * budget, "the spending is not equal"
    return (time.process_time() - started) / n_rows * 1e6


def river(frame):
    """Return the microseconds per row of its own evaluation, and of a loop that copies no row."""
    from river import base, evaluate, metrics, stream

    class Idle(base.Classifier):
        def learn_one(self, x, y):
            pass

        def predict_one(self, x):
            return "c0"

        def predict_proba_one(self, x):
            return {"c0": 1.0}

    rows = list(zip(frame.iloc[:, :-1].to_dict("records"), frame["label"], strict=True))

    def validate():
        evaluate.progressive_val_score(rows, Idle(), metrics.Accuracy(), delay=LATENCY)

    def by_hand():
        model, accuracy, predicted = Idle(), metrics.Accuracy(), {}
        for number, x, label in stream.simulate_qa(rows, None, LATENCY, copy=False):
            if label is None:
                predicted[number] = model.predict_one(x)
            else:
                accuracy.update(label, predicted.pop(number))
                model.learn_one(x, label)

    return [best_of(work) / len(frame) * 1e6 for work in (validate, by_hand)]


class DoesNothing:
    def learn(self, batch):
        pass

    def classify(self, features):
        return ["c0"] * len(features)


class Margin:
    def utility(self, x, view):
        first, second = view.probabilities(x)
        return 1 - abs(first - second)


def rows():
    narrow, wide = (2, 2), (27, 10)
    fuzzy, bagging = ({"forget": True, "simulate": name} for name in ("fuzzy", "bagging"))
    for work, shape, active, window, n_peer_rows, target in [
        ("pal, budget 8%", narrow, {}, 500, 4_000, 500),
        ("FS.F+pal, budget 8%", narrow, fuzzy, 500, 4_000, 250),
        ("FS.B+pal, budget 8%", narrow, bagging, 500, 4_000, 250),
        ("pal, 27 attributes, 10 classes", wide, {}, 500, 1_500, 3_000),
        ("pal, budget 2%", narrow, {"budget": 0.02}, 500, 4_000, 2),
        ("pal, budget 32%", narrow, {"budget": 0.32}, 500, 4_000, 2),
        ("FS.F+pal, budget 32%", narrow, fuzzy | {"budget": 0.32}, 500, 4_000, 2),
        ("pal, window 5,000", narrow, {}, 5_000, 10_000, 2),
        ("a Python strategy", narrow, {"strategy": Margin}, 500, 4_000, 2),
    ]:
        active = {"strategy": "pal", "budget": 0.08} | active
        theirs = scikit_activeml(shape, active["budget"], window, n_peer_rows)
        yield Row(work, PEER, ours(blobs(*shape), active, window), theirs, target, "µs a row")

    frame = blobs(*narrow)
    work, cost = (
        "a Python learner that does nothing, on every label",
        ours(frame, None, None, DoesNothing),
    )
    peers = ("River's delayed progressive validation", "a hand-written River loop")
    for peer, theirs in zip(peers, river(frame), strict=True):
        yield Row(work, peer, cost, theirs, unit="µs a row")


if __name__ == "__main__":
    show(rows())
