from dataclasses import replace

import numpy as np
import pytest

from elise.pending.clumps import dispersion
from elise.pending.model import fit_pending
from tests.pending.worlds import world

RNG = np.random.default_rng(0)
TIMES, RANKS = np.sort(RNG.uniform(0, 700, 20_000)), RNG.random(20_000)


def test_independent_reports_count_in_full_even_if_they_get_slower():
    assert dispersion(TIMES, RANKS, 7) < 1.2
    assert dispersion(TIMES, RANKS + TIMES / 2_000, 7) < 1.2


def test_four_cohorts_that_each_fill_a_quartile():
    # Two neighbours differ by 20 in two quartiles, each with a variance of 10: χ² = 2 · 400 / 10.
    times, ranks = np.arange(4.0).repeat(20), np.arange(80.0)

    assert dispersion(times, ranks, 1) == pytest.approx(1 + 2 * (80 / 3 - np.sqrt(3 / 9) - 1))


def test_a_few_reports_are_taken_to_be_independent():
    assert dispersion(TIMES[:10].repeat(4), RANKS[:10].repeat(4), 0.01) == 1


def test_copies_of_rows_do_not_make_the_model_surer():
    log = world("churn", daily=60)[0]
    copied = log.take(np.arange(len(log.times)).repeat(10))

    def spread_of_the_rate(log):
        model = fit_pending(replace(log, attributes=None), 150, 7)
        return model.draw(np.flatnonzero((log.times > 143) & (log.times <= 150))).mean(axis=1).std()

    # Taken as independent, ten times the rows would leave 0.32 of the spread.
    assert spread_of_the_rate(copied) > 0.55 * spread_of_the_rate(log)
