from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import elise
from elise.pending.estimates import estimate_windows
from elise.pending.log import known_at
from elise.pending.stalls import find_stall
from tests.pending.test_estimates import truth_of
from tests.pending.worlds import every_other, in_office_hours, stalled, world


def stall_of(log, as_of):
    return find_stall(known_at(log, as_of), 7, {})


@pytest.mark.parametrize(
    ("name", "part"), [("churn", "half"), ("churn", "flagged"), ("claims", "half the positives")]
)
def test_a_partial_stall_is_named_and_raises_no_alarm(name, part):
    log, decisions = world(name, seed=1, daily=300)
    held = {
        "half": every_other(log),
        "flagged": decisions.predicted == 1,
        "half the positives": every_other(log) & (log.classes == 1),
    }[part]

    result = estimate_windows(stalled(log, held), decisions, 110, 7, check=False)

    stall = result.pace.stall
    assert stall.sure and stall.since == pytest.approx(100, abs=1)
    assert stall.of_class == (1 if name == "claims" else None)
    due = (log.label_times > 100) & (log.label_times <= 110) & (log.classes == 1)
    assert stall.share == pytest.approx(1 - held[due].mean(), abs=0.06)
    truth = truth_of(log, decisions, result.windows[-1])
    for each in result.windows[-6:]:
        assert not result.worsening(each.metric).worse
        assert abs(each.estimate - truth[each.metric]) < min(each.high - each.low, 0.05)


@pytest.mark.parametrize("change", ["still", "abrupt", "slower"])
@pytest.mark.parametrize("name", ["churn", "claims"])
def test_a_change_that_goes_by_cohort_is_no_stall(name, change):
    log, _ = world(name, change)

    assert [stall_of(log, as_of) for as_of in (114, 135)] == [None, None]


def test_half_as_many_positives_are_no_stall():
    log, _ = world("churn", daily=300)

    assert stall_of(stalled(log, every_other(log) & (log.times > 100)), 110) is None


def test_quiet_weekends_and_a_backlog_that_has_come_are_no_stall():
    log, _ = world("churn", daily=300)
    came, half = np.minimum(log.label_times, 1e6), every_other(log)
    on_monday = np.where(half & (came % 7 >= 5), np.ceil(came / 7) * 7, log.label_times)
    caught_up = np.where(half & (came > 100) & (came < 105), 105, log.label_times)

    assert stall_of(replace(log, label_times=on_monday), 111.9) is None
    assert stall_of(replace(log, label_times=caught_up), 104).sure
    assert stall_of(replace(log, label_times=caught_up), 107) is None


def test_a_weekly_file_is_no_stall_on_any_day_but_half_of_one_is():
    log, _ = world("churn", daily=300)
    weekly = replace(log, label_times=np.ceil(log.label_times / 7) * 7)

    assert [stall_of(weekly, 112.4 + day) for day in range(7)] == [None] * 7
    assert stall_of(stalled(weekly, every_other(log), since=90), 140.5)


def in_files(log, days):
    days = np.append(days, np.inf)
    return replace(log, label_times=days[days.searchsorted(log.label_times)], horizon=45)


# Each feed, and when it next brings labels after day 102.9, a Friday night.
UNEVEN_FEEDS = {
    "office hours": (in_office_hours, 105.4),
    "an office's queue": (lambda log: in_office_hours(log, queued=True), 105.4),
    "weekly files": (lambda log: in_files(log, 7.0 * np.arange(30)), 105),
    "files on any day": (lambda log: in_files(log, 7 * np.arange(30) + np.arange(30) % 4), 108),
    "fortnightly files": (lambda log: in_files(log, 7.0 + 14 * np.arange(15)), 105),
}


@pytest.mark.parametrize("name", ["churn", "claims"])
@pytest.mark.parametrize("feed", UNEVEN_FEEDS)
def test_an_uneven_feed_is_no_stall_on_any_day_but_half_of_it_is(name, feed):
    make_uneven, first_short = UNEVEN_FEEDS[feed]
    log = make_uneven(world(name, daily=300, days=125)[0])

    stall = stall_of(stalled(log, every_other(log), since=102.9), 116.5)

    assert [stall_of(log, 112.4 + day) for day in range(7)] == [None] * 7
    assert stall.sure and stall.share == pytest.approx(0.5, abs=0.08)
    assert first_short - 3.5 < stall.since < first_short


