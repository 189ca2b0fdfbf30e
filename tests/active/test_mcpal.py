from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement
from math import factorial, prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from elise.active.mcpal import McPal


def rising(value, n):
    return prod(value + i for i in range(n))


def exact_gain(counts, prior):
    """The paper's sum over all labellings, in rational arithmetic."""
    a = [Fraction(count) + Fraction(prior) for count in counts]
    total = sum(a)

    def accuracy(m):
        expected = 0
        for drawn in map(Counter, combinations_with_replacement(range(len(a)), m)):
            ways = factorial(m) // prod(map(factorial, drawn.values()))
            chance = ways * prod(rising(a[c], n) for c, n in drawn.items()) / rising(total, m)
            expected += chance * max([max(a), *(a[c] + n for c, n in drawn.items())]) / (total + m)
        return expected

    return float(max((accuracy(m) - accuracy(0)) / m for m in (1, 2, 3)))


def gain(counts, prior=0.001):
    return McPal(len(counts), prior).gain(np.array(counts, dtype=float))


def test_first_label_of_two_classes_raises_accuracy_from_a_half_to_two_thirds():
    assert gain([0, 0], prior=1.0) == pytest.approx(2 / 3 - 1 / 2)


def test_lead_of_one_takes_two_labels_to_overturn():
    # The other class gets both with chance 1/3 * 2/4, and then leads by one of five.
    assert gain([1, 0], prior=1.0) == pytest.approx((1 / 6 * 1 / 5) / 2)


@pytest.mark.parametrize("counts", [[3.5, 0], [11, 7, 1], [5]])
def test_no_gain_where_three_labels_cannot_change_the_leader(counts):
    assert gain(counts) == 0


@given(
    st.lists(st.floats(0, 4) | st.integers(0, 3), min_size=1, max_size=6),
    st.sampled_from([0.001, 1.0]),
)
def test_gain_equals_the_sum_over_all_labellings(counts, prior):
    assert gain(counts, prior) == pytest.approx(exact_gain(counts, prior), abs=1e-15)


@pytest.mark.parametrize("counts", [[520, 520], [5000.5, 5000, 4999.25], [35] * 10])
def test_gain_stays_exact_at_large_counts(counts):
    assert gain(counts) == pytest.approx(exact_gain(counts, 0.001), rel=1e-9)


def test_gain_with_fifty_level_classes_is_that_of_one_label_breaking_the_tie():
    total = 50 * 2000.001
    assert gain([2000] * 50) == pytest.approx(2001.001 / (total + 1) - 1 / 50, rel=1e-9)
