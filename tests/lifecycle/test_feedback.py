"""Provisional labels, noise, exploration and reviewers."""

from math import factorial

import numpy as np
import pandas as pd
import pytest

import elise
from tests.lifecycle.support import Diary, column, log, play, run


class Reader(Diary):
    def learn(self, batch):
        super().learn(batch)
        kept = batch.base.examples()
        self.calls.append(("base", dict(zip(kept.ids.tolist(), kept.classes, strict=True))))


@pytest.mark.parametrize("every", ["label", 1])
def test_a_provisional_label_is_corrected_and_the_base_keeps_both(every):
    stream = log(
        ["fraud", "ok", "fraud", None, "ok", "ok", "ok"],
        times=[1, 1, 1, 1, 3, 5, 9],
        label_times=[8, 8, 2, None, 50, 50, 50],
    )
    provisional = {"after": 3, "assume": "ok"}

    result, learner = play(
        {"stream": stream, "provisional": provisional, "learner": Reader, "until": 9}
        | {"episodes": {"every": every}}
    )

    bases = [call[1] for call in learner.calls if call[0] == "base"]
    assert bases[:2] == [{3: "fraud"}, {3: "fraud", 1: "ok", 2: "ok", 4: "ok"}]
    assert bases[-1] == {3: "fraud", 1: "fraud", 2: "ok", 4: "ok", 5: "ok", 6: "ok"}
    assert result.episodes.retained.iloc[-1] == 6
    assert column(result.examples, "arrived_at") == [4, 4, 2, 4, 6, 8, None]
    first = result.deliveries.query("example_id == 1")
    assert first[["arrived_at", "class", "provisional"]].values.tolist() == [
        [4, "ok", 1],
        [8, "fraud", 0],
    ]


def test_the_owner_observes_assumed_classes_until_the_truth_comes():
    never = {"distribution": "never"}

    result = run(
        stream=log("abab"),
        verification=never,
        provisional={"after": 0, "assume": "a"},
        learner=Diary,
    )

    assert (result.runs.accuracy[0], result.runs.observed_accuracy[0]) == (1 / 3, 1.0)


def test_noise_changes_what_is_delivered_and_not_the_truth():
    noise = [{"rate": 0.3, "when": {"class": "a"}}, {"rate": 1, "when": {"class": "b"}, "to": "c"}]

    result = run(stream=log("abc" * 2000), noise=noise, learner="majority")

    both = result.examples.merge(result.deliveries, on="example_id")
    shares = pd.crosstab(both.true_class, both["class"], normalize="index").to_numpy()
    assert shares == pytest.approx(np.array([[0.7, 0.15, 0.15], [0, 0, 1], [0, 0, 1]]), abs=0.025)
    assert set(result.examples.predicted_class[1000:]) == {"c"}


def exploring(keep):
    return [{"kind": "trackability", "when": {"predicted": "default"}, "keep": keep}]


def test_weighted_observed_accuracy_agrees_with_the_true_one_and_unweighted_does_not():
    result = run(
        stream={"synthetic": "loans", "examples": 3000, "initial": 1000},
        filters=exploring(0.15),
        learner="tree",
        episodes={"every": 1500, "test": 0},
        metrics={"positive": "default", "threshold": 0.15},
        record="summary",
        repeats=30,
    )

    accuracy = result.metrics.query("metric == 'accuracy'")
    accuracy = accuracy.pivot(index="run_id", columns="reading", values="value")
    errors = accuracy.sub(accuracy["true"], axis=0)
    assert abs(errors.weighted.mean()) < 3 * errors.weighted.sem() < 0.01
    assert errors.observed.mean() > 0.03


def test_without_exploration_the_weighted_reading_is_undefined():
    always_blocked = {
        "kind": "trackability",
        "when": {"predicted": ["default", "repaid"]},
        "keep": 0,
    }
    result = run(
        stream={"synthetic": "loans", "initial": 2, "examples": 50}, filters=always_blocked
    )

    weighted = result.metrics.query("reading == 'weighted'")
    assert weighted.value.isna().all()
    assert "no chance of being labelled" in weighted.reason.item()


@pytest.mark.parametrize(("weighted", "weights"), [(False, [1, 1]), (True, [4, 1])])
def test_learners_get_inverse_probability_weights_on_request(weighted, weights):
    class Weigher(Diary):
        def learn(self, batch):
            super().learn(batch)
            self.weights = dict(zip(batch.classes, batch.weights, strict=True))

    _, learner = play(
        {
            "stream": log("ab" * 50),
            "filters": [{"kind": "selection", "when": {"class": "a"}, "keep": 0.25}],
            "learner": {"name": Weigher, "weighted": weighted},
            "episodes": {"every": 100},
        }
    )

    assert [learner.weights["a"], learner.weights["b"]] == weights


class Scorer:
    """The probability of b is given for each example in advance."""

    def __init__(self, scores):
        self.scores = np.array(scores)

    def learn(self, batch):
        pass

    def classify(self, features):
        return ["a"] * len(features)

    def probabilities(self, features):
        scores = self.scores[features[:, 0].astype(int) - 2]
        return np.column_stack([1 - scores, scores])


