import numpy as np
import pytest

from elise.active.budgets import BIQF, VAR_UNCERTAINTY, BudgetManager, Quantiles
from elise.active.draws import Draws

STRATEGIES = ["random", "var-uncertainty", "split", "pal"]


def manager(kind, budget):
    return BudgetManager(kind, budget, Draws(np.random.default_rng(0)))


def test_quantiles_are_those_of_the_latest_256_values():
    values = np.random.default_rng(0).integers(40, size=900) / 7  # with many ties
    quantiles = Quantiles()
    for n, value in enumerate(values, 1):
        quantiles.add(value)
        assert quantiles.ordered[:n].tolist() == sorted(values[:n][-256:])

    assert quantiles.at(0.68) == pytest.approx(np.quantile(values[-256:], 0.68))


def test_biqf_lowers_its_threshold_by_the_unspent_budget():
    biqf = manager(BIQF, 0.25)
    biqf.decide(0.2, 0.25, True)

    assert biqf.decide(0.6, 5.0, True)
    assert biqf.threshold == pytest.approx(0.5 - 0.400001 * 5 / 50)


def test_var_uncertainty_tightens_after_a_query_and_loosens_otherwise():
    variable = manager(VAR_UNCERTAINTY, 0.5)

    assert [variable.decide(u, 0.0, True) for u in (0.3, 0.005, 0.005)] == [True, False, True]
    assert variable.threshold == pytest.approx(0.99 * 1.01 * 0.99)


def test_classes_are_drawn_as_numpys_multinomial_draws_them():
    ours, theirs = Draws(np.random.default_rng(3)), np.random.default_rng(3)
    for probabilities in np.random.default_rng(0).dirichlet([0.5] * 4, size=500):
        assert ours.class_from(probabilities) == theirs.multinomial(1, probabilities).argmax()


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_strict_budget_is_never_passed_and_still_mostly_spent(play, blobs, strategy):
    examples = play(blobs(1500), strategy=strategy, offered=0.8, strict_budget=True)

    spent, granted = examples.queried.cumsum(), 0.2 * examples.offered.cumsum()
    assert (spent <= granted).all()
    assert spent.iloc[-1] > 0.85 * granted.iloc[-1]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_budget_of_zero_buys_nothing(play, blobs, strategy):
    examples = play(blobs(), strategy=strategy, budget=0.0)

    assert set(examples.fate) == {"unselected"}
    assert examples.predicted_class.isna().all()


@pytest.mark.parametrize("strategy", ["random", "pal"])
def test_biqf_with_a_budget_of_one_buys_everything(play, blobs, strategy):
    assert play(blobs(), strategy=strategy, budget=1.0).queried.all()


def test_budget_too_small_for_biqfs_tolerance_is_still_met(play, blobs):
    assert play(blobs(5000), budget=0.002).queried.sum() == pytest.approx(10, abs=1)


@pytest.mark.parametrize("budget_manager", ["biqf", "var-uncertainty", "split"])
@pytest.mark.parametrize("strategy", ["random", "var-uncertainty", "pal"])
def test_any_utility_spends_the_budget_under_any_manager(play, blobs, strategy, budget_manager):
    examples = play(blobs(2000), strategy=strategy, budget_manager=budget_manager)

    assert examples.queried[1000:].mean() == pytest.approx(0.2, abs=0.025)
