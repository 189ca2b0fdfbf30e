"""What ELISE adds to a user's own model on a real log, and what its metrics cost."""

import functools
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from river.evaluate import progressive_val_score
from river.metrics import Accuracy
from river.stream import simulate_qa
from river.tree import HoeffdingTreeClassifier
from sklearn import metrics as sk
from sklearn.compose import make_column_transformer
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import OneHotEncoder, TargetEncoder
from sklearn.tree import DecisionTreeClassifier

import elise
from benchmarks.timing import Row, best_of, show
from elise.learners.adapters.sklearn.encoding import FEW_VALUES
from elise.metrics.tally import Tally

NOT_KNOWN_IN_TIME = ["dep_delay", "arr_delay", "air_time"]
NOMINAL = ["carrier", "origin", "dest"]
TIME, LABEL_TIME, CLASS = "scheduled_departure", "actual_arrival", "status"
RIVER_ROWS = 100_000  # the first of the log; all of it takes over a minute
RECORDS = {"summary": "summary only", "examples": "every example stored"}
WITHIN_A_FIFTH = 1 / 1.2


def rows() -> Iterator[Row]:
    yield _metrics()
    if "ELISE_DATA" in os.environ:
        log = pd.read_csv(Path(os.environ["ELISE_DATA"], "delayed", "flights-nyc-2013.csv.gz"))
        for column in (TIME, LABEL_TIME):
            log[column] = pd.to_datetime(log[column])
        log = log.drop(columns=NOT_KNOWN_IN_TIME).sort_values(TIME, kind="stable")
        yield from _river(log.dropna(subset=LABEL_TIME).head(RIVER_ROWS))
        encoding = _weekly_encoding(log)
        yield from _refitted(log, DecisionTreeClassifier, "examples", encoding, max_depth=3)
        for record in RECORDS:
            yield from _refitted(log, GaussianNB, record, encoding)


def _metrics(n_rows: int = 3_000_000) -> Row:
    rng = np.random.default_rng(0)
    chances = rng.random(n_rows)
    true, said = (rng.random(n_rows) < chances).astype(int), (chances > 0.5).astype(int)
    columns, found = (true, said, np.column_stack([1 - chances, chances])), {}

    def ours() -> None:
        tally = Tally(["no", "yes"])
        for start in range(0, n_rows, 32_768):
            tally.add(*(column[start : start + 32_768] for column in columns))
        found.update({score.metric: score.value for score in tally.scores()})

    def theirs() -> None:
        sk.cohen_kappa_score(true, said), sk.precision_recall_fscore_support(true, said)
        sk.log_loss(true, chances)
        assert abs(sk.roc_auc_score(true, chances) - found["roc_auc"]) < 1e-7
        assert abs(sk.average_precision_score(true, chances) - found["average_precision"]) < 1e-5

    work = f"all metrics of {n_rows:,} predictions"
    return Row(work, "scikit-learn's", best_of(ours), best_of(theirs, rounds=1))


def _run(log: pd.DataFrame, learner: object, record: str, every: str) -> float:
    stream = {"file": log, "class": CLASS, "time": TIME, "label_time": LABEL_TIME}
    scenario = {"stream": stream, "record": record, "episodes": {"every": every}}
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder, "elise.db")
        return best_of(lambda: elise.run(scenario, learner=learner, base=base).close(), rounds=1)


