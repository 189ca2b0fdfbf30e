import numpy as np
import pytest
from scipy import stats

from elise.pending.worsening import find_worsening

USUAL = [0.80, 0.82, 0.79, 0.81, 0.80, 0.78, 0.81, 0.80]


def tried(values, spread=0.0):
    draws = np.tile(np.array(values)[:, None], (1, 3))
    draws[-1] += [-spread, 0, spread]
    return find_worsening(np.arange(len(values)), np.full(len(values), 10_000), draws, False)


def test_on_known_windows_the_chance_is_that_of_students_test():
    found = tried([*USUAL, 0.7])

    assert (found.worse, found.since) == (True, 8)
    assert found.chance == pytest.approx(stats.ttest_ind(USUAL, [0.7]).pvalue / 2)


def test_a_fall_within_the_uncertainty_of_the_pending_labels_is_no_alarm():
    assert not tried([*USUAL, 0.7], spread=0.1).worse


def test_a_dip_that_has_passed_is_no_alarm_and_nor_is_a_rise():
    assert not tried([*USUAL, 0.3, 0.3, 0.8, 0.81, 0.8]).worse
    assert not tried([*USUAL, 0.95]).worse


def test_one_wrong_row_after_flawless_windows_is_no_alarm():
    assert not tried([1.0] * 8 + [0.9999]).worse
    assert tried([1.0] * 8 + [0.99]).worse


def test_too_few_windows_give_no_answer():
    assert tried(USUAL[:4]) is None


def test_a_change_is_dated_by_its_step_and_not_by_the_calm_before_it():
    values = np.array([1.0, 1, 1, 1, 1, 1.1, 1.2, 1.0, 1.1, 2, 2])

    found = find_worsening(np.arange(11.0), np.full(11, 1e4), values[:, None], True)

    assert (found.worse, found.since, found.after) == (True, 9, 2)
