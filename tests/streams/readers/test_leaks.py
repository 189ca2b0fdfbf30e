import numpy as np
import pandas as pd
import pytest

from elise.streams.schema import Attribute
from elise.streams.tables.class_delays import delays_differ
from elise.streams.tables.coding import Coded
from elise.streams.tables.leaks import find_all
from elise.streams.tables.strength import strongest_columns

DAY = 86_400
TIMES = {"time": "at", "label_time": "known", "class_": "y"}


def log(n=3_000, mean_delay=(20 * DAY, 20 * DAY), seed=1):
    """Return a year of rows, with a mean delay for each class and a tenth still waiting."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, n)
    at = pd.Timestamp("2023-03-01") + pd.to_timedelta(rng.integers(0, 365 * DAY, n), unit="s")
    delay = pd.to_timedelta(rng.exponential(np.take(mean_delay, y)).round(), unit="s")
    frame = pd.DataFrame({"at": at, "known": at + delay, "x": rng.normal(size=n), "y": y})
    frame.loc[rng.random(n) < 0.1, "y"] = np.nan
    return frame


def seconds(times):
    return (times - pd.Timestamp(0)).dt.total_seconds()


def days(frame):
    return (frame["known"] - frame["at"]).dt.total_seconds() / DAY


def jitter(frame):
    return np.random.default_rng(2).random(len(frame))


def leaks(stream):
    return {column.name: column.reason for column in stream.reading.left_out if column.leak}


RESTATEMENTS = {
    "a copy": lambda f: f["known"],
    "another spelling": lambda f: f["known"].dt.strftime("%d/%m/%Y %H:%M"),
    "the date alone": lambda f: f["known"].dt.strftime("%Y%m%d").astype(int),
    "milliseconds": lambda f: seconds(f["known"]) * 1_000,
    "a spreadsheet's days": lambda f: seconds(f["known"]) // DAY + 25_569,
    "a moment later": lambda f: seconds(f["known"]) + 5 * jitter(f),
    "its month as text": lambda f: f["known"].dt.strftime("%B of %Y"),
    "its year": lambda f: f["known"].dt.year,
    "its hour": lambda f: f["known"].dt.hour,
    "the delay": lambda f: f["known"] - f["at"],
    "the delay in whole weeks": lambda f: days(f) // 7,
    "the delay in months": lambda f: (days(f) / 30.4).round(1),
    "the log of the delay": lambda f: np.log1p(days(f)),
    "filled with the label": lambda f: f["x"].where(f["y"].notna()),
    "filled for one class": lambda f: f["x"].where(f["y"] == 1),
    "the weeks as text": lambda f: (days(f) // 7).astype(int).astype(str) + " weeks",
}


def with_odd_rows(column, share):
    """Return a column in which a share of the rows have another row's value."""
    column, rng = pd.Series(column), np.random.default_rng(3)
    others = column.sample(frac=1, random_state=3).set_axis(column.index)
    return column.mask(rng.random(len(column)) < share, others)


@pytest.mark.parametrize("odd", [0, 0.02])
@pytest.mark.parametrize("restate", RESTATEMENTS.values(), ids=RESTATEMENTS)
def test_a_column_that_restates_the_label_time_is_left_out(read, restate, odd):
    frame = log()

    stream = read(frame.assign(extra=with_odd_rows(restate(frame), odd)), **TIMES)

    assert (list(leaks(stream)), stream.schema.names) == (["extra"], ["x"])


def test_a_leak_is_found_where_no_label_overtakes_another(read):
    frame = log(200, mean_delay=(60, 60))

    stream = read(frame.assign(extra=seconds(frame["known"]) / DAY + 25_569), **TIMES)

    assert leaks(stream) == {"extra": "it restates the label time"}


def test_a_leak_under_keep_stays(read):
    frame = log()

    assert read(frame.assign(extra=days(frame)), **TIMES, keep="extra").schema.names[1] == "extra"


def innocent_columns(frame):
    return frame.assign(
        event=seconds(frame["at"]),
        event_day=seconds(frame["at"]) // DAY,
        event_year=frame["at"].dt.year,
        event_hour=frame["at"].dt.hour,
        event_month=frame["at"].dt.strftime("%B"),
        counter=frame["at"].rank(),
        price=np.exp(seconds(frame["at"]) / (200 * DAY)) + jitter(frame),
        signal=frame["y"].fillna(0) + jitter(frame) / 10,
        hint=(frame["y"] == 1) ^ (jitter(frame) < 0.25),
        rare=frame["x"].where(jitter(frame) < 0.01),
        constant=7,
    )