def _river(log: pd.DataFrame) -> Iterator[Row]:
    """River cannot leave a row without a label, so both sides get the labelled rows."""
    tree = HoeffdingTreeClassifier(nominal_attributes=NOMINAL)
    times = (log[TIME] - log[TIME].min()).dt.total_seconds().tolist()
    # River releases a label due at an event's very time, and half a second more prevents that.
    delays = ((log[LABEL_TIME] - log[TIME]).dt.total_seconds() + 0.5).tolist()
    features = log.drop(columns=[TIME, LABEL_TIME, CLASS]).to_dict("records")
    examples = list(zip(features, log[CLASS], strict=True))

    def timing() -> dict:
        moments, waits = iter(times), iter(delays)
        return {"moment": lambda x: next(moments), "delay": lambda x, y: next(waits)}

    calls = [(x, y) for _, x, y in simulate_qa(examples, **timing(), copy=False)]

    def own_calls() -> None:
        model = tree.clone()
        for x, y in calls:
            model.predict_one(x) if y is None else model.learn_one(x, y)

    def evaluation() -> None:
        progressive_val_score(examples, tree.clone(), Accuracy(), **timing())

    def bare_loop() -> None:
        model, accuracy, predicted = tree.clone(), Accuracy(), {}
        for row, x, y in simulate_qa(examples, **timing(), copy=False):
            if y is None:
                predicted[row] = model.predict_one(x)
            else:
                accuracy.update(y, predicted.pop(row))
                model.learn_one(x, y)

    _run(log.head(100), tree, "examples", "label")
    work = f"River's Hoeffding tree on every label of {len(log):,} flights"
    ours, theirs = _run(log, tree, "summary", "label"), best_of(own_calls, rounds=1)
    yield Row(f"{work}, summary only", "the tree's own calls", ours, theirs, WITHIN_A_FIFTH)
    beside = "a bare loop over River's simulate_qa, for accuracy alone"
    yield Row(f"{work}, summary only", beside, ours, best_of(bare_loop, rounds=1), None)
    ours, theirs = _run(log, tree, "examples", "label"), best_of(evaluation, rounds=1)
    yield Row(f"{work}, every example stored", "River's delayed evaluation", ours, theirs, 1.0)


def _refitted(
    log: pd.DataFrame, kind: type, record: str, encoding: float, **options: object
) -> Iterator[Row]:
    inside = [0.0]

    def timed(method: Callable) -> Callable:
        @functools.wraps(method)
        def call(*arguments: object, **keywords: object) -> object:
            started, before = time.process_time(), inside[0]
            answer = method(*arguments, **keywords)
            inside[0] = before + time.process_time() - started  # one method may call another
            return answer

        return call

    methods = {name: timed(getattr(kind, name)) for name in ("fit", "predict", "predict_proba")}
    model = type(kind.__name__, (kind,), methods | {"__module__": kind.__module__})(**options)
    _run(log.head(2000), model, "examples", "7d")
    inside[0] = 0.0
    ours = _run(log, model, record, "7d")
    work = f"{kind(**options)} refitted weekly on {len(log):,} flights, {RECORDS[record]}"
    beside = "its own calls, and a plain loop's encoders"
    yield Row(work, beside, ours, inside[0] + encoding, None)
    yield Row(work, "its own fit and predict calls alone", ours, inside[0], WITHIN_A_FIFTH)


def _weekly_encoding(log: pd.DataFrame) -> float:
    """Return the time that a plain loop spends in scikit-learn's encoders for the same columns."""
    rows = log.drop(columns=[TIME, LABEL_TIME, CLASS])
    # On text, the encoders would take several times as long.
    rows = rows.assign(**{name: pd.factorize(rows[name])[0] for name in NOMINAL})
    outcomes = pd.factorize(log[CLASS])[0]
    many = [name for name in NOMINAL if rows[name].nunique() > FEW_VALUES]
    few = [name for name in NOMINAL if name not in many]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), few),
        (TargetEncoder(), many),
        remainder="passthrough",
    )
    week, spent = pd.Timedelta("7D"), 0.0
    for now in pd.date_range(log[TIME].min() + week, log[TIME].max(), freq=week):
        known, coming = log[LABEL_TIME] < now, log[TIME].between(now, now + week, "left")
        past, classes, next_week = rows[known], outcomes[known], rows[coming]
        started = time.process_time()
        encoder.fit_transform(past, classes)
        encoder.transform(next_week)
        spent += time.process_time() - started
    return spent


if __name__ == "__main__":
    show(rows())
