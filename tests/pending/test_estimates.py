import itertools
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from elise.pending.estimates import estimate_windows
from elise.pending.log import Log
from elise.pending.measures import METRICS, Decisions
from elise.pending.selfcheck import PastEstimate, judge
from elise.pending.simpler import SIMPLER
from tests.pending.worlds import world


def by_scikit_learn(log, decisions, rows, classes=None):
    classes = log.classes[rows] if classes is None else classes
    predicted, scores = decisions.predicted[rows], log.probabilities[rows, 1]
    values = {
        "positive_rate": classes.mean(),
        "accuracy": metrics.accuracy_score(classes, predicted),
        "precision": metrics.precision_score(classes, predicted),
        "recall": metrics.recall_score(classes, predicted),
        "roc_auc": metrics.roc_auc_score(classes, scores),
        "log_loss": metrics.log_loss(classes, scores),
    }
    if decisions.costs is not None:
        values["cost"] = decisions.costs[rows, classes].mean()
    return values


def truth_of(log, decisions, estimate, among=True):
    rows = np.flatnonzero((log.times > estimate.since) & (log.times <= estimate.until) & among)
    return by_scikit_learn(log, decisions, rows)


def with_costs(log, decisions):
    amounts = np.random.default_rng(0).uniform(10, 100, len(log.times))
    flagged = decisions.predicted == 1
    return replace(decisions, costs=np.column_stack([5.0 * flagged, amounts * ~flagged]))


def test_a_mature_window_is_exact_and_a_young_one_beats_what_is_observed():
    log, decisions = world("claims", "abrupt", daily=200)
    log = replace(log, probabilities=log.probabilities.round(2).clip(0.01, 0.99))  # with ties
    decisions = with_costs(log, decisions)

    windows = estimate_windows(log, decisions, 121, 7, n_windows=6, check=False).windows

    oldest, newest = windows[:7], windows[-7:]
    assert (oldest[0].since, oldest[0].until, newest[0].until) == (79, 86, 121)
    truth = truth_of(log, decisions, oldest[0])
    for each in oldest:
        assert (each.method, each.maturity) == ("known", 1)
        values = [each.observed, each.low, each.estimate, each.high]
        assert values == pytest.approx([truth[each.metric]] * 4)
    truth = truth_of(log, decisions, newest[0])
    for each in newest:
        error = abs(each.estimate - truth[each.metric])
        assert error < min(abs(each.observed - truth[each.metric]) / 2, each.high - each.low)


@pytest.mark.parametrize("name", ["churn", "claims"])
def test_nothing_later_than_as_of_changes_anything(name):
    log, decisions = world(name, "both", daily=40)
    rows = np.flatnonzero(log.times <= 110)
    back = log.label_times <= 110
    cut = replace(
        log,
        label_times=np.where(back, log.label_times, np.inf),
        classes=np.where(back, log.classes, 1 - log.classes),
    ).take(rows)
    segments = (log.attributes[:, 3] > 0).astype(int)

    whole = estimate_windows(log, decisions, 110, 14, segments=segments)
    past = estimate_windows(
        cut, Decisions(decisions.predicted[rows]), 110, 14, segments=segments[rows]
    )

    assert whole.record.n_dates >= 2
    assert repr(whole) == repr(past)
    assert whole.worsening("roc_auc") == past.worsening("roc_auc")


def test_without_history_the_bounds_are_the_extremes_over_every_labelling():
    scores = np.array([0.9, 0.2, 0.6, 0.1, 0.8, 0.4, 0.7])
    label_times, classes = np.array([7, 7, 7] + [np.inf] * 4), np.array([1, 0, 0, -1, -1, -1, -1])
    log = Log(np.arange(1.0, 8), label_times, classes, np.column_stack([1 - scores, scores]), 30)
    decisions = with_costs(log, Decisions((scores > 0.5).astype(int)))

    result = estimate_windows(log, decisions, 7, 7)

    every = [
        by_scikit_learn(log, decisions, np.arange(7), np.array([1, 0, 0, *rest]))
        for rest in itertools.product([0, 1], repeat=4)
    ]
    assert "no row is as old as the horizon" in result.reason
    assert [each.metric for each in result.windows] == list(METRICS)
    for each in result.windows:
        values = [labelling[each.metric] for labelling in every]
        assert (each.low, each.high) == pytest.approx((min(values), max(values)))
        assert each.method == "bounds" and np.isnan(each.estimate)
    assert result.worsening("accuracy") is None


