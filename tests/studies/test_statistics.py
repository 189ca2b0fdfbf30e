import numpy as np
import pandas as pd
import pytest
import scikit_posthocs as posthocs
from scipy import stats

import elise
from elise.core.errors import EliseError
from elise.studies.statistics.comparison import Comparison
from elise.studies.statistics.paired import paired_difference, signed_rank_p
from elise.studies.statistics.ranks import friedman, nemenyi


def noisy(n_units, means=(0.8, 0.75, 0.74, 0.7), seed=0):
    return np.random.default_rng(seed).normal(means, 0.02, (n_units, len(means)))


def table(scores, data_set="d0", seed=1, **conditions):
    rows = [
        {"method": "abcdefghij"[column], "repeat": repeat, "score": score}
        for (repeat, column), score in np.ndenumerate(np.array(scores, dtype=float))
    ]
    return pd.DataFrame(rows).assign(data_set=data_set, seed=seed, **conditions)


def p_values(comparison):
    pairs = comparison.pairs[["p_wilcoxon", "p_holm", "p_nemenyi"]]
    return [p for p in [comparison.friedman.p, *pairs.to_numpy().ravel()] if not np.isnan(p)]


@pytest.mark.parametrize("n_units", [6, 12, 60])
def test_a_paired_difference_agrees_with_scipy(n_units):
    first, second = noisy(n_units).T[1:3]

    difference = paired_difference(first, second, confidence=0.9)

    interval = stats.ttest_rel(first, second).confidence_interval(0.9)
    assert (difference.low, difference.high) == pytest.approx(interval)
    assert difference.p == pytest.approx(stats.wilcoxon(first, second, method="exact").pvalue)


@pytest.mark.parametrize("seed", range(12))
def test_signed_ranks_with_ties_and_zeros_equal_the_count_of_all_signs(seed):
    rng = np.random.default_rng(seed)
    untied = rng.integers(1, 5, 5 + seed) * rng.choice([-1, 1, 1], 5 + seed)
    ranks = stats.rankdata(np.abs(untied))
    signs = 2 * (np.arange(2 ** len(ranks))[:, None] >> np.arange(len(ranks)) & 1) - 1
    expected = (np.abs(signs @ ranks) >= abs(np.sign(untied) @ ranks)).mean()

    assert signed_rank_p(np.append(untied, np.zeros(2 * seed))) == pytest.approx(expected)


@pytest.mark.parametrize(("wins", "losses"), [(6, 0), (40, 25), (540, 460)])
def test_signed_ranks_of_one_size_are_the_sign_test(wins, losses):
    gaps = np.repeat([0.001, -0.001, 0], [wins, losses, 24])

    assert signed_rank_p(gaps) == pytest.approx(stats.binomtest(wins, wins + losses).pvalue)


@pytest.mark.parametrize("decimals", [2, 9])  # with ties, and without
def test_friedman_and_nemenyi_agree_with_scipy_and_scikit_posthocs(decimals):
    scores = noisy(10).round(decimals)

    assert friedman(scores)[:2] == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)))
    assert nemenyi(scores) == pytest.approx(posthocs.posthoc_nemenyi_friedman(scores).to_numpy())


def test_the_critical_difference_of_four_methods_on_fourteen_data_sets():
    # The studentized range of four groups is 3.633 at 0.05, and 3.633 * sqrt(4 * 5 / 168) = 1.25.
    assert friedman(noisy(14)).critical_difference == pytest.approx(1.25, abs=0.005)


def test_wilcoxon_with_holm_agrees_with_scikit_posthocs():
    scores = table(noisy(14))
    expected = posthocs.posthoc_wilcoxon(scores, "score", "method", p_adjust="holm")

    pairs = Comparison(scores).pairs

    assert len(pairs) == 6
    for pair in pairs.itertuples():
        assert pair.p_holm == pytest.approx(expected.loc[pair.first, pair.second])


def test_mean_ranks_share_ties_and_have_standard_errors():
    ranks = Comparison(table([[0.9, 0.8, 0.7], [0.8, 0.8, 0.7], [0.6, 0.8, 0.7]])).ranks

    assert ranks["method"].tolist() == ["b", "a", "c"]
    assert ranks["mean_rank"].tolist() == pytest.approx([4.5 / 3, 5.5 / 3, 8 / 3])
    assert ranks["rank_error"][0] == pytest.approx(stats.sem([2, 1.5, 1]))


def test_the_lowest_cost_ranks_first():
    comparison = Comparison(table(noisy(8, (5, 3))), metric="cost", lower_is_better=True)

    assert comparison.pairs.loc[0, ["first", "wins", "losses"]].tolist() == ["b", 8, 0]
    assert comparison.verdict.startswith("b ranks first on cost over 8 repeats, and is significan")


def test_repeats_on_a_few_data_sets_are_not_many_data_sets():
    scores = pd.concat(table(noisy(30, seed=n), data_set=f"d{n}") for n in range(3))

    comparison = Comparison(scores)

    assert (comparison.unit, len(comparison.units)) == ("data set", 3)
    assert p_values(comparison) == []
    assert "too few data sets" in comparison.verdict
    assert all(part.friedman.p < 0.001 for part in comparison.per("stream").values())


