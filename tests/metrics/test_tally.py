import tracemalloc

import numpy as np
import pytest
from scipy.stats import gmean
from sklearn import metrics as sk

from elise.metrics.keys import Keys
from elise.metrics.names import METRICS
from elise.metrics.over_time import over_time, window_edges
from elise.metrics.ranking import Ranking
from elise.metrics.tally import Tally


def predictions(n_classes, kind, n_rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet(np.full(n_classes, 0.4), n_rows)
    if kind == "runs":
        probabilities = probabilities[np.arange(n_rows) // 100]
    if kind == "ties":
        probabilities = np.vstack([np.eye(n_classes), probabilities])[rng.integers(0, 9, n_rows)]
    classes = (rng.random((n_rows, 1)) > (0.8 * probabilities + 0.2 / n_classes).cumsum(1)).sum(1)
    return classes, probabilities.argmax(axis=1), probabilities


def scored(names, *columns, block=10**9, positive=None):
    tally = Tally(names, positive)
    columns = [None if column is None else np.asarray(column) for column in columns]
    for start in range(0, len(columns[0]), block):
        tally.add(*(None if c is None else c[start : start + block] for c in columns))
    return {(s.metric, s.class_name) if s.class_name else s.metric: s for s in tally.scores()}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", ["distinct", "runs", "ties"])
@pytest.mark.parametrize("names", ["ab", "abcd"])
def test_scores_equal_scikit_learns_whatever_the_blocks(names, kind, weighted):
    true, said, chances = predictions(len(names), kind)
    weights = np.random.default_rng(1).uniform(1, 20, len(true)) if weighted else None
    by = {"sample_weight": weights}
    ranked = [1] if len(names) == 2 else range(len(names))
    expected = {
        "accuracy": sk.accuracy_score(true, said, **by),
        "balanced_accuracy": sk.balanced_accuracy_score(true, said, **by),
        "kappa": sk.cohen_kappa_score(true, said, **by),
        "mcc": sk.matthews_corrcoef(true, said, **by),
        "g_mean": gmean(sk.recall_score(true, said, average=None, **by)),
        "log_loss": sk.log_loss(true, chances, **by),
    }
    areas = {"roc_auc": sk.roc_auc_score, "average_precision": sk.average_precision_score}
    for metric, area in areas.items():
        expected[metric] = np.mean([area(true == c, chances[:, c], **by) for c in ranked])
    per_class = sk.precision_recall_fscore_support(true, said, **by)[:3]
    for metric, values in zip(("precision", "recall", "f1"), per_class, strict=True):
        expected |= {(metric, name): value for name, value in zip(names, values, strict=True)}

    whole = scored(names, true, said, chances, weights)
    cut = scored(names, true, said, chances, weights, block=777)

    for scores in (whole, cut):
        assert {key: scores[key].value for key in expected} == pytest.approx(expected, abs=1e-10)
    assert cut["kappa_temporal"].value == pytest.approx(whole["kappa_temporal"].value)
    assert {score.metric for score in whole.values()} <= set(METRICS)


def test_a_named_positive_class_is_ranked_against_the_rest():
    true, said, chances = predictions(3, "distinct")
    scores = scored("abc", true, said, chances, positive=0)
    expected = sk.average_precision_score(true == 0, chances[:, 0])
    assert scores["average_precision"].value == pytest.approx(expected)


def test_kappa_temporal_compares_with_repeating_the_last_known_class():
    # Repeating misses the first row and two changes; the learner misses one row.
    scores = scored("ab", [0, 0, -1, 1, 1, 0], [0, 0, 0, 1, 1, 1], block=2)
    assert scores["kappa_temporal"].value == pytest.approx(1 - 1 / 3)


def test_kappa_m_compares_with_always_naming_the_commonest_class():
    # Naming "a" misses three rows; the learner misses two.
    scores = scored("abc", [0, 1, 0, 0, 2, 1, 0], [0, 1, 1, 0, 2, 0, 0], block=2)
    assert scores["kappa_m"].value == pytest.approx(1 - 2 / 3)


def test_naming_one_class_every_time_is_worth_nothing():
    scores = scored("abc", [0, 0, 1, 2], [0, 0, 0, 0], None, [0.1, 0.2, 0.3, 0.1])
    assert (scores["mcc"].value, scores["g_mean"].value) == (0, 0)
    assert scores["kappa_m"].value == pytest.approx(0)


def test_an_empty_class_is_not_an_error_but_lowers_coverage_and_widens_the_bounds():
    scores = scored("ab", [0, 1, 1, -1, -1], [0, 1, 0, 0, 1])
    assert scores["accuracy"][2:4] == pytest.approx((2 / 3, 3 / 5))
    assert (scores["accuracy_low"].value, scores["accuracy_high"].value) == (2 / 5, 4 / 5)


def test_auc_is_never_computed_from_hard_predictions():
    score = scored("ab", [0, 1], [0, 1])["roc_auc"]
    assert (score.value, score.reason) == (None, "the learner gave no probabilities")


def test_one_class_leaves_metrics_undefined_with_reasons():
    scores = scored("ab", [0, 0], [0, 0], [[0.9, 0.1], [0.8, 0.2]])
    assert {key: score.reason for key, score in scores.items() if score.value is None} == {
        "balanced_accuracy": "only one class occurs",
        "kappa": "only one class occurs or is predicted",
        "kappa_temporal": "only one class occurs",
        "kappa_m": "only one class occurs",
        "g_mean": "only one class occurs",
        "mcc": "only one class occurs",
        ("precision", "b"): "the class is never predicted",
        ("recall", "b"): "the class never occurs",
        ("f1", "b"): "the class neither occurs nor is predicted",
        "roc_auc": "only one class occurs",
        "average_precision": "only one class occurs",
    }


def test_without_rows_everything_is_undefined():
    assert {score[2:] for score in Tally("ab").scores()} == {(None, 0, "no row has a known class")}


def test_missing_probabilities_and_costs_lower_only_their_own_coverage():
    chances = [[np.nan, np.nan], [0.5, 0.5], [0.5, 0.5], [0.5, 0.5]]
    scores = scored("ab", [0, 1, 0, 1], [0] * 4, chances, [1.0, 3, 1, 1], [2, 4, np.nan, np.nan])
    assert scores["accuracy"].coverage == 1
    assert scores["log_loss"][2:4] == pytest.approx((np.log(2), 0.75))
    assert (scores["cost"][2:4], scores["total_cost"].value) == ((3.5, 0.5), 14)


@pytest.mark.parametrize("spread", [1e-4, 1, 12])
def test_past_its_size_a_ranking_stays_close_and_ignores_the_blocks(spread):
    rng = np.random.default_rng(2)
    positive = rng.random(40_000) < 0.2
    chances = 1 / (1 + np.exp(-spread * (rng.normal(size=len(positive)) + positive)))
    areas = []
    for block in (40_000, 1_300):
        ranking = Ranking(size=4_000)
        for start in range(0, len(positive), block):
            ranking.add(chances[start : start + block], positive[start : start + block], None)
        areas.append(ranking.values())
    exact = sk.roc_auc_score(positive, chances), sk.average_precision_score(positive, chances)
    assert areas[0] == pytest.approx(areas[1], abs=1e-12)
    assert areas[0] == pytest.approx(exact, abs=1e-3)


def test_memory_does_not_follow_the_rows():
    rng, tally = np.random.default_rng(3), Tally("ab")
    tracemalloc.start()
    for _ in range(100):
        chances, classes = rng.random(32_000), rng.integers(0, 2, 32_000)
        tally.add(classes, classes, np.column_stack([1 - chances, chances]))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 20e6


def test_the_last_partial_window_is_kept():
    times, said = np.array([0.0, 1, 2, 21, 25]), np.array([1, 1, 0, 1, 0])
    windows = over_time("ab", window_edges(0, 25, every=10), times, np.ones(5, int), said)
    found = [(w.since, w.at, w.n_rows, w.scores[0].value) for w in windows]
    assert found == [(0, 10, 3, 2 / 3), (20, 25, 2, 0.5)]


@pytest.mark.parametrize("spread", [0.001, 1])
def test_keys_keep_the_most_bits_that_fit_whether_they_are_counted_or_sorted(spread):
    rng = np.random.default_rng(4)
    drifting = 2**40 + spread * 2**30 * rng.normal(size=9000) + 2**18 * np.arange(9000)
    keys = drifting.astype(np.uint64)
    n_bits = next(n for n in range(60) if len(np.unique(keys >> np.uint64(n + 1))) <= 300)
    coarse = keys >> np.uint64(n_bits + 1) << np.uint64(n_bits + 1) | keys & np.uint64(1)

    held = Keys(300)
    for batch in np.split(keys, 30):
        held.add(batch, None)

    np.testing.assert_equal(held.in_order(), np.unique(coarse, return_counts=True))
