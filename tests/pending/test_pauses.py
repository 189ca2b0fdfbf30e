from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import elise
from elise.pending.log import known_at
from elise.pending.model import fit_pending
from elise.pending.pace import find_stop
from elise.pending.pauses import find_pauses
from tests.pending.worlds import every_other, in_office_hours, stalled, world

MONDAY, FRIDAY_EVENING = 98, 95 + 17 / 24


def quick(name):
    """Return a log whose delays are a quarter as long, so that a day's pause matters."""
    log, _ = world(name, daily=300, days=110)
    return replace(log, label_times=log.times + (log.label_times - log.times) / 4, horizon=10)


def pauses_of(log, as_of):
    return find_pauses(known_at(log, as_of), 30, np.random.default_rng(0))


def assert_the_share_is_estimated(log, as_of):
    model = fit_pending(log, as_of, 7)
    rows = np.flatnonzero((log.times > as_of - 7) & (log.times <= as_of))
    shares = model.draw(rows).mean(axis=1)
    assert abs(shares.mean() - log.classes[rows].mean()) < 3 * shares.std()
    assert shares.std() < 0.03  # or a useless interval would pass
    return model


def test_a_holiday_is_lost_time_and_a_weekend_is_not():
    lost, backlog_since, gap, _ = pauses_of(in_office_hours(quick("churn"), holidays=[MONDAY]), 102)

    ((start, end),) = lost
    assert start == pytest.approx(FRIDAY_EVENING, abs=0.01)
    assert MONDAY + 17 / 24 < end < MONDAY + 1 + 9.5 / 24  # the clock stands all night anyway
    assert backlog_since is None and gap is None


def test_a_backlog_loses_no_time_and_is_set_aside_only_while_it_comes():
    log = in_office_hours(quick("claims"), holidays=[MONDAY], queued=True)

    during, after = (pauses_of(log, MONDAY + 1 + hour / 24) for hour in (10, 13))

    assert during.backlog_since == pytest.approx(FRIDAY_EVENING, abs=0.01)
    assert after.backlog_since is None and not len(after.lost)


def test_a_file_that_holds_far_fewer_reports_is_believed():
    log = quick("churn")
    log = stalled(log, (log.times > 90) & every_other(log), since=0)
    weekly = replace(log, label_times=np.ceil(log.label_times / 7) * 7, horizon=17)

    lost, backlog_since, *_ = pauses_of(weekly, MONDAY + 0.05)

    assert backlog_since is None and not len(lost)


@pytest.mark.parametrize("name", ["churn", "claims"])
@pytest.mark.parametrize(
    ("holidays", "queued", "as_of"),
    [
        ([MONDAY], False, MONDAY + 1.44),
        (range(MONDAY, MONDAY + 4), False, MONDAY + 4.7),
        ([MONDAY], True, MONDAY + 1.4),
        ([], True, MONDAY + 0.4),
        ([], True, MONDAY + 0.47),
    ],
)
def test_the_morning_after_a_pause_is_not_taken_for_a_change(name, holidays, queued, as_of):
    model = assert_the_share_is_estimated(in_office_hours(quick(name), holidays, queued), as_of)

    assert model.pace.stopped_since is None and not (queued and model.pace.slower_since)


def test_a_feed_that_breaks_off_within_a_backlog_is_not_taken_for_a_change():
    log = in_office_hours(quick("claims"), queued=True)

    broken = stalled(log, np.ones(len(log.times), bool), since=MONDAY + 0.4)

    assert_the_share_is_estimated(broken, MONDAY + 2)


def test_the_hours_after_a_weekly_file_are_no_week_of_silence():
    log = quick("churn")
    on_mondays = np.ceil((log.label_times - 0.385) / 7) * 7 + 0.385

    assert_the_share_is_estimated(replace(log, label_times=on_mondays, horizon=17), MONDAY + 0.44)


def test_the_second_weekend_of_a_log_is_no_stop():
    log = in_office_hours(quick("claims"))
    short = log.take(log.times.searchsorted(MONDAY - 12) + np.arange(3_500))

    assert find_stop(known_at(short, MONDAY - 0.1)).stopped_since is None


def losing(log, since, until):
    return stalled(log, log.label_times < until, since)


