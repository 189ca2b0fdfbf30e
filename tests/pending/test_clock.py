from dataclasses import replace

import numpy as np
import pytest

from elise.pending.clock import WeeklyClock, fit_clock
from elise.pending.model import fit_pending
from elise.pending.pace import Pace
from tests.pending.worlds import in_office_hours, world

MONDAY = 140  # day 0 of a week


def reports(log):
    came = np.isfinite(log.label_times)
    return log.times[came], log.label_times[came]


def fitted(times, arrivals, week=7):
    return fit_clock(times, arrivals, arrivals, week, np.random.default_rng(0))


def by_weekday(clock):
    days = MONDAY + np.arange(7.0)
    return clock.between(days, days + 1)


def test_the_clock_stands_nearly_still_outside_office_hours():
    clock = fitted(*reports(in_office_hours(world("churn")[0])))

    assert by_weekday(clock) == pytest.approx([1.4] * 5 + [0] * 2, abs=0.15)
    assert clock.between(np.array([MONDAY + 0.75]), MONDAY + 1.33) < 0.02


def test_bare_dates_get_a_clock_by_the_day():
    times, arrivals = reports(in_office_hours(world("churn")[0]))

    clock = fitted(times, np.ceil(arrivals))

    assert by_weekday(clock) == pytest.approx([1.4] * 5 + [0] * 2, abs=0.25)
    assert clock.between(np.array([MONDAY + 1.0]), MONDAY + 1.5) == pytest.approx(0.7, abs=0.1)


def test_rows_that_follow_the_week_or_one_backlog_make_no_working_week():
    rng = np.random.default_rng(1)
    times = np.sort(rng.uniform(0, 140, 10_000))
    times = times[times % 7 < 5]
    arrivals = times + rng.exponential(0.5, len(times))
    backlog = np.where((arrivals > 60) & (arrivals < 66), 66.2, arrivals)

    for each in (arrivals, backlog):
        assert by_weekday(fitted(times, each)).tolist() == [1] * 7


def test_labels_that_only_wait_for_the_office_or_for_a_weekly_file_go_by_the_calendar():
    log = world("churn")[0]
    times, queued = reports(in_office_hours(log, queued=True))
    on_mondays = np.ceil(reports(log)[1] / 7) * 7 + 0.385

    for arrivals in (queued, on_mondays):
        assert by_weekday(fitted(times, arrivals)).tolist() == [1] * 7


def test_office_hours_that_have_been_given_up_no_longer_count():
    log = world("churn")[0]
    times, arrivals = reports(in_office_hours(log))
    since_then = reports(log)[1] + 200

    clock = fit_clock(times, arrivals, since_then, 7, np.random.default_rng(0))

    assert by_weekday(clock).tolist() == [1] * 7


def test_times_that_are_not_dates_have_no_week():
    times, arrivals = reports(in_office_hours(world("churn")[0]))

    assert by_weekday(fitted(times, arrivals, week=None)).tolist() == [1] * 7


def test_after_undoes_between():
    rng = np.random.default_rng(2)
    clock = WeeklyClock(rng.uniform(0.02, 3, 168), week=604_800)
    times = 1.7e9 + rng.uniform(0, 1e7, 100)
    later = times + rng.uniform(0, 1e7, 100)

    assert clock.after(times, clock.between(times, later)) == pytest.approx(later, abs=1e-3)


@pytest.mark.parametrize("as_of", [MONDAY - 2.2, MONDAY + 0.3, MONDAY + 1.7])
def test_a_weekend_is_not_taken_for_a_change(as_of):
    log = in_office_hours(world("churn", daily=1_000)[0])
    model = fit_pending(log, as_of, 7)
    rows = np.flatnonzero((log.times > as_of - 3) & (log.times <= as_of))

    assert model.posterior(rows)[:, 1].mean() == pytest.approx(log.classes[rows].mean(), abs=0.02)
    assert model.pace == Pace()


def test_slower_labels_are_told_in_calendar_time():
    """Rows come on weekday mornings, and take about half an hour, or from day 100 an hour."""
    log = world("claims", daily=200)[0]
    days = np.floor(log.times)
    rows = np.flatnonzero(days % 7 < 5)
    times = (days + (9 + 7 * (log.times - days)) / 24)[rows]
    hours = np.random.default_rng(3).lognormal(np.log(np.where(times < 100, 0.5, 1)), 0.6)
    arrivals = times + hours / 24
    arrivals += np.where(arrivals % 1 > 17 / 24, 16 / 24, 0)
    log = replace(log.take(rows), times=times, label_times=arrivals)

    pace = fit_pending(log, 121, 7).pace

    assert (24 * pace.usual_delay, 24 * pace.recent_delay) == pytest.approx((0.5, 1), rel=0.25)
