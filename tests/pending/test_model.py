from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, softmax

from elise.pending.drift import N_BLOCKS, N_PARAMETERS
from elise.pending.labels import terms
from elise.pending.likelihood import Likelihood
from elise.pending.log import Log, known_at
from elise.pending.model import TooLittleHistory, fit_pending
from elise.pending.pace import Pace
from tests.pending.worlds import world

DELAYS = stats.truncexpon(b=6, scale=5)  # up to 30 days


def simple(silent=0, n_rows=20_000):
    """Calibrated scores. Positives take DELAYS, and negatives a fifth of that or for ever."""
    rng = np.random.default_rng(1)
    times, p = np.sort(rng.uniform(0, 100, n_rows)), expit(rng.normal(-1, 1, n_rows))
    classes = (rng.random(n_rows) < p).astype(int)
    factors = np.where(classes == 1, 1, 0.2 if silent is None else np.inf)
    label_times = times + factors * DELAYS.rvs(n_rows, random_state=rng)
    return Log(times, label_times, classes, np.column_stack([1 - p, p]), 30, silent, week=7)


def test_the_log_says_what_was_known_and_late_reports_of_a_one_sided_log_do_not_count():
    times, label_times = np.array([0.0, 1, 2, 8, 9, 11]), np.array([5, 7, np.inf, 10, 11, 12])
    log = Log(times, label_times, np.ones(6, int), np.full((6, 2), 0.5), horizon=5)

    every, one_sided = known_at(log, 10), known_at(replace(log, silent=0), 10)

    assert every.log.classes.tolist() == [1, 1, -1, 1, -1]
    assert one_sided.log.classes.tolist() == [1, 0, 0, 1, -1]
    assert every.pending.tolist() == one_sided.pending.tolist() == [False] * 4 + [True]
    assert every.n_late == one_sided.n_late == 1


@pytest.mark.parametrize("silent", [0, None])
def test_prior_silence_and_posterior_follow_bayes_rule(silent):
    log = simple(silent)
    model = fit_pending(log, 100, 7)
    rows = np.flatnonzero(model.known.pending)
    p, ages = log.probabilities[rows, 1], 100 - log.times[rows]
    s1, s0 = DELAYS.sf(ages), DELAYS.sf(5 * ages) if silent is None else np.ones(len(rows))

    assert np.abs(model.prior(rows)[:, 1] - p).mean() < 0.015
    assert np.abs(model.silence(rows) - np.column_stack([s0, s1])).mean() < 0.015
    q = p * s1 / (p * s1 + (1 - p) * s0)
    assert np.abs(model.posterior(rows)[:, 1] - q).mean() < 0.015
    assert model.draw(rows).mean() == pytest.approx(q.mean(), abs=0.01)


def test_derivatives_are_those_of_the_written_likelihood():
    rng = np.random.default_rng(0)
    outcomes, covariates = np.tile([1, 0, -1, -1], 3), rng.normal(size=(12, 4))
    r, blocks, overdue = rng.normal(size=(12, 2)), np.zeros(12, int), [0.1, 0.3]
    dispersion = 1.5
    reports = [(blocks[:n], np.array([[-3, 0.4], [1, 1.01], [-1, 0]])[:n]) for n in (3, 2)]

    def written(theta):
        p, scales = expit(terms(covariates) @ theta[:-4]), np.exp(theta[-2:])
        means = theta[-4:-2] * scales
        s1, s0 = (overdue + (1 - np.array(overdue)) * stats.norm.sf(r, means, scales)).T
        rows = np.select([outcomes == 1, outcomes == 0], [p, 1 - p], p * s1 + (1 - p) * s0)
        masses = [
            np.diff(stats.norm.cdf(ends + np.array([-1e-3, 1e-3]), mean, scale))
            for (_, ends), mean, scale in zip(reports, means, scales, strict=True)
        ]
        return (np.log(rows).sum() + np.log(np.vstack(masses)).sum()) / dispersion

    def slope(function, theta):
        steps = 1e-4 * np.eye(N_PARAMETERS)
        return np.array([function(theta + h) - function(theta - h) for h in steps]) / 2e-4

    theta = rng.normal(0, 0.3, N_PARAMETERS)
    likelihood = Likelihood(blocks, outcomes, covariates, r, reports, overdue, dispersion)
    gradient, information = likelihood.derivatives(np.tile(theta, (N_BLOCKS, 1)))

    assert gradient[0] == pytest.approx(slope(written, theta), abs=1e-5)
    assert information[0] == pytest.approx(-slope(lambda t: slope(written, t), theta), abs=1e-4)


def test_delays_in_whole_days_are_not_taken_for_continuous_ones():
    log = simple()
    times = np.floor(log.times)
    delays = np.floor((log.label_times - log.times) / 5)
    model = fit_pending(replace(log, times=times, label_times=times + delays), 99, 7)

    today = np.flatnonzero(times == 99)
    assert model.silence(today)[:, 1].mean() == pytest.approx(DELAYS.sf(5), abs=0.03)


def test_with_one_fixed_delay_silence_says_nothing():
    log = simple(silent=None)
    model = fit_pending(replace(log, label_times=log.times + 20), 100, 7)
    rows = np.flatnonzero(model.known.pending)

    assert np.abs(model.posterior(rows) - log.probabilities[rows]).mean() < 0.025


def test_labels_that_are_lost_are_not_taken_for_the_slower_class():
    log = simple(silent=None)
    lost = np.arange(len(log.times)) % 5 == 0
    model = fit_pending(replace(log, label_times=np.where(lost, np.inf, log.label_times)), 100, 7)
    rows = np.flatnonzero(model.known.pending)

    assert model.posterior(rows)[:, 1].mean() == pytest.approx(log.classes[rows].mean(), abs=0.03)