@pytest.mark.parametrize("name", ["churn", "claims"])
@pytest.mark.parametrize("feed", ["even", "office hours", "weekly files"])
def test_labels_that_were_lost_in_an_outage_are_not_taken_for_a_change(name, feed):
    log = replace(quick(name), horizon=17)
    if feed == "office hours":
        log = in_office_hours(log)
    elif feed == "weekly files":
        log = replace(log, label_times=np.ceil(log.label_times / 7) * 7)
    log = losing(log, MONDAY - 0.1, MONDAY + 3)

    model = fit_pending(log, MONDAY + 7.1, 7)

    rows = np.flatnonzero((log.times > MONDAY) & (log.times <= MONDAY + 7))
    low, middle, high = np.quantile(model.draw(rows).mean(axis=1), [0.05, 0.5, 0.95])
    assert abs(middle - log.classes[rows].mean()) < high - low < 0.1  # 3.3 standard errors
    arrivals = log.label_times[np.isfinite(log.label_times)]
    assert model.pace.gap == (arrivals[arrivals < MONDAY].max(), arrivals[arrivals > MONDAY].min())


def test_an_outage_whose_labels_have_come_since_is_no_gap():
    log = quick("claims")
    out = (log.label_times > MONDAY) & (log.label_times < MONDAY + 3)
    resent = replace(log, label_times=np.where(out, MONDAY + 6, log.label_times))

    assert pauses_of(resent, MONDAY + 5.9).gap == pytest.approx((MONDAY, MONDAY + 3), abs=0.05)
    assert pauses_of(resent, MONDAY + 6.1).gap is None


def test_a_night_is_no_gap_though_a_backlog_has_just_raised_the_rate():
    log = in_office_hours(world("churn", daily=400, days=110)[0], queued=True)
    out = (log.label_times > MONDAY - 14) & (log.label_times < MONDAY - 7)
    resent = MONDAY - 7 + np.random.default_rng(0).uniform(0, 3, len(out))
    log = replace(log, label_times=np.where(out, resent, log.label_times))

    assert [pauses_of(log, MONDAY + day + 0.8).gap for day in range(3)] == [None] * 3


def test_a_short_pause_is_not_blamed_for_far_more_labels_than_were_due_in_it():
    log, _ = world("churn", daily=600, days=110)
    fewer = stalled(log, every_other(log), since=MONDAY)

    assert pauses_of(losing(fewer, MONDAY, MONDAY + 0.3), MONDAY + 10).gap is None


@pytest.mark.parametrize("change", ["still", "abrupt"])
def test_a_gap_is_named_and_a_fall_after_it_still_shows(change):
    log = losing(world("claims", change, daily=200, days=112)[0], 92, 99)

    result = elise.monitor(**as_a_user_has_it(log, 112), horizon="30d", by="7d")

    assert result.verdict.startswith("Labels are missing: their feed paused between 2025-04-07")
    assert result.stalled_since.round("D") == pd.Timestamp("2025-04-08", tz=result.stalled_since.tz)
    assert (result.worse_since is None) == (change == "still")


def test_a_long_holiday_is_named():
    log = in_office_hours(world("claims", daily=100, days=110)[0], range(MONDAY, MONDAY + 5))

    verdict = elise.monitor(**as_a_user_has_it(log, 109.9), horizon="33d", by="7d").verdict

    assert " from 2025-04-11 16:" in verdict and "take that for a holiday" in verdict
    assert "no sign of having slowed" not in verdict and "Labels are missing" not in verdict


@pytest.mark.parametrize(
    ("trouble", "n_days"), [("half a backlog", 42), ("a partial stall", 56), ("an outage", 56)]
)
def test_the_estimated_reading_is_not_misled_by_the_feed(trouble, n_days):
    log, as_of = in_office_hours(quick("claims"), queued=True), MONDAY + 0.42
    if trouble == "a partial stall":
        log = stalled(log, every_other(log), since=MONDAY - 7)
    elif trouble == "an outage":
        log = losing(log, MONDAY - 8, MONDAY - 4)
    log = log.take(slice(*log.times.searchsorted([MONDAY - n_days, as_of])))

    result = elise.evaluate(**as_a_user_has_it(log, as_of), horizon="13d")

    found = result.metrics.query("reading == 'estimated' and metric == 'accuracy'").iloc[0]
    truth = np.mean((log.probabilities[:, 1] > 0.5) == log.classes)
    assert found.value == pytest.approx(truth, abs=0.003)


def as_a_user_has_it(log, as_of):
    monday, back = pd.Timestamp("2025-01-06"), log.label_times <= as_of
    frame = pd.DataFrame({"t": monday + pd.to_timedelta(log.times, "D")})
    frame["back"] = monday + pd.to_timedelta(np.where(back, log.label_times, np.nan), "D")
    frame["y"], frame["p"] = np.where(back, log.classes, np.nan), log.probabilities[:, 1]
    return {"data": frame, "time": "t", "class_": "y", "label_time": "back", "score": "p"}
