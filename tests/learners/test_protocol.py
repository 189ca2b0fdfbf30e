"""What a user's learner is given, and what happens when it answers wrongly."""

import numpy as np
import pandas as pd
import pytest

import elise
from tests.lifecycle.support import Diary, column, log, play, run

MIXED = pd.DataFrame({"size": [1.5, None, 2], "colour": ["red", "blue", None], "y": list("bab")})
BOTH_SCHEDULES = pytest.mark.parametrize("every", ["label", 2])


class Keeper(Diary):
    def start(self, context):
        self.context = context

    def learn(self, batch):
        self.batch, self.last = batch, batch.classes[-1]

    def classify(self, features):
        return [self.last] * len(features)


def kept(form):
    learner = type("Keeper", (Keeper,), {"form": form})
    return play({"stream": MIXED, "learner": learner, "episodes": {"every": 5}})[1]


def test_features_come_in_the_form_that_is_asked_for():
    array, codes, frame = (kept(form).batch for form in ("array", "codes", "frame"))

    assert array.features[[0, 2]].tolist() == [[1.5, "red"], [2.0, None]]
    assert array.classes.tolist() == ["b", "a", "b"]
    np.testing.assert_array_equal(codes.features, [[1.5, 0], [np.nan, 1], [2, np.nan]])
    assert codes.classes.tolist() == [1, 0, 1]
    assert column(frame.features, "size") == [1.5, None, 2]
    assert column(frame.features, "colour") == ["red", "blue", None]


def test_context_names_the_attributes_and_the_sorted_classes():
    context = kept("array").context

    assert [(a.name, a.nominal) for a in context.attributes] == [("size", False), ("colour", True)]
    assert context.classes == ("a", "b")


def failing(**methods):
    return type("Mine", (Diary,), methods)


def overwrite(self, batch):
    batch.features[:] = 0


@BOTH_SCHEDULES
@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"classify": lambda s, x: ["a"] * 7}, "classify returned 7 classes for . rows"),
        ({"classify": lambda s, x: "a"}, "classify returned 'a' for . rows"),
        ({"classify": lambda s, x: None}, "classify returned None"),
        ({"classify": lambda s, x: np.full((len(x), 1), "a")}, "an array of shape"),
        ({"classify": lambda s, x: ["A"] * len(x)}, "returned 'A', which is no class"),
        ({"classify": lambda s, x: [0] * len(x)}, "returned 0, which is no class"),
        ({"classify": lambda s, x: 1 / 0}, "classify raised ZeroDivisionError"),
        ({"learn": lambda s, batch: s}, "learn returned .* the ids to purge"),
        ({"learn": lambda s, batch: batch.new}, "learn returned .* the ids to purge"),
        ({"learn": overwrite}, "learn raised ValueError: .*read-only"),
        ({"probabilities": lambda s, x: np.ones(2) / 2}, "probabilities returned the shape"),
        ({"probabilities": lambda s, x: np.ones((len(x), 2))}, "add up to 1"),
        ({"probabilities": lambda s, x: np.full((len(x), 2), np.nan)}, "add up to 1"),
        ({"observe": lambda s, x, at: [][0]}, "observe raised IndexError"),
        ({"start": lambda s, context: {}["k"]}, "start raised KeyError"),
    ],
)
def test_a_wrong_answer_is_explained(methods, message, every):
    with pytest.raises(elise.EliseError, match=f"Mine.*{message}"):
        run(stream=log("abab"), learner=failing(**methods), episodes={"every": every})


def test_an_exception_with_its_own_constructor_keeps_its_traceback():
    class Odd(Exception):
        def __init__(self, *, code):
            super().__init__(f"code {code}")

    def learn(self, batch):
        raise Odd(code=7)

    with pytest.raises(elise.PluginError) as raised:
        run(stream=log("abab"), learner=failing(learn=learn))

    assert isinstance(raised.value.__cause__, Odd)


@BOTH_SCHEDULES
def test_numbers_serve_as_answers_where_the_classes_are_numbers(every):
    ones = failing(classify=lambda self, features: np.ones(len(features), int))

    result = run(stream=log([0, 1, 0, 1]), learner=ones, episodes={"every": every})

    assert column(result.examples, "predicted_class")[2:] == ["1", "1"]


@BOTH_SCHEDULES
def test_probabilities_are_stored_and_a_threshold_decides(every):
    scores = failing(probabilities=lambda s, x: np.column_stack([1 - x[:, 0] / 10, x[:, 0] / 10]))

    result = run(
        stream=log("aabab", initial=1),
        learner=scores,
        metrics={"positive": "b", "threshold": 0.4},
        episodes={"every": every},
    )

    assert column(result.probabilities.query("`class` == 'b'"), "probability") == [
        0.2,
        0.3,
        0.4,
        0.5,
    ]
    assert column(result.examples, "predicted_class") == [None, "a", "a", "b", "b"]


def test_majority_follows_its_window_and_latest_label_its_time_stamps():
    each = {"stream": log("bbbaaaa"), "episodes": {"every": 1}}
    late = log("abba", times=[1, 2, 4, 9], label_times=[5, 3, 99, 99])

    def predictions(**scenario):
        return "".join(run(**scenario).examples.predicted_class.fillna("-"))

    assert predictions(**each, learner="majority") == "-bbbbbb"
    assert predictions(**each, learner={"name": "majority", "window": 3}) == "-bbbbaa"
    assert predictions(stream=late, learner="latest-label") == "--bb"