@pytest.mark.parametrize("means", [(0, 0), (60, 60), (DAY, 300 * DAY), (0, 3_000 * DAY)])
@pytest.mark.parametrize("n", [30, 10_000])
def test_columns_that_rise_with_time_or_tell_the_class_are_no_leaks(read, means, n):
    assert leaks(read(innocent_columns(log(n, means)), **TIMES)) == {}


@pytest.mark.parametrize(
    "label_time",
    [
        lambda f: f["at"] + pd.Timedelta(days=30),
        lambda f: f["at"] + pd.to_timedelta(np.where(f["y"] == 1, 2, 90), unit="D"),
        lambda f: f["at"].dt.ceil("D"),
        lambda f: f["at"].dt.ceil("30D"),
        lambda f: f["at"].max(),
        lambda f: f["at"] + (f["at"] - f["at"].min()) / 2,
    ],
    ids=["constant", "fixed by class", "nightly", "monthly", "all at the end", "growing"],
)
def test_label_times_that_follow_from_the_event_time_make_no_leaks(read, label_time):
    frame = log()

    assert leaks(read(innocent_columns(frame.assign(known=label_time(frame))), **TIMES)) == {}


def test_a_column_that_was_dropped_lately_is_no_leak(read):
    frame = log().sort_values("at").reset_index(drop=True)
    frame.loc[:2_700, "y"] = frame["y"].fillna(0)

    assert leaks(read(frame.assign(old=frame["x"][:2_500]), **TIMES)) == {}


@pytest.mark.parametrize(
    ("n", "means", "differ"),
    [
        (3_000, (10, 10), False),
        (3_000, (10, 20), True),
        (20, (10, 20), False),  # large, but could be chance
        (200_000, (10, 11), False),  # certain, but small
    ],
)
def test_delays_differ_only_if_beyond_chance_and_by_much(read, n, means, differ):
    assert delays_differ(read(log(n, np.multiply(means, DAY)), **TIMES)) is differ


def test_a_column_scores_its_balanced_accuracy_and_many_values_are_no_advantage(read):
    rng = np.random.default_rng(1)
    y = (rng.random(20_000) < 0.2).astype(int)
    frame = pd.DataFrame({"many": rng.integers(0, 5_000, len(y)).astype(str), "y": y})
    frame["shifted"] = rng.normal(2 * y)  # cut at 1, it is right for Phi(1) = 0.841 of each class

    best, worst = strongest_columns(read(frame, class_="y"))

    assert (best.name, best.balanced_accuracy) == ("shifted", pytest.approx(0.841, abs=0.01))
    assert (worst.balanced_accuracy, worst.chance) == (pytest.approx(0.5, abs=0.015), 0.5)


@pytest.mark.parametrize(
    ("name", "columns", "counts", "leaking", "strongest", "differ"),
    [
        (
            "flights-nyc-2013",
            ("scheduled_departure", "actual_arrival", "status"),
            (336_776, 9_430),
            ["arr_delay", "air_time"],
            "dep_delay",
            True,
        ),
        ("taxis-nyc-2019-03", ("pickup", "dropoff", "payment"), (6_433, 44), [], "tip", False),
        (
            "building-violations-nyc",
            ("issue_date", "disposition_date", "category"),
            (9_715, 2_523 + 12),
            [],
            "type",
            True,
        ),
    ],
)
def test_the_public_logs(shared, read, name, columns, counts, leaking, strongest, differ):
    stream = read(shared / f"data/delayed/{name}.csv.gz", **dict(zip(TIMES, columns, strict=True)))

    assert (stream.reading.rows, stream.reading.labels_missing) == counts
    assert not any("ACTIVE" in name for name in stream.schema.classes)
    assert list(leaks(stream)) == leaking
    assert strongest_columns(stream)[0].name == strongest
    assert delays_differ(stream) is differ


def test_a_stand_in_for_an_open_case_is_a_leak_but_a_flag_that_decides_the_delay_is_not(read):
    rng, n = np.random.default_rng(0), 600
    express, lost = rng.random((2, n)) < 0.4
    is_open = ~express & (np.arange(n) > 400)
    log = pd.DataFrame(
        {
            "at": np.arange(n),
            "known": np.where(is_open, np.nan, np.arange(n) + rng.uniform(1, 200, n)),
            "express": express.astype(int),
            "post": np.where(express, "express", "plain"),
            "form": np.where(np.arange(n) > 390, "new", "old"),
            "status": np.where(is_open, rng.choice(["offen", "in Arbeit"], n), "erledigt"),
            "refund": np.where(lost & ~is_open, rng.uniform(1, 99, n), 0),
            "lost": lost,
        }
    )

    stream = read(log, time="at", label_time="known")

    assert stream.schema.names == ["express", "post", "form"]
    assert [(column.name, column.leak) for column in stream.reading.left_out] == [
        ("status", True),
        ("refund", True),
    ]


