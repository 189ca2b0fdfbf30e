"""A whole run with an adapted learner, beside that learner's own calls in a bare loop.

The target of 1 / 1.2 allows ELISE a fifth more. Both sides start from rows in memory, and ask for
probabilities. Java compiles in other threads, so the time is that of the calling thread.
"""

import time
from functools import partial
from itertools import islice

import numpy as np
from capymoa import classifier
from capymoa.stream import NumpyStream
from river import forest, tree
from river.datasets import synth
from skactiveml.classifier import ParzenWindowClassifier
from skactiveml.stream import Split

from benchmarks.engine import stored
from benchmarks.timing import Row, show

TARGET = 1 / 1.2


def sample(n_rows):
    rows, classes = zip(*islice(synth.Hyperplane(seed=1), n_rows), strict=True)
    return np.array([list(row.values()) for row in rows]), np.array(classes)


def river_loop(model, rows, classes):
    model = model.clone()
    for row, class_ in zip(rows, classes, strict=True):
        model.predict_proba_one(row)
        model.learn_one(row, class_)


def capymoa_loop(kind, options, x, y):
    stream = NumpyStream(x, y)
    model = kind(schema=stream.get_schema(), **options)
    for instance in stream:
        model.predict_proba(instance)
        model.train(instance)


def activeml_loop(x, y):
    strategy, model = Split(budget=0.1, random_state=1), ParzenWindowClassifier(classes=[0, 1])
    model.fit(x[:1], [np.nan])
    bought = []
    for at, candidates in enumerate(x[:, None]):
        wanted = strategy.query(candidates, clf=model)
        strategy.update(candidates, wanted)
        if len(wanted):
            bought.append(at)
            model.fit(x[bought], y[bought])


def ours(x, y, learner, **tables):
    stored({"record": "summary", "learner": learner} | tables, stream=(x, y))


def side_by_side(work, beside, our_run, their_loop, target=TARGET, rounds=4):
    """Take turns, so that both meet the same load and the same state of Java's compiler."""
    costs = [], []
    for _ in range(rounds):
        for cost, call in zip(costs, (our_run, their_loop), strict=True):
            started = time.thread_time()
            call()
            cost.append(time.thread_time() - started)
    return Row(work, beside, min(costs[0]), min(costs[1]), target)


def rows():
    for kind, options, n_rows in [
        (classifier.HoeffdingTree, {}, 50_000),
        (
            classifier.AdaptiveRandomForestClassifier,
            {"ensemble_size": 10, "random_seed": 1},
            20_000,
        ),
    ]:
        x, y = sample(n_rows)
        yield side_by_side(
            f"CapyMOA's {kind.__name__}, {n_rows:,} examples",
            "its own calls",
            partial(ours, x, y, {"name": kind} | options),
            partial(capymoa_loop, kind, options, x, y),
        )
    for model, n_rows in [
        (tree.HoeffdingTreeClassifier(), 100_000),
        (forest.ARFClassifier(seed=1), 20_000),
    ]:
        x, y = sample(n_rows)
        dicts = [{str(j): value for j, value in enumerate(row)} for row in x.tolist()]
        yield side_by_side(
            f"River's {type(model).__name__}, {n_rows:,} examples",
            "its own calls",
            partial(ours, x, y, model),
            partial(river_loop, model, dicts, (y == 1).tolist()),
        )
    x, y = sample(3_000)
    yield side_by_side(
        "scikit-activeml's Split on Parzen windows, 3,000 examples",
        "its own loop",
        partial(ours, x, y, "parzen", active={"strategy": Split}),
        partial(activeml_loop, x, y),
        target=None,
    )


if __name__ == "__main__":
    show(rows())
