import numpy as np
import pytest

from elise.learners.cut.score import Cases, find_change, tabulate


def cases_of(times, latencies, leaves, outcomes, now, weights=None):
    """Return the examples that are back by `now`. A leaf predicts the class of its number."""
    back = times + latencies < now
    weights = np.ones(len(times)) if weights is None else weights
    ages, latencies, leaves = now - times[back], latencies[back], leaves[back]
    ids = back.nonzero()[0] + 1
    corrected = np.zeros(len(ids), bool)
    return Cases(
        ids, 0, ages, latencies, corrected, weights[back], leaves, leaves, outcomes[back], 3
    )


def test_expected_counts_are_the_class_shares_among_each_examples_peers():
    rng = np.random.default_rng(0)
    times, latencies = np.sort(rng.integers(60, size=300)) * 1.0, rng.integers(30, size=300) * 1.0
    cases = cases_of(
        times, latencies, *rng.integers(3, size=(2, 300)), 60, rng.uniform(0.1, 1, 300)
    )
    starts = np.array([0, 50, 51, 120])
    observed, expected = np.zeros((2, 4, 3, 3))
    for row, (age, leaf) in enumerate(zip(cases.ages, cases.leaves, strict=True)):
        peers = (cases.leaves == leaf) & (cases.ages >= age) & (cases.latencies < age)
        shares = np.bincount(cases.outcomes[peers], cases.weights[peers], 3)
        block = np.count_nonzero(starts <= row) - 1
        expected[block, leaf] += cases.weights[row] * shares / shares.sum()
        observed[block, leaf, cases.outcomes[row]] += cases.weights[row]

    tables = tabulate(cases, starts, cases.latencies.argsort())

    np.testing.assert_allclose(np.sum(tables, axis=2), [observed, expected], atol=1e-9)


@pytest.mark.parametrize(("drift_at", "found"), [(np.inf, 0), (1500, 1500)])
def test_newest_labels_all_of_one_class_are_no_change_and_hide_none(drift_at, found):
    rng = np.random.default_rng(1)
    times, leaves = np.arange(4000.0), rng.integers(3, size=4000)
    best = (leaves + (times >= drift_at)) % 3
    classes = np.where(rng.random(4000) < 0.7, best, rng.integers(3, size=4000))

    cases = cases_of(times, np.where(classes == 0, 10.0, 2000.0), leaves, classes, now=4000)

    assert set(cases.outcomes[-500:]) == {0}
    assert find_change(cases, evidence=30) == pytest.approx(found, rel=0.01)


def test_no_change_is_placed_among_examples_of_one_time():
    times, classes = np.repeat([0.0, 1.0, 2.0], 200), (np.arange(600) >= 370).astype(np.intp)

    cases = cases_of(times, np.zeros(600), np.zeros(600, np.intp), classes, now=3)

    assert find_change(cases, evidence=30) in (200, 400)
