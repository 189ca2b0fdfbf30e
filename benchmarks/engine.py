"""The life cycle and the example base, beside River and plain SimPy models."""

import sqlite3
import tempfile
import tracemalloc
from collections import deque
from pathlib import Path

import numpy as np
import pandas as pd
import simpy
from river import dummy, evaluate, metrics, stream
from sklearn.tree import DecisionTreeClassifier

import elise
from benchmarks.timing import Row, best_of, show
from elise.scenario.loading import load_scenario
from elise.scenario.planning import build_stream

LATENCY = {"distribution": "exponential", "mean": 2000}


def stored(scenario, **options):
    """Run a scenario into a new base on disk."""
    with tempfile.TemporaryDirectory() as folder:
        elise.run(scenario, base=Path(folder) / "bench.db", **options)


def nominal_frame(n_rows):
    rng = np.random.default_rng(0)
    columns = {f"a{j}": rng.integers(0, 2 + j % 4, n_rows) for j in range(10)}
    columns["class"] = rng.integers(0, 4, n_rows)
    names = ["v1", "v2", "v3", "v4", "v5"]
    return pd.DataFrame({k: pd.Categorical.from_codes(v, names) for k, v in columns.items()})


def river_rows(frame):
    """The rows as River takes them, made before the clock starts."""
    features = frame.drop(columns="class").to_dict("records")
    return list(zip(features, frame["class"].tolist(), strict=True))


def majority_rows(n_rows):
    frame = nominal_frame(n_rows)
    rows, delays = river_rows(frame), np.random.default_rng(1).exponential(2000, n_rows).tolist()

    def river():
        following = iter(delays)
        evaluate.progressive_val_score(
            rows, dummy.PriorClassifier(), metrics.Accuracy(), delay=lambda x, y: next(following)
        )

    def river_by_hand():
        """The same without River's copy of every row, which its own evaluation insists on."""
        following, waiting = iter(delays), {}
        model, accuracy = dummy.PriorClassifier(), metrics.Accuracy()
        for n, x, y in stream.simulate_qa(rows, None, lambda x, y: next(following), copy=False):
            if y is None:
                waiting[n] = model.predict_one(x)
            else:
                accuracy.update(y, waiting.pop(n))
                model.learn_one(x, y)

    theirs, by_hand = best_of(river, 1 if n_rows >= 10**6 else 3), best_of(river_by_hand, 2)
    scenario = {"verification": LATENCY, "learner": "majority", "episodes": {"every": 500}}
    for record, kept, target in (("summary", "summary only", 20), ("examples", "all stored", 4)):
        ours = best_of(lambda r=record: stored(scenario | {"record": r}, stream=frame))
        work = f"{n_rows:,} examples, majority, {kept}"
        yield Row(
            work, "River's delayed evaluation", ours, theirs, target if n_rows >= 10**6 else 2
        )
        yield Row(work, "a hand-written River loop", ours, by_hand)


def plain_two_drifts(source, path):
    """A SimPy process for each example, scikit-learn's tree, and `executemany`."""
    times = np.r_[np.zeros(1000), np.arange(1.0, 9001)]
    examples = source.examples(0, times)
    codes, classes = examples.codes.astype(np.float32), examples.classes
    delays = np.random.default_rng(0).exponential(2000, 10_000).tolist()
    env, arrived, rows, episodes = simpy.Environment(1), list(range(1000)), [], []
    predicted = np.zeros(10_000, int)

    def example(row):
        yield env.timeout(delays[row])
        arrived.append(row)
        rows.append((row, times[row], env.now, int(predicted[row]), int(classes[row])))

    def arrivals():
        for row in range(1000, 10_000):
            env.process(example(row))
            yield env.timeout(1)

    def learner():
        n_learned = 0
        while True:
            if len(arrived) > n_learned:
                n_learned = len(arrived)
                tree = DecisionTreeClassifier(criterion="entropy")
                tree.fit(codes[arrived], classes[arrived])
            coming = slice(999 + env.now, 1499 + env.now)
            if len(codes[coming]):
                predicted[coming] = tree.predict(codes[coming])
            ((_, test),) = source.held_out(env.now, 10_000)
            episodes.append((env.now, float((tree.predict(test.codes) == test.classes).mean())))
            yield env.timeout(500)

    env.process(learner())
    env.process(arrivals())
    env.run(22_002)
    with sqlite3.connect(path) as base:
        for name, table in (("examples", rows), ("episodes", episodes), ("x", codes.tolist())):
            width = len(table[0])
            base.execute(f"create table {name} ({', '.join(f'c{n}' for n in range(width))})")
            base.executemany(f"insert into {name} values ({', '.join('?' * width)})", table)
    base.close()


