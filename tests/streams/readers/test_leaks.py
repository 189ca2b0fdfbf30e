import numpy as np
import pandas as pd
import pytest

from elise.streams.tables.class_delays import delays_differ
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
}


@pytest.mark.parametrize("restate", RESTATEMENTS.values(), ids=RESTATEMENTS)
def test_a_column_that_restates_the_label_time_is_left_out(read, restate):
    frame = log()

    stream = read(frame.assign(extra=restate(frame)), **TIMES)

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