@pytest.mark.parametrize("silent", [0, None])
def test_three_classes_are_each_estimated_against_the_rest(silent):
    rng = np.random.default_rng(2)
    times = np.sort(rng.uniform(0, 100, 15_000))
    probabilities = softmax(rng.normal(size=(len(times), 3)), axis=1)
    classes = (rng.random((len(times), 1)) > probabilities.cumsum(axis=1)).sum(axis=1)
    factors = np.array([0.1 if silent is None else np.inf, 0.4, 1])[classes]
    label_times = times + factors * DELAYS.rvs(len(times), random_state=rng)
    model = fit_pending(Log(times, label_times, classes, probabilities, 30, silent), 100, 7)
    rows = np.flatnonzero(model.known.pending)

    shares = np.bincount(classes[rows]) / len(rows)
    assert model.posterior(rows).mean(axis=0) == pytest.approx(shares, abs=0.04)
    drawn = model.draw(rows).ravel()
    assert np.bincount(drawn) / len(drawn) == pytest.approx(shares, abs=0.04)


def test_a_stall_is_named_and_is_not_taken_for_fewer_positives():
    log = simple()
    stalled = replace(log, label_times=np.where(log.label_times > 96, np.inf, log.label_times))
    model = fit_pending(stalled, 100, 7)
    rows = np.flatnonzero(log.times > 93)

    assert model.pace.stopped_since == pytest.approx(96, abs=0.1)
    assert model.pace.slower_since is None
    assert model.posterior(rows)[:, 1].mean() == pytest.approx(log.classes[rows].mean(), abs=0.03)


def test_a_pause_between_weekly_batches_is_no_stop():
    log = simple()
    batched = replace(log, label_times=np.ceil(log.label_times / 7) * 7, horizon=37)

    assert fit_pending(batched, 97, 7).pace.stopped_since is None


def test_doubled_delays_are_named_with_their_start():
    pace = fit_pending(world("claims", "slower", daily=200)[0], 121, 7).pace

    assert pace.slower_since == pytest.approx(100, abs=5)
    assert pace.recent_delay / pace.usual_delay == pytest.approx(1.8, abs=0.3)
    assert fit_pending(world("claims", "abrupt", daily=200)[0], 121, 7).pace == Pace()


@pytest.mark.parametrize(("as_of", "reason"), [(29, "no row is as old"), (30.05, "hold only")])
def test_too_little_history_says_why(as_of, reason):
    with pytest.raises(TooLittleHistory, match=reason):
        fit_pending(simple(), as_of, 7)


@pytest.mark.parametrize(("period", "as_of"), [(7, 98), (7, 100), (30, 91)])
@pytest.mark.parametrize("silent", [0, None])
def test_the_wait_for_a_batch_is_not_taken_for_a_delay(period, as_of, silent):
    log = simple(silent)
    label_times = np.ceil(log.label_times / period) * period
    model = fit_pending(replace(log, label_times=label_times, horizon=30 + period), as_of, 7)
    rows = np.flatnonzero((log.times > as_of - 7) & (log.times <= as_of))

    assert model.posterior(rows)[:, 1].mean() == pytest.approx(log.classes[rows].mean(), abs=0.03)
    assert model.pace == Pace()


def test_a_class_whose_labels_alone_have_stopped_is_named_and_still_expected():
    log = simple(silent=None)
    held = (log.label_times > 95) & (log.classes == 1)
    model = fit_pending(replace(log, label_times=np.where(held, np.inf, log.label_times)), 100, 7)
    rows = np.flatnonzero(log.times > 93)

    assert (model.pace.stopped_class, model.pace.stopped_since) == (1, pytest.approx(95, abs=0.1))
    assert model.posterior(rows)[:, 1].mean() == pytest.approx(log.classes[rows].mean(), abs=0.03)


def test_attributes_make_up_for_a_score_that_says_nothing():
    log = simple(silent=None)
    truth = log.probabilities[:, 1]
    blind = replace(log, probabilities=np.full((len(truth), 2), 0.5), attributes=truth[:, None])
    rows = np.flatnonzero(log.times > 93)

    assert np.abs(fit_pending(blind, 100, 7).prior(rows)[:, 1] - truth[rows]).mean() < 0.025


def test_a_long_history_that_is_thinned_gives_the_same_estimate(monkeypatch):
    log = simple(silent=None)
    rows = np.flatnonzero(log.times > 93)
    whole = fit_pending(log, 100, 7).posterior(rows)
    monkeypatch.setattr("elise.pending.model._PLENTY_OF_A_CLASS", 1_000)

    thinned = fit_pending(log, 100, 7).posterior(rows)

    assert 0 < np.abs(thinned - whole).mean() < 0.015


@pytest.mark.parametrize("silent", [0, None])
def test_a_class_that_has_gone_is_not_taken_for_a_stopped_or_slower_feed(silent):
    log = simple(silent, n_rows=3_000)
    gone = log.times > 80
    label_times = np.where(gone, log.times + (1 if silent is None else np.inf), log.label_times)
    label_times[(log.classes == 1) & ~gone & (label_times > 92)] = 91  # a tail that ends early
    log = replace(log, label_times=label_times, classes=np.where(gone, 0, log.classes))

    model = fit_pending(log, 100, 7)

    assert model.pace.stopped_since is None
    assert model.posterior(np.flatnonzero(log.times > 93))[:, 1].mean() < 0.05
