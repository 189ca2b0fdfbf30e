"""The learner `forest`, as a user gets it."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import elise
from elise.learners.forest.learner import Forest
from elise.lifecycle.engine import LifeCycle
from elise.scenario.planning import build_plan


class ThroughItsMethods(Forest):
    """Overrides a method, so the engine calls the ordinary ones."""

    def learn(self, batch):
        super().learn(batch)


def mixed_frame(n_rows=500, seed=0):
    rng = np.random.default_rng(seed)
    size, colour = rng.normal(size=n_rows), rng.choice(["blue", "green", "red"], n_rows)
    classes = np.where(colour == "red", "c", np.where(size + rng.normal(0, 0.3, n_rows) > 0, *"ab"))
    frame = pd.DataFrame({"size": size, "colour": colour}).mask(rng.random((n_rows, 2)) < 0.05)
    return frame.assign(kind=classes)


def run(stream, learner="forest", **scenario):
    stream = stream if isinstance(stream, dict) else {"file": stream}
    scenario = {"seed": 1, "stream": stream, "learner": learner} | scenario
    return elise.run(scenario, base=":memory:", jobs=1)


def chances(result):
    return result.probabilities.pivot(index="example_id", columns="class", values="probability")


def accuracy(result, since=0):
    rows = result.predictions()[since:]
    return (rows.prediction == rows.label).mean()


LATE = {"distribution": "exponential", "mean": 30}


@pytest.mark.parametrize(
    "scenario",
    [
        {"verification": LATE},
        {"verification": LATE, "episodes": {"every": 70}},
        {"verification": LATE, "provisional": {"after": 10, "assume": "a"}},
        {"verification": 5, "active": {"strategy": "pal", "budget": 0.4}},
    ],
    ids=["on every label", "periodic", "provisional", "with a strategy"],
)
def test_its_steps_and_its_ordinary_methods_give_the_same_run(scenario):
    frame = mixed_frame(300)

    stepped, called = run(frame, **scenario), run(frame, ThroughItsMethods, **scenario)

    pd.testing.assert_frame_equal(chances(stepped), chances(called), check_exact=True)
    assert accuracy(stepped, since=150) > 0.75


@pytest.mark.parametrize("every", ["label", 70])
def test_the_size_of_a_block_changes_nothing(every):
    stream, episodes = {"file": mixed_frame()}, {"every": every}
    scenario = elise.Scenario(stream=stream, learner="forest", verification=LATE, episodes=episodes)
    plans = [replace(build_plan(scenario), block_size=size) for size in (37, 5000)]

    for plan in plans:
        LifeCycle(plan).run()

    # The mixer has by now been moved by what was said of nearly every row.
    np.testing.assert_array_equal(*(plan.learner.experts.mixer.trust for plan in plans))


def test_values_near_the_largest_float_are_learned_like_any():
    frame = mixed_frame()

    assert accuracy(run(frame.assign(size=frame["size"] * 1e300)), since=200) > 0.8


def test_names_of_classes_values_and_columns_decide_nothing():
    frame, names = mixed_frame(), {"a": "z", "b": "x", "c": "y"}
    renamed = frame.replace(names | {"blue": "yellow", "red": "amber"})
    renamed.columns = ["z", "y", "x"]

    first, second = chances(run(frame, verification=LATE)), chances(run(renamed, verification=LATE))

    np.testing.assert_array_equal(first, second[list(names.values())])


def test_a_label_changes_nothing_before_it_is_back():
    frame = mixed_frame()
    changed = frame.assign(kind=[*frame.kind[:300], *frame.kind[:200]])

    first, second = chances(run(frame, verification=40)), chances(run(changed, verification=40))

    pd.testing.assert_frame_equal(first.loc[:341], second.loc[:341], check_exact=True)
    assert not first.loc[342:].equals(second.loc[342:])


def test_it_learns_many_classes():
    classes = np.random.default_rng(0).integers(0, 100, 1000)
    frame = pd.DataFrame(
        {"x": classes // 10, "y": classes % 10, "kind": [f"c{c}" for c in classes]}
    )

    assert accuracy(run(frame), since=700) > 0.9


def test_it_finds_an_abrupt_drift_and_recovers():
    stream = {"synthetic": "line", "examples": 2000, "drift_points": [1001]}

    result = run(stream, verification=100, episodes={"every": 100, "test": 1000})

    last = result.episodes.iloc[-1]
    assert abs(json.loads(last.notes)["cut"] - 1001) < 30
    assert last.test_accuracy > last.bayes_rate - 0.02


def test_a_quick_class_is_not_taken_for_a_common_one():
    rng = np.random.default_rng(0)
    kinds = np.where(rng.random(4000) < 0.2, "quick", "slow")
    frame = pd.DataFrame({"noise": rng.random(4000), "day": np.arange(4000), "kind": kinds})
    delay = {"mean": 500, "cases": [{"when": {"class": "quick"}, "mean": 5}]}

    said = chances(run(frame, verification=delay))["quick"]

    assert said.loc[:500].max() < 0.7  # no other class is back yet, but most labels are missing
    assert said.loc[2000:].mean() == pytest.approx(0.2, abs=0.05)
    assert (said.loc[2000:] > 0.5).mean() < 0.02


def test_a_rare_class_is_ranked_well():
    rng = np.random.default_rng(0)
    x = rng.random((8000, 3))
    rare = (x[:, 0] > 0.9) & (x[:, 1] > 0.9) & (rng.random(8000) < 0.4)
    frame = pd.DataFrame(x, columns=list("abc")).assign(kind=np.where(rare, "rare", "usual"))

    said = chances(run(frame))["rare"]

    assert roc_auc_score(rare[3000:], said.loc[3001:]) > 0.98


def test_weights_undo_a_filter_that_keeps_a_fifth_of_one_class():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"noise": rng.random(3000), "kind": rng.choice(["a", "b"], 3000)})
    filters = [{"kind": "trackability", "when": {"class": "a"}, "keep": 0.2}]

    plain = chances(run(frame, filters=filters))["a"]
    weighted = chances(run(frame, {"name": "forest", "weighted": True}, filters=filters))["a"]

    assert plain.loc[1000:].mean() == pytest.approx(1 / 6, abs=0.04)
    assert weighted.loc[1000:].mean() == pytest.approx(1 / 2, abs=0.06)


def test_features_of_another_width_are_refused():
    class Narrow(Forest):
        def classify_with_probabilities(self, features):
            return super().classify_with_probabilities(features[:, :1])

    with pytest.raises(elise.EliseError, match="Give rows of 2 values"):
        run(mixed_frame(50), Narrow)
