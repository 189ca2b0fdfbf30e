"""Rule 8: names decide nothing."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.lifecycle.support import Diary, column, log, run


def lives(classes, names, learner, every, delay, rule):
    """Return what happened to each example, with True for the class that `rule` acts on."""
    flagged = {"when": {"predicted": names[1]}}
    rules = {
        "blocked": {"filters": flagged | {"kind": "trackability", "keep": 0}},
        "reviewed": {"review": flagged | {"staff": 1, "service": 1}},
        "top": {"review": {"top": 1, "per": 4, "score": names[1]}},
        "function": {
            "administration": lambda example, rng, predicted_class: predicted_class == names[1]
        },
    }
    result = run(
        stream=log([names[code] for code in classes]),
        verification=delay,
        learner="majority" if rule == "top" else learner,
        episodes={"every": every},
        **rules[rule],
    )
    examples = result.examples
    said = [name and name == names[1] for name in column(examples, "predicted_class")]
    times = [column(examples, name) for name in ("fate", "arrived_at", "reviewed_at")]
    return said, times


@settings(max_examples=25)
@given(
    st.lists(st.integers(0, 1), min_size=4, max_size=14),
    st.sampled_from([Diary, "latest-label", "majority"]),
    st.sampled_from(["label", 3]),
    st.integers(0, 4),
    st.sampled_from(["blocked", "reviewed", "top", "function"]),
)
def test_renaming_the_classes_moves_nothing(classes, learner, every, delay, rule):
    classes = [0, 1, *classes]

    assert lives(classes, ("legit", "fraud"), learner, every, delay, rule) == lives(
        classes, ("0", "1"), learner, every, delay, rule
    )


@pytest.mark.parametrize("learner", ["majority", "parzen", "river.naive_bayes:GaussianNB"])
@pytest.mark.parametrize("threshold", [None, 0.1])
def test_nothing_is_blocked_on_account_of_a_cold_learner(learner, threshold):
    result = run(
        stream=log(["legit"] * 9 + ["fraud"]),
        verification=2,
        filters={"kind": "trackability", "when": {"predicted": "fraud"}, "keep": 0},
        learner=learner,
        episodes={"every": "label"},
        metrics={"threshold": threshold},
    )

    assert column(result.examples, "predicted_class")[:3] == [None] * 3
    assert column(result.examples, "fate")[:3] == ["arrived"] * 3
    assert (result.runs.cold[0], result.runs.scored[0]) == (3, 7)
    assert result.probabilities.example_id.min() == 4


def test_a_cold_learner_has_no_top_scores_to_review():
    top = {"top": 1, "per": 2, "score": "b"}

    result = run(stream=log("abababab"), verification=3, review=top, learner="majority")

    assert np.isnan(result.examples.reviewed_at[:4]).all()
    assert result.examples.reviewed_at[4:].count() == 2


def test_only_the_draws_of_pham_et_al_score_a_guess():
    result = run(stream=log("aabb"), verification=9, learner="majority", draws="pham2021")

    assert (result.runs.cold[0], result.runs.scored[0], result.runs.accuracy[0]) == (4, 4, 0.5)


@pytest.mark.parametrize("every", ["label", 1])
def test_a_learner_is_cold_for_as_long_as_it_says(every):
    class Slow(Diary):
        def can_classify(self):
            return len(self.batches()) >= 2

    class Trained(Diary):
        last = "b"

        def can_classify(self):
            return True

    slow, trained = (
        run(stream=log("abab"), learner=learner, episodes={"every": every}).examples
        for learner in (Slow, Trained)
    )

    assert column(slow, "predicted_class") == [None, None, "b", "a"]
    assert column(trained, "predicted_class") == ["b", "a", "b", "a"]