def reviewed(review, scores=(0.1, 0.2, 0.5, 0.9), **more):
    """Examples arrive at times 1, 2, 3, ..."""
    stream = log("b" + "a" * len(scores), initial=1)
    return run(stream=stream, review=review, learner=Scorer(scores), **more).examples[1:]


@pytest.mark.parametrize("every", ["label", 4])
@pytest.mark.parametrize(
    ("review", "verified_at"),
    [
        ({"staff": 1}, [11, 21, 31, 41]),
        ({"staff": 2}, [11, 12, 21, 22]),
        ({}, [11, 12, 13, 14]),
        ({"staff": 1, "order": "score", "score": "b"}, [11, 41, 31, 21]),
        ({"staff": 1, "longest_wait": 8}, [11, None, 21, None]),
    ],
)
def test_latency_comes_from_the_queue(review, verified_at, every):
    examples = reviewed(review | {"service": 10}, episodes={"every": every})

    assert column(examples, "verified_at") == verified_at
    assert column(examples, "fate") == ["arrived" if at else "unselected" for at in verified_at]


def test_cases_still_queued_at_the_end_are_pending():
    examples = reviewed({"staff": 1, "service": 10}, until=15)

    assert column(examples, "fate") == ["arrived", "pending", "pending", "pending"]
    assert column(examples, "reviewed_at") == [1, 11, None, None]
    impatient = reviewed({"staff": 1, "service": 10, "longest_wait": 2}, until=5.5)
    assert column(impatient, "fate") == ["pending", "unselected", "unselected", "pending"]


def test_the_top_scores_of_each_day_come_back_quickly_and_the_rest_slowly():
    review = {"top": 1, "per": 3, "score": "b", "service": 0.5}

    examples = reviewed(review, scores=[0.1, 0.8, 0.3, 0.2, 0.2, 0.1], verification=100)

    assert column(examples, "arrived_at") == [101, 4.5, 103, 7.5, 105, 106]


def test_a_reviewed_label_is_learned_once_and_at_once():
    review = {"when": {"class": "b"}, "service": 1}

    _, learner = play(
        {"stream": log("ab"), "verification": 20, "review": review, "learner": Diary}
        | {"episodes": {"every": 1}}
    )

    assert learner.batches() == [(4, [2]), (22, [1])]


def test_a_row_with_no_known_class_takes_a_reviewers_time_and_gives_no_label():
    examples = run(stream=log([None, "a", "b"]), review={"staff": 1, "service": 10}).examples

    assert column(examples, "verified_at") == [None, 21, 31]
    assert examples.fate[0] == "pending"


def test_reviewers_see_untrackable_cases_only_if_told_to():
    lost = {"verification": 9, "filters": [{"kind": "trackability", "keep": 0}]}

    assert set(reviewed({}, **lost).fate) == {"untrackable"}
    assert set(reviewed({"untrackable": True}, **lost).fate) == {"arrived"}


@pytest.mark.parametrize(("staff", "load"), [(1, 0.5), (3, 2.1)])
def test_waits_agree_with_the_mmc_formulas(staff, load):
    result = run(
        stream={"universes": ["u1"], "examples": 60_000},
        arrivals={"distribution": "exponential", "mean": 1},
        review={"staff": staff, "service": {"distribution": "exponential", "mean": load}},
        learner="majority",
        episodes={"test": 0},
    )

    busy = load**staff / factorial(staff) * staff / (staff - load)
    erlang_c = busy / (busy + sum(load**k / factorial(k) for k in range(staff)))
    share, wait = result.sql(
        "select avg(reviewed_at > queued_at), avg(reviewed_at - queued_at) from examples"
    ).iloc[0]
    assert share == pytest.approx(erlang_c, rel=0.03)
    assert wait == pytest.approx(erlang_c * load / (staff - load), rel=0.07)


def test_a_score_needs_probabilities():
    with pytest.raises(elise.EliseError, match=r"review.score needs probabilities"):
        run(stream=log("ab"), review={"top": 1, "per": 1, "score": "a"}, learner=Diary)


def test_initial_examples_are_labelled_where_reviewers_are_the_only_path():
    stream = log("abab", times=[1, 2, 5, 6], initial=2)

    result, learner = play(
        {"stream": stream, "review": {"service": 10}, "learner": Diary, "episodes": {"every": 20}}
    )

    assert column(result.examples, "arrived_at") == [1, 2, 15, 16]
    assert learner.batches() == [(5, [1, 2]), (25, [3, 4])]


def test_a_row_of_unknown_class_is_in_flight_only_if_it_passed_the_filters():
    stream = log(["a", None, None, "b"], times=[1, 2, 3, 4], label_times=[1, None, None, 4])
    late = {"kind": "selection", "when": {"time": {"min": 3}}, "keep": 0}

    result = run(stream=stream, filters=[late], learner="majority")

    assert column(result.examples, "fate") == ["arrived", "pending", "pending", "unselected"]
    assert column(result.curves, "in_flight") == [0, 1, 1, 1]


def test_review_ends_at_the_decimal_sum_of_its_start_and_its_service():
    stream = log("abab", times=[0.7, 0.8, 0.9, 1.0])

    scenario = {"stream": stream, "review": {"service": 0.1}, "episodes": {"every": "label"}}

    _, diary = play(scenario | {"learner": Diary})

    assert diary.batches() == [(0.9, [1]), (1.0, [2])]
