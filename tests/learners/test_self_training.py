import numpy as np
import pandas as pd
import pytest

import elise
from elise.core.errors import EliseError
from elise.scenario.loading import load_scenario


def predictions(columns, classes, initial, **options):
    scenario = {
        "stream": {"file": pd.DataFrame({**columns, "class": list(classes)}), "initial": initial},
        "filters": [{"kind": "trackability", "keep": 0.0}],
        "learner": {"name": "self-training", **options},
    }
    return "".join(elise.run(scenario, base=":memory:").examples["predicted_class"].dropna())


def test_an_unlabelled_example_moves_the_mean_of_its_predicted_class():
    columns = {"x": [0.0, 10.0, 4.0, 5.5, 6.5]}

    # The mean of a goes from 0 to 2 to 3.75, and so the boundary from 5 to 6 to 6.875.
    assert predictions(columns, "abbbb", initial=2, rate=0.5) == "aaa"
    assert predictions(columns, "abbbb", initial=2, rate=0) == "abb"


def test_units_of_measurement_do_not_matter_and_missing_values_are_left_out():
    columns = {
        "grams": [1000.5, 3000.5, 1200.5, 3200.5, 3000.5, np.nan, 900.5],
        "metres": [0.1, 0.1, 0.9, 0.9, 0.2, 0.8, np.nan],
    }

    assert predictions(columns, "aabbaaa", initial=4, rate=0) == "aba"


def test_nominal_values_have_no_order():
    columns = {"colour": ["blue", "red", "green", "green", "red", "green", "blue"]}

    assert predictions(columns, "aabbaaa", initial=4) == "aba"


def test_a_class_without_a_label_is_never_predicted():
    assert predictions({"x": [5.5, 6.5, 0.0, 0.5]}, "bbaa", initial=2) == "bb"


def test_it_follows_moving_classes_without_labels_where_standing_still_fails():
    scenario = load_scenario("extreme-latency", {"sweep": None, "repeats": 1})

    following = elise.run(scenario, base=":memory:").runs.iloc[0]
    still = elise.run(scenario, base=":memory:", set={"learner.rate": 0}).runs.iloc[0]

    assert (following["arrived"], following["untrackable"]) == (0, 10_000)
    assert following["test_accuracy"] > 0.96  # the Bayes rate is 0.977
    assert still["test_accuracy"] < 0.1


def test_a_rate_above_one_is_refused():
    with pytest.raises(EliseError, match="from 0 to 1"):
        predictions({"x": [0.5, 1.5, 2.5]}, "aba", initial=2, rate=2)