def found(frame, one_sided=False):
    """Return the leaks in a frame of numbers, where a silent row has no time under `known`."""
    columns = frame.drop(columns=["at", "known", "y"])
    attributes = [Coded(Attribute(name), columns[name].to_numpy(float)) for name in columns]
    times = frame["at"].to_numpy(float), frame["known"].fillna(np.inf).to_numpy(float)
    rows, classes = slice(0, len(frame)), frame["y"].to_numpy()
    timed = None if times[1] is None else np.isfinite(times[1])
    return find_all(attributes, rows, classes, *times, timed, dated=False, one_sided=one_sided)


def closed_log(n=2_000, positive=0.3):
    """Return a log by the day, with every label in."""
    rng = np.random.default_rng(4)
    at = pd.Timestamp("2022-01-01") + days_of(np.sort(rng.integers(0, 700, n)))
    known = at + days_of(rng.integers(1, 120, n))
    y = (rng.random(n) < positive).astype(int)
    return pd.DataFrame({"at": at, "known": known, "x": rng.normal(size=n), "y": y})


def days_of(numbers):
    return pd.to_timedelta(numbers, unit="D")


def draw(frame, values):
    return np.random.default_rng(5).choice(values, len(frame))


GIVEAWAYS = {
    "a copy": lambda f: 1 - f["y"],
    "three states": lambda f: np.where(f["y"], draw(f, ["cancelled", "no-show"]), "stayed"),
    "three codes": lambda f: np.where(f["y"], draw(f, [1, 3]), 2),
    "an amount lost": lambda f: f["y"] * (1 + jitter(f)),
    "a reason": lambda f: np.where(f["y"], "10.4", None),
    "one of many reasons": lambda f: np.where(f["y"], draw(f, list("abcdefghijklmnop")), "none"),
    "an amount won back from some": lambda f: f["y"] * draw(f, [0, 1]) * jitter(f),
}


@pytest.mark.parametrize(("n", "positive"), [(400, 0.3), (20_000, 0.003)])
@pytest.mark.parametrize("give", GIVEAWAYS.values(), ids=GIVEAWAYS)
def test_a_column_that_gives_the_class_away_is_left_out_despite_odd_rows(read, give, n, positive):
    frame = closed_log(n, positive)
    frame["extra"] = give(frame)
    frame.loc[[frame["y"].idxmin(), frame["y"].idxmax()], "y"] = [1, 0]

    assert list(leaks(read(frame, **TIMES))) == ["extra"]


def test_a_measurement_may_decide_the_class(read):
    frame = closed_log()
    shop = draw(frame, 200)
    frame = frame.assign(
        y=shop < 60, shop=[f"s{code}" for code in shop], size=shop, band=shop // 20
    )

    assert leaks(read(frame, **TIMES)) == {}


def test_a_flag_that_catches_a_rare_class_among_many_others_stays(read):
    frame = closed_log(20_000, 0.003)
    frame["abroad"] = (frame["y"] == 1) | (jitter(frame) < 0.01)
    frame["points"] = (1 - frame["y"]) * draw(frame, [0, 1]) * jitter(frame)

    assert leaks(read(frame, **TIMES)) == {}


def test_a_match_in_a_small_table_is_chance(read):
    frame = closed_log(12, 0.5)

    assert leaks(read(frame.assign(extra=frame["y"]), **TIMES)) == {}


def test_without_label_times_only_a_copy_of_the_class_is_a_leak(read):
    frame = closed_log()[["x", "y"]]
    frame = frame.assign(**{name: GIVEAWAYS[name](frame) for name in list(GIVEAWAYS)[:4]})

    assert leaks(read(frame, class_="y")) == {"a copy": "it restates the class"}


def test_the_delay_of_positives_is_a_leak_though_two_are_negative(read):
    frame = closed_log(400)
    to_fix = days(frame) * frame["y"]
    to_fix[frame.index[frame["y"] == 1][:2]] = -50
    frame["known"] = frame["at"] + days_of(to_fix.clip(0).where(frame["y"] == 1, 90))

    assert list(leaks(read(frame.assign(to_fix=to_fix), **TIMES))) == ["to_fix"]


def test_a_one_sided_log_in_day_numbers():
    frame = closed_log()
    at, delay = seconds(frame["at"]) / DAY, days(frame)
    frame = frame.assign(
        at=at,
        known=(at + delay).where(frame["y"] == 1),
        lost=frame["y"] * jitter(frame),
        days_open=delay.where(frame["y"] == 1, 20_000 - at),
        paid_out=at + draw(frame, 40),
        due=at + draw(frame, [360, 720]),
        applied=at - draw(frame, 40),
        income=19_000 + 2_000 * jitter(frame),
    )

    assert list(found(frame, one_sided=True)) == ["lost", "days_open", "paid_out"]