def test_a_segment_that_is_missing_from_the_files_is_named():
    log = UNEVEN_FEEDS["files on any day"][0](world("churn", daily=300, days=116)[0])
    missing = every_other(log)
    segments = {0: np.flatnonzero(~missing), 1: np.flatnonzero(missing)}

    stall = find_stall(known_at(stalled(log, missing, since=102.9), 116.5), 7, segments)

    assert stall.sure and (stall.segments, stall.share) == ((1,), 0)


def test_a_season_is_no_stall_once_its_rows_have_all_got_a_label():
    log, _ = world("claims", daily=300)
    hit = every_other(log) & (log.classes == 1)
    season = replace(log, classes=np.where(hit & (log.label_times > 60), 0, log.classes))

    assert stall_of(stalled(log, hit, since=60), 110).sure
    assert stall_of(season, 110) is None
    later = stall_of(stalled(season, season.classes == 1, since=103), 110)
    assert later.sure and not later.lasting


def monitored(log, **options):
    frame = pd.DataFrame({"t": log.times, "p": log.probabilities[:, 1]})
    frame["back"] = np.where(log.label_times <= 107, log.label_times, np.nan)
    frame["shop"] = np.where(log.attributes[:, 5] > 1.3, "small", "large")
    columns = {"score": "p", "time": "t", "positive_time": "back", "metric": "precision"}
    return elise.monitor(frame[frame.t <= 107], **columns, horizon=30, as_of=107, by=7, **options)


@pytest.mark.parametrize(("stopped_on", "n_unmet"), [(95, 1), (104, 0), (np.inf, 0)])
def test_a_gate_fails_once_nothing_is_heard_of_the_latest_window(stopped_on, n_unmet):
    log, _ = world("churn", daily=100)
    log = replace(log, label_times=np.where(log.label_times > stopped_on, np.inf, log.label_times))

    result = monitored(log, require="roc_auc>=0.6")

    assert ["cannot be vouched for" in each for each in result.unmet] == [True] * n_unmet


def test_the_stall_of_a_small_segment_is_found_and_the_others_are_still_followed():
    log, _ = world("churn", daily=200)

    result = monitored(stalled(log, log.attributes[:, 5] > 1.3), segment="shop")

    assert result.stalled_since == pytest.approx(100, abs=1) and result.worse_since is None
    assert result.verdict.startswith("Part of the labels has stopped")
    assert "have come where shop is 'small'. " in result.verdict
    assert "No single value of shop is clearly worse" in result.verdict


def test_a_fall_in_the_segments_that_a_stall_has_spared_shows_among_all_rows():
    log, decisions = world("churn", "abrupt", daily=300)
    segments = (log.attributes[:, 5] > 1).astype(int)

    result = estimate_windows(
        stalled(log, segments == 1, since=98), decisions, 114, 7, segments=segments, check=False
    )

    assert result.pace.stall.segments == (1,)
    assert result.worsening("roc_auc").worse and not result.worsening("roc_auc", 1).worse


def test_a_stall_that_lasts_no_longer_blinds_the_estimate_and_qualifies_the_alarm():
    log, _ = world("churn", daily=100)

    result = monitored(stalled(log, every_other(log), since=60))

    assert result.verdict.startswith("Labels have long been short")
    assert "What follows holds only if the feed is sound. The model has got" in result.verdict


def test_where_no_old_row_still_reports_the_interval_and_the_sentence_allow_for_either_cause():
    log, _ = world("churn", daily=300)
    at_once = replace(log, label_times=log.times + (log.label_times - log.times) / 1_000)

    result = monitored(stalled(at_once, every_other(log)))

    assert "cannot tell that from a change in the outcomes" in result.verdict
    assert result.worse_since is None
    latest = result.windows.query("metric == 'precision'").iloc[-1]
    flagged = (log.times > 100) & (log.times <= 107) & (log.probabilities[:, 1] >= 0.5)
    assert latest.low <= latest.observed + 0.01 and log.classes[flagged].mean() < latest.high + 0.03