def test_a_segment_that_alone_has_changed_is_followed():
    still, decisions = world("churn", daily=300)
    segments = (still.attributes[:, 5] > 0.5).astype(int)
    gone = (segments == 1) & (still.times > 100) & (still.attributes[:, 4] > -0.5)
    log = replace(
        still,
        classes=np.where(gone, 0, still.classes),
        label_times=np.where(gone, np.inf, still.label_times),
    )

    result = estimate_windows(log, decisions, 121, 7, segments=segments, check=False)

    for segment in (0, 1):
        each = [w for w in result.windows if (w.segment, w.metric) == (segment, "precision")][-1]
        truth = truth_of(log, decisions, each, segments == segment)["precision"]
        assert each.estimate == pytest.approx(truth, abs=0.07)
        assert result.worsening("precision", segment).worse == (segment == 1)


@pytest.mark.parametrize(
    ("change", "worse"), [("still", False), ("slower", False), ("abrupt", True)]
)
def test_a_fall_is_found_with_its_start_and_slower_labels_are_not_one(change, worse):
    found = estimate_windows(*world("churn", change), 114, 7, check=False).worsening("roc_auc")

    assert found.worse == worse
    if worse:
        assert found.since == 100
        assert found.before == pytest.approx(0.84, abs=0.01)


def trials(n_dates, error, of_last_mature):
    simpler = dict.fromkeys(SIMPLER, 0.9) | {"last_mature": 0.5 + of_last_mature}
    estimate = 0.5 + error
    return [
        PastEstimate(day, day, "accuracy", 0.5, estimate, estimate - 0.01, estimate + 0.01, simpler)
        for day in range(n_dates)
    ]


def test_the_record_widens_intervals_that_missed_and_never_narrows_them():
    missed, covered = (judge(trials(8, error, 0.1)) for error in (0.03, 0.001))

    check = missed.checks["accuracy"]
    assert (check.coverage, check.method) == (0, "model")
    assert missed.widening == pytest.approx((8 * 3 + 2.5) / 9)
    assert (covered.checks["accuracy"].coverage, covered.widening) == (1, 1)
    assert judge([]).widening == 2.5


def test_a_model_that_misfits_leans_on_the_simpler_estimates_and_one_that_fits_does_not():
    def lean(error, half_width):
        simpler = dict.fromkeys(SIMPLER, 0.54)
        ends = 0.5 + error - half_width, 0.5 + error + half_width
        past = [PastEstimate(n, n, "recall", 0.5, 0.5 + error, *ends, simpler) for n in range(8)]
        return judge(past).checks["recall"].lean

    misfit = 1 - (1.3 / ((8 * 3 + 2.5) / 9)) ** 2
    assert lean(0.03, 0.01) == pytest.approx(misfit * 0.03**2 / (0.03**2 + 0.04**2))
    assert lean(0.03, 0.04) == 0
    assert lean(0.01, 0.001) == 0  # they are far worse


def test_a_simpler_estimate_that_has_done_better_is_used_but_not_on_a_short_record():
    log, decisions = world("churn", daily=100)
    record = judge(trials(8, 0.03, 0.005))

    windows = estimate_windows(log, decisions, 121, 7, check=record).windows

    newest = [each for each in windows if each.metric == "accuracy"][-1]
    mature = by_scikit_learn(log, decisions, np.flatnonzero((log.times > 84) & (log.times <= 91)))
    assert newest.method == "last_mature"
    assert newest.estimate == pytest.approx(mature["accuracy"], abs=0.003)
    assert judge(trials(2, 0.03, 0.005)).checks["accuracy"].method == "model"
