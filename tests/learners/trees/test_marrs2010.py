"""CD3 in the experiments of Marrs et al. (2010), over 10 triples of universes times 10 streams.

`elise reproduce` plays the built-in triple, which was chosen. These were not.
"""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from benchmarks.studies.repeated import curves, over_triples

HARDEST = "two-drifts", "exponential", 2000
BY_CONCEPT = """
    select concept, count(*) as n from examples
    where arrived_at >= ? and arrived_at < ? group by concept
"""


@cache
def results(scenario, distribution, mean):
    latency = {"distribution": distribution, "mean": mean, "round": True}
    record = "examples" if (scenario, distribution, mean) == HARDEST else "summary"
    return over_triples(scenario, {"verification": latency, "record": record}, range(1, 11))


def curve(scenario, distribution="constant", mean=0):
    return curves(results(scenario, distribution, mean)).mean()


def test_without_drift_accuracy_nears_the_bayes_rate_and_little_is_purged():
    purged = pd.concat([result.runs["purged"] for result in results("no-drift", "constant", 0)])

    assert curve("no-drift")[9001] >= 76.3
    assert 1 <= purged.mean() <= 600


def test_a_drift_brings_accuracy_down_to_the_xcr_and_it_recovers_at_once():
    accuracy = curve("one-drift")

    assert accuracy[4501] == pytest.approx(32.1, abs=1)
    assert accuracy[5001] >= 42
    assert accuracy[9001] >= 72.5


def test_constant_latency_gives_a_plateau_and_then_the_same_recovery():
    late = curve("one-drift", "constant", 2000)

    assert late.loc[4501:6501].tolist() == pytest.approx([32.1] * 5, abs=1)
    assert late.loc[6501:11001].tolist() == curve("one-drift").loc[4501:9001].tolist()


def test_exponential_latency_starts_to_recover_sooner_and_then_falls_behind():
    exponential = curve("one-drift", "exponential", 2000)
    lead = exponential - curve("one-drift", "constant", 2000)

    assert lead[6501] >= 2
    assert lead[9001] <= -8
    assert exponential[22001] <= 70


def test_under_two_drifts_and_exponential_latency_accuracy_levels_off_near_54():
    accuracy = curve(*HARDEST)

    assert accuracy[5501] <= 46
    assert accuracy[17001] == pytest.approx(54, abs=3.5)
    assert np.ptp(accuracy.loc[17001:]) <= 1


@pytest.mark.parametrize(("since", "published"), [(6001, [16, 72, 12]), (6501, [12.7, 55.7, 31.6])])
def test_table_8_agrees_with_theory_and_with_the_paper(since, published):
    batch = since, since + 500
    times = np.arange(1, 9001)
    out_before, out_after = (np.exp(-np.maximum(end - times, 0) / 2000) for end in batch)
    expected = (out_before - out_after).reshape(3, 3000).sum(axis=1)

    counts = pd.concat([result.sql(BY_CONCEPT, batch) for result in results(*HARDEST)])

    shares = 100 * counts.groupby("concept")["n"].sum() / counts["n"].sum()
    np.testing.assert_allclose(shares, 100 * expected / expected.sum(), atol=1)
    np.testing.assert_allclose(shares, published, atol=1.61)