def test_many_data_sets_are_tested_on_their_means():
    parts = [noisy(3, seed=n) for n in range(8)]
    scores = pd.concat(table(part, data_set=f"d{n}") for n, part in enumerate(parts))

    expected = stats.friedmanchisquare(*np.mean(parts, axis=1).T)

    assert Comparison(scores).friedman.p == pytest.approx(expected.pvalue)


def test_runs_that_share_a_repeat_count_once():
    scores = pd.concat(table(noisy(3, seed=n), latency=n) for n in range(20))

    comparison = Comparison(scores, conditions=["latency"])

    assert len(comparison.units) == 3
    assert p_values(comparison) == []


@pytest.mark.parametrize("n_repeats", [2, 12, 60])
def test_identical_repeats_are_no_evidence(n_repeats):
    comparison = Comparison(table([[0.9, 0.8, 0.7]] * n_repeats))

    assert p_values(comparison) == []
    assert comparison.ranks[["low", "high", "rank_error"]].isna().all(axis=None)
    assert comparison.pairs["low"].isna().all()
    assert "one observation" in comparison.notes[0]


def test_one_random_method_gives_no_evidence_about_two_fixed_ones():
    scores = noisy(12, (0.9, 0.8, 0.7))
    scores[:, :2] = 0.9, 0.8

    comparison = Comparison(table(scores))

    assert comparison.pairs["reason"].fillna("").tolist() == ["identical repeats", "", ""]
    assert np.isnan(comparison.friedman.p)


def test_a_condition_with_fewer_repeats_does_not_make_identical_repeats_differ():
    scores = pd.concat([table([[0.9, 0.8]] * 10, latency=0), table([[0.6, 0.4]], latency=9)])

    comparison = Comparison(scores, conditions=["latency"])

    assert p_values(comparison) == []
    assert "Left out 2 runs" in comparison.notes[0]


def test_seeds_that_changed_nothing_count_once():
    scores = pd.concat(table(noisy(3), seed=seed) for seed in range(4))

    assert len(Comparison(scores).units) == 3


@pytest.mark.parametrize("n_repeats", [12, 60])
def test_ties_are_named(n_repeats):
    scores = noisy(n_repeats, (0.8,)).repeat(3, axis=1)

    assert Comparison(table(scores)).verdict == "a, b, c tie on accuracy in every repeat."
    scores[:2, 0] += 0.1
    assert Comparison(table(scores)).pairs["reason"][0] == "too many ties"
    assert p_values(Comparison(table(scores))) == []


def test_a_missing_run_is_named_and_its_repeat_left_out():
    scores = noisy(8)

    comparison = Comparison(table(scores).drop(index=2 * 4 + 1))

    assert comparison.missing[["method", "repeat"]].to_numpy().tolist() == [["b", 2]]
    assert "b on d0, repeat 2" in comparison.notes[0]
    assert comparison.friedman == pytest.approx(friedman(np.delete(scores, 2, axis=0)))


def test_methods_that_never_met_are_not_compared():
    scores = pd.concat([table([[0.9]]), table([[0.8]], data_set="d1").assign(method="b")])

    assert Comparison(scores).as_dict()["verdict"].startswith("Nothing can be compared")


def test_comparing_against_one_method_needs_fewer_repeats():
    scores = table(noisy(9, np.linspace(0.9, 0, 10)))

    assert "Use 11 repeats or more" in Comparison(scores).notes[0]
    assert Comparison(scores, against="a").pairs["significant"].tolist() == [True] * 9
    with pytest.raises(EliseError, match="no method 'z'"):
        Comparison(scores, against="z")


def test_a_late_starter_on_a_generator_gains_nothing_by_the_rows_that_it_skips():
    scenario = {
        "repeats": 6,
        "stream": {"universes": ["u1"], "examples": 1000},
        "learner": "tree",
        "episodes": {"test": 0},
        "sweep": {"episodes.every": [50, 500]},
    }
    result = elise.run(scenario, base=":memory:", jobs=1)
    alike = elise.run(scenario | {"metrics": {"score_from": 501}}, base=":memory:", jobs=1)

    scores = result.compare().scores["score"]
    assert scores.tolist() == pytest.approx(alike.runs["accuracy"].tolist())
    assert result.compare(metric="kappa").verdict.startswith("No test is possible")
    assert not alike.compare(metric="kappa").verdict.startswith("No test")


@pytest.mark.parametrize(
    ("metric", "ends"), [("roc_auc", (0, 1)), ("kappa", (-1, 1)), ("observed_mcc", (-1, 1))]
)
def test_an_interval_stays_within_the_range_of_its_metric(metric, ends):
    ranks = Comparison(table([[0.99], [0.01], [0.01]]), metric=metric).ranks  # 0.34 ± 1.41

    assert (ranks["low"][0], ranks["high"][0]) == ends