def two_drifts_row():
    def plain():
        with tempfile.TemporaryDirectory() as folder:
            plain_two_drifts(build_stream(load_scenario("two-drifts")), Path(folder) / "plain.db")

    ours = best_of(lambda: stored("two-drifts"), 7)
    return Row("a `two-drifts` run, stored", "SimPy and scikit-learn", ours, best_of(plain), 10)


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def memory_row(n_in_flight=200_000):
    """The growth in peak memory when the latency goes from 1 to 200,000."""
    frame = nominal_frame(3 * n_in_flight)
    rows = river_rows(frame)

    def ours(latency):
        scenario = {"verification": latency, "learner": "majority", "record": "summary"}
        return peak_megabytes(lambda: stored(scenario | {"episodes": {"every": 500}}, stream=frame))

    def theirs(latency):
        fresh = ((dict(x), y) for x, y in rows)  # as a reader would make them
        return peak_megabytes(lambda: deque(stream.simulate_qa(fresh, None, latency, False), 0))

    ours(1)  # so that imports and caches do not count as growth
    grown = [side(n_in_flight) - side(1) for side in (ours, theirs)]
    return Row("memory for 200,000 labels in flight", "River", *grown, 5, "MB")


def queue_rows(n_cases=100_000, staff=3):
    service = {"distribution": "exponential", "mean": 2.7}
    scenario = {
        "stream": {"universes": ["u1"], "examples": n_cases},
        "arrivals": service | {"mean": 1},
        "review": {"staff": staff, "service": service},
        "learner": "majority",
        "episodes": {"test": 0},
        "record": "summary",
    }

    def plain():
        gaps, services = np.random.default_rng(0).exponential([[1], [2.7]], (2, n_cases)).tolist()
        env, verified_at = simpy.Environment(), []
        reviewers = simpy.Resource(env, staff)

        def case(length):
            with reviewers.request() as turn:
                yield turn
                yield env.timeout(length)
            verified_at.append(env.now)

        def arrivals():
            for gap, length in zip(gaps, services, strict=True):
                env.process(case(length))
                yield env.timeout(gap)

        env.process(arrivals())
        env.run()

    work = f"{n_cases:,} cases through {staff} reviewers"
    periodic = best_of(lambda: stored(scenario))
    yield Row(work, "the queue alone in SimPy", periodic, best_of(plain), 1)
    ours = best_of(lambda: stored(scenario, set={"episodes.every": "label"}))
    yield Row("the same on every label", "periodic episodes", ours, periodic, 0.5)
    first_class = build_stream(load_scenario(scenario)).schema.classes[0]
    by_score = {"review.order": "score", "review.score": first_class}
    periodic = best_of(lambda: stored(scenario, set=by_score))
    ours = best_of(lambda: stored(scenario, set=by_score | {"episodes.every": "label"}))
    yield Row("the same by score, on every label", "periodic episodes", ours, periodic, 0.5)


def threshold_row(n_rows=100_000):
    scenario = {
        "stream": {"synthetic": "payments", "examples": n_rows},
        "verification": LATENCY,
        "learner": "parzen",
        "episodes": {"test": 0},
        "metrics": {"positive": "fraud"},
        "record": "summary",
    }
    ours = best_of(lambda: stored(scenario, set={"metrics.threshold": 0.2}))
    without = best_of(lambda: stored(scenario))
    return Row("`parzen` on every label, with a threshold", "without one", ours, without, 0.8)


def function_rows(n_rows=50_000):
    """A delay function in Python, with an episode on every label."""
    frame = nominal_frame(n_rows)
    rows, rng = river_rows(frame), np.random.default_rng(0)

    def river():
        model = dummy.NoChangeClassifier()
        evaluate.progressive_val_score(
            rows, model, metrics.Accuracy(), delay=lambda x, y: rng.exponential(200)
        )

    theirs = best_of(river)
    for work, delay, target in (
        ("a delay function", lambda example, rng: rng.exponential(200), 2),
        ("a function of the prediction", lambda x, rng, predicted_class: rng.exponential(200), 1),
    ):
        scenario = {"verification": delay, "record": "summary", "episodes": {"every": "label"}}
        ours = best_of(lambda s=scenario: stored(s, stream=frame, learner="latest-label"), 2)
        yield Row(f"{work}, `latest-label` on every label", "River, the same", ours, theirs, target)


def rows():
    yield from majority_rows(1_000_000)
    yield from majority_rows(20_000)
    yield two_drifts_row()
    yield memory_row()
    yield from queue_rows()
    yield threshold_row()
    yield from function_rows()


if __name__ == "__main__":
    show(rows())
