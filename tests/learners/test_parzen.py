import numpy as np
import pandas as pd
import pytest

import elise
from elise.core.errors import EliseError
from elise.learners.parzen.learner import Parzen
from elise.learners.parzen.spread import Spread
from elise.streams.schema import Attribute, Schema

LATENCY = 10


def mixed(n_rows=300):
    """Uneven times with ties; attributes of unlike size, one nominal, and some values missing."""
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=n_rows)
    frame = pd.DataFrame(
        {
            "t": np.sort(rng.integers(600, size=n_rows)),
            "small": classes + rng.normal(0, 0.3, n_rows),
            "large": 1e9 + rng.normal(0, 30, n_rows),
            "colour": rng.choice(["red", "green", "blue"], n_rows),
        }
    )
    for name in ("small", "colour"):
        frame[name] = frame[name].mask(rng.random(n_rows) < 0.1)
    return frame.assign(label=np.array(["a", "b"])[classes])


def run(frame, tables=None, stream=None, **learner):
    scenario = {
        "stream": {"file": frame, "class": "label"}
        | ({"time": "t"} if "t" in frame else {})
        | (stream or {}),
        "verification": {"distribution": "constant", "mean": LATENCY},
        "learner": {"name": "parzen"} | learner,
    }
    return elise.run(scenario | (tables or {}), base=":memory:")


def chance_of_b(result):
    query = "SELECT probability FROM probabilities WHERE class = 'b' ORDER BY example_id"
    return result.sql(query).probability.to_numpy()


def plain_chance_of_b(frame, window=np.inf, window_examples=None, bandwidth=None, scale=False):
    time, is_b = frame.t.to_numpy(), (frame.label == "b").to_numpy()
    colours = frame.colour.map({"red": 0, "green": 1, "blue": 2})
    x = np.column_stack([frame.small, frame.large, colours]).astype(float)
    latest = slice(-window_examples if window_examples else None, None)
    for row, now in enumerate(time):
        seen = x[(now - window <= time) & (time < now)][latest]
        known = ((now - window <= time) & (time + LATENCY < now)).nonzero()[0][latest]
        if not len(known):
            if (time + LATENCY < now).any():  # before the first label there is no prediction
                yield 0.5
            continue
        shares = np.unique(seen[~np.isnan(seen[:, 2]), 2], return_counts=True)[1]
        gini = 1 - (shares**2).sum() / shares.sum() ** 2
        variances = np.array([*np.nanvar(seen[:, :2] - [0, 1e9], axis=0), gini / 2])
        squares = (x[known] - x[row]) ** 2
        squares[:, 2] = np.sign(squares[:, 2])
        squares = np.where(np.isnan(squares), 2 * variances, squares)
        scales = 1 / np.where(variances > 0, variances, np.inf) if scale else np.ones(3)
        rate = (time < now).sum() / (now - time[0])
        n = max(len(known), 2) if window == np.inf else (window - LATENCY) * rate
        s2 = 2 * n * (scales @ variances) / ((n - 1) * np.log((n - 1) / 2e-12))
        nearness = np.exp(-squares @ scales / (2 * (bandwidth**2 if bandwidth else s2)))
        yield nearness @ is_b[known] / nearness.sum() if nearness.sum() else 0.5


@pytest.mark.parametrize(
    "settings",
    [
        {"window": 80},
        {"window": 80, "scale": True},
        {"window": 80, "bandwidth": 20.0},
        {"window_examples": 25, "scale": True},
    ],
)
def test_probabilities_equal_the_plain_formula(settings):
    frame = mixed()

    expected = list(plain_chance_of_b(frame, **settings))

    np.testing.assert_allclose(chance_of_b(run(frame, **settings)), expected, rtol=0, atol=1e-10)


def test_three_labels_worked_by_hand():
    frame = pd.DataFrame({"x": [0.0, 1, 3, 1], "label": ["a", "b", "b", "a"]})

    result = run(frame, stream={"initial": 3}, bandwidth=1.0)

    a, b = np.exp(-1 / 2), 1 + np.exp(-4 / 2)
    assert chance_of_b(result) == pytest.approx([b / (a + b)])


def test_duplicate_rows_vote_and_a_tie_goes_to_the_first_class():
    frame = pd.DataFrame({"x": 5.0, "label": ["b", "a", "b", "b", "a"]})

    result = run(frame, {"verification": {"mean": 0}})

    assert chance_of_b(result) == pytest.approx([1, 1 / 2, 2 / 3, 3 / 4])
    assert result.examples.predicted_class[1:].tolist() == ["b", "a", "b", "b"]


def test_scaling_finds_a_small_attribute_beside_a_large_one():
    accuracies = [run(mixed(), scale=scale).runs.accuracy[0] for scale in (False, True)]

    assert accuracies[0] < 0.6 < 0.8 < accuracies[1]


def test_without_a_window_the_latest_500_labels_are_kept():
    frame = mixed(900)

    assert chance_of_b(run(frame)).tolist() == chance_of_b(run(frame, window_examples=500)).tolist()


def test_correction_replaces_a_provisional_label():
    frame = pd.DataFrame({"t": [0, 5, 11], "x": 0.0, "label": ["b", "a", "a"]})

    result = run(frame, {"provisional": {"after": 2, "assume": "a"}})

    assert chance_of_b(result) == pytest.approx([0, 1 / 2])


def test_classifier_stays_as_it_is_between_periodic_episodes():
    frame = pd.DataFrame({"x": 0.0, "label": ["a"] + ["b"] * 99})

    result = run(frame, {"episodes": {"every": 50}}, window=20)

    assert result.examples.predicted_class.fillna("cold").tolist() == ["cold"] * 50 + ["b"] * 50


def test_held_out_test_uses_the_window_and_changes_no_prediction():
    scenario = {
        "stream": {"synthetic": "line", "examples": 1500, "initial": 50},
        "learner": "parzen",
    }

    tested, untested = (
        elise.run(scenario, base=":memory:", set={"episodes.test": size}) for size in (300, 0)
    )

    assert tested.examples.predicted_class.equals(untested.examples.predicted_class)
    assert tested.episodes.test_accuracy.dropna().iloc[0] > 0.7


def test_outlier_leaves_no_trace_in_the_variance_once_it_is_out_of_the_window():
    values = np.random.default_rng(0).normal(size=(400, 1))
    values[100] = 1e14
    spread, variance = Spread(Schema((Attribute("x"),), ("a",))), np.zeros(1)
    spread.reserve(len(values))

    for now, row in enumerate(values):
        spread.add(row, now)
        spread.slide(now - 50, 1000)
        for length in (50, now % 47):
            spread.measure(now - length, variance)
            expected = values[max(now - length, 0) : now + 1].var()
            assert abs(variance[0] - expected) <= 1e-13 * expected


@pytest.mark.parametrize("bandwidth", [0, -1, "wide", True, float("nan")])
def test_impossible_bandwidth_is_refused(bandwidth):
    with pytest.raises(EliseError, match="Give a positive number"):
        Parzen(bandwidth=bandwidth)
