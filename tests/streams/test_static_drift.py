import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from elise.core.errors import EliseError
from elise.streams.schema import Attribute
from elise.streams.static_drift import induce_drift, merge_order


def numeric(count):
    return [Attribute(f"x{index}") for index in range(count)]


def merge_row_by_row(old, new, random, width=50):
    old, new, merged, n_old = list(old), list(new), [], len(old)
    while old and new:
        take_old = random.uniform() < 1 / (1 + math.exp((len(merged) - n_old) / width))
        merged.append((old if take_old else new).pop(0))
    return merged + old + new


@given(st.integers(0, 60), st.integers(1, 60), st.integers(0, 99), st.sampled_from([1, 5, 50]))
def test_the_merge_is_the_papers_row_by_row_rule(n_old, n_new, seed, width):
    old, new = range(n_old), range(n_old, n_old + n_new)
    expected = merge_row_by_row(old, new, np.random.RandomState(seed), width)

    assert merge_order(n_old, n_new, np.random.RandomState(seed), width).tolist() == expected


@pytest.mark.parametrize(
    ("name", "seed", "feature"),
    [
        ("phoneme", 3, 2),
        ("mfeat-morphological", 4, 4),
        ("segment", 5, 18),
        ("kin8nm", 6, 7),
        ("space_ga", 7, 3),
    ],
)
def test_the_papers_static_sets_are_split_on_the_papers_features(shared, name, seed, feature):
    codes = pd.read_csv(shared / f"data/streams/{name}.csv.gz").iloc[:, :-1].to_numpy()

    drift = induce_drift(codes, numeric(codes.shape[1]), seed)

    assert drift.dropped == feature
    assert sorted(drift.order) == list(range(len(codes)))
    upper = codes[drift.order, feature] > np.median(codes[:, feature])
    assert (drift.concepts == 1 + upper).all()
    assert drift.drift_row == (~upper).sum()


def test_an_attribute_that_cannot_split_the_rows_is_passed_over():
    codes = np.column_stack([np.ones(100), np.full(100, np.nan), np.arange(100)])

    assert {induce_drift(codes, numeric(3), seed).dropped for seed in range(10)} == {2}


def test_missing_values_go_with_the_first_concept():
    codes = np.column_stack([np.ones(100), [np.nan] * 10 + list(range(90))])

    drift = induce_drift(codes, numeric(2), seed=0)

    assert sorted(drift.order[drift.concepts == 1]) == list(range(55))


def test_data_without_an_attribute_to_split_on_is_refused():
    codes = np.column_stack([np.ones(10), np.arange(10) >= 6])  # exactly 40% lie above

    with pytest.raises(EliseError, match=r"a\.csv: .*more than 40% of the rows above its median"):
        induce_drift(codes, numeric(2), seed=0, where="a.csv")


def test_the_only_attribute_is_never_hidden():
    with pytest.raises(EliseError, match="at least two"):
        induce_drift(np.arange(10.0)[:, None], numeric(1), seed=0)