def test_a_rising_measurement_on_a_clock_from_zero_is_no_date():
    frame = closed_log()
    at = np.arange(len(frame))

    assert found(frame.assign(at=at, known=at + days(frame), level=at + draw(frame, 40))) == {}


def test_a_later_date_is_left_out_but_terms_and_earlier_dates_stay(read):
    frame = closed_log()
    at = frame["at"]
    frame = frame.assign(
        resolved=at + days_of(draw(frame, 20)),
        shipped=at + days_of(1 + draw(frame, 5)),
        last_seen=at + days_of(draw(frame, 300) - 200),
        due=with_odd_rows(at + days_of(draw(frame, [14, 30, 60])), 0.02),
        renewal=[
            day + pd.DateOffset(months=k)
            for day, k in zip(at, draw(frame, [1, 3, 12]), strict=True)
        ],
        month_end=at + pd.offsets.MonthEnd(2),
        joined=with_odd_rows(at - days_of(draw(frame, 900)), 0.02),
        same_day=at + days_of(jitter(frame)).round("s"),
    )

    assert list(leaks(read(frame, **TIMES))) == ["resolved", "shipped", "last_seen"]


def test_a_later_date_is_found_in_a_log_kept_by_the_month(read):
    frame = closed_log()
    frame["checked"] = frame["at"] + days_of(draw(frame, 900))
    for name in ("at", "known", "checked"):
        frame[name] = frame[name].dt.to_period("M").dt.start_time

    assert list(leaks(read(frame, **TIMES))) == ["checked"]


@pytest.mark.parametrize(
    ("terms", "delay"),
    [
        (7 * np.arange(3, 25), lambda f: f["term"]),
        (30 * np.arange(1, 13), lambda f: f["term"] + (4 * jitter(f)).astype(int)),
        (np.arange(300), lambda f: f["term"].mask(f["y"] == 1, f["term"] * jitter(f) // 1)),
    ],
    ids=["weeks", "paid a little late", "any day, but cut short for a rare class"],
)
def test_a_term_that_decides_the_delay_stays(read, terms, delay):
    frame = closed_log(positive=0.02)
    frame["term"] = draw(frame, terms)
    frame["known"] = frame["at"] + days_of(delay(frame))

    assert leaks(read(frame, **TIMES)) == {}


def test_a_delay_is_no_term_because_the_clock_is_coarse(read):
    frame = closed_log()
    minutes = 15 * days(frame)
    frame["at"] = frame["at"] + pd.to_timedelta(15 * draw(frame, 96), unit="min")
    frame["known"] = frame["at"] + pd.to_timedelta(minutes, unit="min")

    assert list(leaks(read(frame.assign(minutes=minutes), **TIMES))) == ["minutes"]


def test_the_year_of_a_booked_stay_is_not_the_year_of_the_label(read):
    frame = closed_log()
    stay = frame["known"] + days_of(frame["y"] * draw(frame, 60))

    assert leaks(read(frame.assign(year=stay.dt.year), **TIMES)) == {}


def test_a_rank_of_the_label_time_within_a_cohort_is_a_leak(read):
    frame = closed_log()
    frame["accident"] = (frame["at"] - days_of(draw(frame, 200))).dt.to_period("Q").dt.start_time
    frame["rank"] = frame.groupby("accident")["known"].rank(pct=True)

    assert leaks(read(frame, **TIMES)) == {
        "rank": "it restates the time from accident to the label"
    }


def test_lateness_that_decides_the_class_and_adds_to_the_delay_is_a_leak(read):
    frame = closed_log()
    late = np.random.default_rng(6).exponential(40, len(frame)).round()
    frame = frame.assign(late=late, y=late > 30)
    unrelated = leaks(read(frame, **TIMES))
    frame["known"] += days_of(late)

    assert (unrelated, list(leaks(read(frame, **TIMES)))) == ({}, ["late"])


@pytest.mark.parametrize("odd", [0, 0.01])
def test_columns_that_change_when_a_case_closes_are_left_out(read, odd):
    frame = closed_log()
    is_open = frame["known"] > frame["at"].max()
    columns = {
        "status": np.where(is_open, "open", "closed"),
        "balance": is_open * (1 + jitter(frame)),
        "fee": ~is_open * draw(frame, [0, 1]) * jitter(frame),
    }
    frame = frame.assign(**{name: with_odd_rows(column, odd) for name, column in columns.items()})
    frame["known"] = frame["known"].mask(is_open)

    assert list(leaks(read(frame, **TIMES))) == list(columns)
