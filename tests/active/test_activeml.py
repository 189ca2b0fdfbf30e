"""scikit-activeml's strategies ask for the labels that they ask for in its own loop."""

import numpy as np
import pytest
from river.naive_bayes import GaussianNB
from skactiveml import stream
from skactiveml.base import SkactivemlClassifier
from skactiveml.stream import budgetmanager
from skactiveml.utils import call_func

from elise.core.errors import EliseError

BUDGET, CLASSES = 0.2, [0, 1, 2]


class Bayes(SkactivemlClassifier):
    """River's classifier, as scikit-activeml wants one."""

    def __init__(self):
        super().__init__(classes=CLASSES)
        self.model = GaussianNB()

    def fit(self, X, y):
        self.model.learn_one(dict(enumerate(X)), y)

    def predict_proba(self, X):
        chances = self.model.predict_proba_one(dict(enumerate(X[0]))) or dict.fromkeys(CLASSES, 1)
        return np.array([[chances.get(c, 0) for c in CLASSES]]) / sum(chances.values())


def own_loop(strategy, frame):
    """The loop of the library's tutorial on streams, with a label at once."""
    classifier, queried = Bayes(), []
    rows, classes = frame[["x", "y"]].to_numpy(), frame["class"].str[1].astype(int).to_numpy()
    for at, candidates in enumerate(rows[:, None]):
        known = np.flatnonzero(queried)
        training = (rows[known], classes[known]) if len(known) else (candidates, [np.nan])
        wanted, utilities = call_func(
            strategy.query, candidates=candidates, clf=classifier, return_utilities=True,
            X=training[0], y=training[1],
        )  # fmt: skip
        call_func(
            strategy.update, candidates=candidates, queried_indices=wanted,
            budget_manager_param_dict={"utilities": utilities},
        )  # fmt: skip
        queried.append(len(wanted))
        if len(wanted):
            classifier.fit(candidates[0], classes[at])
    return queried


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("StreamRandomSampling", {}),
        ("PeriodicSampling", {}),
        ("FixedUncertainty", {"classes": CLASSES}),
        ("VariableUncertainty", {}),
        ("RandomVariableUncertainty", {}),
        ("Split", {}),
        ("StreamProbabilisticAL", {"metric": "rbf", "metric_dict": {"gamma": 1.0}}),
        ("StreamDensityBasedAL", {"window_size": 20}),
        ("CognitiveDualQueryStrategyVarUn", {}),
    ],
)
def test_the_queries_are_those_of_the_librarys_loop(play, blobs, name, parameters):
    frame, parameters = blobs(120), parameters | {"random_state": 5}
    expected = own_loop(getattr(stream, name)(budget=BUDGET, **parameters), frame)
    parameters.pop("classes", None)  # ELISE knows them

    examples = play(
        frame, 0, {"name": GaussianNB}, strategy={"name": f"skactiveml.stream:{name}"} | parameters
    )

    assert examples.queried.tolist() == expected
    assert 0 < sum(expected) < len(frame)


def test_a_strategy_sees_only_offered_examples_and_is_told_of_a_refusal(play, blobs):
    periodic = play(blobs(200), strategy=stream.PeriodicSampling(), offered=0.5, budget=0.25)
    strict = play(blobs(200), strategy=stream.VariableUncertainty, strict_budget=True)

    offered = periodic.queried[periodic.offered == 1]
    assert offered.tolist() == [n % 4 == 0 for n in range(1, len(offered) + 1)]
    assert (strict.queried.cumsum() <= BUDGET * np.arange(1, 201) + 1e-9).all()
    assert strict.queried.sum() >= 35


def test_their_budget_manager_serves_our_utility(play, blobs):
    kind = budgetmanager.BalancedIncrementalQuantileFilter
    examples = play(blobs(150), strategy="pal", budget_manager={"name": kind, "w": 30})

    manager, expected = kind(w=30, budget=BUDGET), []
    for utilities in examples.utility.to_numpy()[:, None]:
        wanted = manager.query_by_utility(utilities)
        manager.update(np.zeros((1, 1)), wanted, utilities)
        expected.append(len(wanted))
    assert examples.queried.tolist() == expected


def test_nominal_values_and_gaps_reach_a_strategy_as_numbers(play, blobs):
    frame = blobs(60).assign(colour=["red", "green", None] * 20)
    frame.loc[::7, "y"] = np.nan
    renamed = frame.assign(colour=frame.colour.map({"red": "a", "green": "z"}))
    strategy = {"name": stream.StreamProbabilisticAL, "metric": "rbf", "metric_dict": {"gamma": 1}}

    first, second = (play(each, 0, strategy=strategy).utility for each in (frame, renamed))

    assert first.tolist() == pytest.approx(second.tolist())


@pytest.mark.parametrize(
    ("active", "message"),
    [
        ({"strategy": stream.Split(budget=0.5)}, "has the budget 0.5, and active.budget is 0.2"),
        ({"strategy": stream.Split, "simulate": "bagging"}, "Split has decided by then"),
        ({"strategy": "skactiveml.pool:RandomSampling"}, "Name a strategy of skactiveml.stream"),
    ],
)
def test_what_cannot_work_is_refused(play, blobs, active, message):
    with pytest.raises(EliseError, match=message):
        play(blobs(50), **active)
