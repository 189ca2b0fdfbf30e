from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from elise.core.errors import EliseError

MOMENTS = [datetime(2024, 1, 2, 0, 5), datetime(2024, 2, 1, 12, 30), datetime(2024, 3, 14, 23, 59)]
SECONDS = [moment.replace(tzinfo=UTC).timestamp() for moment in MOMENTS]
LOG = {"time": "at", "label_time": "known"}


def times_file(*times):
    return "at,x,y\n" + "".join(f'"{time}",1,p\n' for time in times)


def log_file(*pairs):
    return "at,known,x,y\n" + "".join(f"{at},{known},1,p\n" for at, known in pairs)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y-%m-%d %H:%M:%S.%f",
        "%Y-%m-%dT%H:%MZ",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y %H:%M",
        "%d.%m.%Y, %H:%M:%S",
        "%d-%b-%y %H:%M",
        "%d %B %Y %H:%M",
        "%b %d, %Y %I:%M:%S %p",
        "%a, %d %b %Y %H:%M:%S +0000",
    ],
)
def test_each_spelling_gives_the_same_moments(read, spelling):
    stream = read(times_file(*(moment.strftime(spelling) for moment in MOMENTS)), time="at")

    assert (stream.dated, stream.times.tolist()) == (True, SECONDS)


def test_midnight_may_lose_its_clock_time(read):
    stream = read(times_file("13/1/2024", "13/1/2024 0:01"), time="at")

    assert stream.times.tolist() == [1_705_104_000, 1_705_104_060]


def test_an_unsettled_order_of_day_and_month_is_an_error_that_names_the_setting(read):
    text = times_file("01/01/2024", "01/02/2024")

    with pytest.raises(EliseError, match=r"line 3: '01/02/2024'.*Set day_first"):
        read(text, time="at")
    assert np.diff(read(text, time="at", day_first=True).times) == 31 * 86_400
    assert np.diff(read(text, time="at", day_first=False).times) == 86_400


def test_the_last_row_can_settle_the_order(read):
    early = [f"01/02/2024 {minute // 60}:{minute % 60:02}" for minute in range(1_000)]

    assert read(times_file(*early, "13/02/2024"), time="at", class_="y").times[0] == 1_706_745_600


def test_the_label_times_can_settle_the_order_of_the_event_times(read):
    stream = read(log_file(("01/02/2024", "14/02/2024")), **LOG)

    assert stream.label_times - stream.times == 13 * 86_400


def test_day_first_never_turns_an_iso_date_round(read):
    assert read(times_file("2024-02-01"), time="at", day_first=True).times == 1_706_745_600


@pytest.mark.parametrize("bad", ["02/14/2024", "30/02/2024", "15/02/2024 25:00", "soon"])
def test_a_date_unlike_the_rest_gives_its_line(read, bad):
    with pytest.raises(EliseError, match=f"line 4: '{bad}'"):
        read(times_file("13/02/2024", "14/02/2024", bad), time="at")


@pytest.mark.parametrize(
    ("time", "date_format"),
    [
        ("1706745600", "unix"),
        ("1706745600000", "unix_ms"),
        ("45323", "excel"),
        ("010224", "%d%m%y"),
        ("20240201", None),
    ],
)
def test_numbers_can_be_dates(read, time, date_format):
    stream = read(times_file(time), time="at", date_format=date_format)

    assert (stream.dated, stream.times[0]) == (True, 1_706_745_600)


def test_numbers_stay_numbers_with_a_note_if_they_could_be_dates(read):
    stream = read(times_file(1706745600), time="at")

    assert not stream.dated
    assert 'date_format = "unix"' in stream.reading.notes[0]


def test_offsets_may_change_within_a_column(read):
    stream = read(times_file("2024-03-31T01:30:00+01:00", "2024-03-31T03:30:00+02:00"), time="at")

    assert np.diff(stream.times) == 3_600


def test_a_delay_across_the_start_of_summer_time_is_its_true_length(read):
    text = log_file(("2024-03-31 01:30", "2024-03-31 03:30"))

    stream = read(text, **LOG, timezone="Europe/Berlin")

    assert (stream.times[0], stream.label_times[0]) == (1_711_845_000, 1_711_848_600)


def test_in_an_hour_that_came_twice_no_label_is_early(read):
    text = log_file(("2024-10-27 02:50", "2024-10-27 02:10"))

    with pytest.raises(EliseError, match="If the clocks went back then, set timezone"):
        read(text, **LOG)
    stream = read(text, **LOG, timezone="Europe/Berlin")

    assert stream.label_times - stream.times == 20 * 60
    assert len(stream.reading.notes) == 2


def test_a_time_that_the_clocks_skipped_moves_to_the_jump(read):
    text = log_file(("2024-03-31 02:30", "2024-03-31 03:10"))

    stream = read(text, **LOG, timezone="Europe/Berlin")

    assert stream.label_times - stream.times == 10 * 60


@pytest.mark.parametrize(
    "pairs",
    [
        [("2024-06-01 12:00", "2024-06-01T11:00Z")],
        [("2024-06-01T10:00Z", "2024-06-01T11:00Z"), ("2024-06-01 12:00", "2024-06-01T11:00Z")],
    ],
)
def test_times_with_and_without_a_zone_need_the_timezone(read, pairs):
    with pytest.raises(EliseError, match=f"line {len(pairs) + 1}: .*Set timezone"):
        read(log_file(*pairs), **LOG)
    stream = read(log_file(*pairs), **LOG, timezone="Europe/Berlin")

    assert set(stream.label_times - stream.times) == {3_600}


def test_a_label_time_before_its_event_time_is_refused_with_its_line(read):
    text = log_file(("2024-03-09", "2024-03-10"), ("2024-03-04", "2024-03-01"))
    message = (
        r"log.csv, line 3: the label time \(2024-03-01\) is before the event time \(2024-03-04"
    )

    with pytest.raises(EliseError, match=message):
        read(text, **LOG)


@pytest.mark.parametrize("timezone", [None, "America/New_York"])
def test_a_label_time_at_the_end_of_the_calendar_means_not_yet(read, timezone):
    text = log_file(("2024-03-01", "2024-03-02"), ("2024-03-02", "9999-12-31 23:59:59"))

    stream = read(text, **LOG, timezone=timezone)

    assert (stream.label_times - stream.times).tolist() == [86_400, np.inf]


def test_a_row_without_a_time_is_refused_with_its_line(read):
    with pytest.raises(EliseError, match="line 3: the time in the column 'at' is empty"):
        read(log_file((1, 2), ("", 3)), **LOG)


def test_a_delay_given_as_the_label_time_is_refused(read):
    with pytest.raises(EliseError, match="a moment, not a delay"):
        read(log_file(("2024-03-09", 3)), **LOG)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_typed_date_times_give_the_same_seconds_at_any_resolution(read, unit):
    at = pd.DatetimeIndex(MOMENTS).as_unit(unit).tz_localize("UTC").tz_convert("Asia/Tokyo")

    assert read(pd.DataFrame({"at": at, "x": 1, "y": "p"}), time="at").times.tolist() == SECONDS


def test_dates_and_clock_times_among_the_attributes_are_seconds(read, rows):
    stream = read("born,clock,version,y\n02/01/1970,1:30,1.2.10,p\n13/01/1970,0:00:05,1.40.11,q\n")

    assert rows(stream) == [[86_400, 5_400, "1.2.10", "p"], [12 * 86_400, 5, "1.40.11", "q"]]


@pytest.mark.parametrize(
    ("event", "label", "delay"),
    [("202312", "202401", 31 * 86_400), ("20231231235959", "20240101000001", 2)],
)
def test_dates_in_digits_alone_are_not_subtracted_as_numbers(read, event, label, delay):
    stream = read(f"t,l,x,y\n{event},{label},1,p\n", time="t", label_time="l")

    assert (stream.label_times - stream.times).tolist() == [delay]


@pytest.mark.parametrize("never", ["2099-12-31", "2999-01-01", "4712-12-31", "0000-00-00"])
def test_a_stand_in_for_a_label_time_does_not_make_a_class_of_open(read, never):
    text = f"t,l,x,y\n2024-01-01,2024-02-01,1,paid\n2024-01-02,{never},2,open\n"

    stream = read(text, time="t", label_time="l")

    assert stream.schema.classes == ("paid",)
    assert stream.label_times[1] == np.inf


@pytest.mark.parametrize("years", [[1955, 1968, 1969, 1985, 2004], [1970, 2024], [2024, 2055]])
def test_two_digit_years_stay_in_order(read, rows, years):
    stream = read("date,y\n" + "".join(f"13/03/{year % 100:02},p\n" for year in years))

    assert [pd.Timestamp(row[0], unit="s") for row in rows(stream)] == [
        pd.Timestamp(year, 3, 13) for year in years
    ]


def hours(stream):
    return ((stream.label_times - stream.times) / 3_600).round(6).tolist()


@pytest.mark.parametrize("timezone", [None, "Europe/Berlin"])
def test_where_events_have_a_clock_a_labels_date_is_the_end_of_that_day(read, timezone):
    text = log_file(("2024-03-01 14:30", "2024-03-01"), ("2024-03-02 00:00", "2024-03-03"))

    stream = read(text, **LOG, timezone=timezone)

    assert hours(stream) == [9.5, 48]
    assert stream.label_times[0] < stream.times[1]


def test_where_events_have_no_clock_a_labels_date_stays_as_it_is(read):
    assert hours(
        read(log_file(("2024-03-01", "2024-03-01"), ("2024-03-01", "2024-03-02")), **LOG)
    ) == [0, 24]


@pytest.mark.parametrize("day", ["2024-03-14", "14/03/2024"])
def test_a_bare_date_among_clock_times_moves_and_a_written_midnight_does_not(read, day):
    at = "2024-03-13 12:00"

    stream = read(log_file((at, f"{day} 06:00"), (at, day), (at, f"{day} 00:00")), **LOG)

    assert hours(stream) == [18, 36, 12]


def test_among_typed_date_times_only_a_crowd_at_midnight_counts_as_dates(read):
    at = pd.date_range("2024-03-01", periods=48, freq="h")
    frame = pd.DataFrame({"at": at, "known": at + pd.Timedelta("2h"), "y": ["p", "q"] * 24})
    assert hours(read(frame, **LOG)) == [2] * 48

    frame.loc[:11, "known"] = pd.Timestamp("2024-03-01")

    assert hours(read(frame, **LOG))[:13] == [*range(24, 12, -1), 2]


@pytest.mark.parametrize(("at", "days"), [("2024-01-20", 41), ("Jan-2024", 31)])
def test_a_labels_month_is_its_end_unless_events_have_only_months(read, at, days):
    assert hours(read(log_file((at, "Feb-2024")), **LOG)) == [24 * days]


def test_the_end_of_excels_calendar_means_not_yet(read):
    stream = read(log_file((45_000, 45_010), (45_001, 2_958_465)), **LOG)

    assert stream.label_times.tolist() == [45_010, np.inf]


@pytest.mark.parametrize("per_second", [1, 1_000])
def test_delays_with_a_unit_make_unix_times_dates(read, per_second):
    text = log_file((1_700_000_000 * per_second, 2), (1_700_086_400 * per_second, 0.5))

    stream = read(text, time="at", label_delay="known", delay_unit="d")

    assert (stream.dated, stream.label_times.tolist()) == (True, [1_700_172_800, 1_700_129_600])
    assert stream.schema.names == ["x"]


def test_a_decimal_time_plus_a_delay_is_the_decimal_sum(read):
    stream = read(log_file((0.2, 0.1), (0.7, 0.1)), time="at", label_delay="known")

    assert stream.label_times.tolist() == [0.3, 0.8]


def test_a_dataframes_durations_bring_their_own_unit(read):
    frame = pd.DataFrame({"at": MOMENTS[:1], "took": pd.Timedelta("36h"), "x": 1, "y": "p"})

    assert hours(read(frame, time="at", label_delay="took", delay_unit="d")) == [36]


@pytest.mark.parametrize(
    ("at", "keys", "message"),
    [
        ("2024-03-01", {}, "need a unit. Set delay_unit"),
        (1_700_000_000, {}, "need a unit. Set delay_unit"),
        (45_000, {"delay_unit": "d"}, "plain numbers.*set date_format"),
        (45_000, {"horizon": "30d"}, "plain numbers.*set date_format"),
        ("2024-03-01", {"delay_unit": "d", "horizon": 30}, "Give it a unit, as in '30d'"),
        ("2024-03-01", {"delay_unit": "d", "as_of": "2024-02-01"}, "before the first event"),
    ],
)
def test_settings_must_be_of_the_kind_of_the_times(read, at, keys, message):
    with pytest.raises(EliseError, match=message):
        read(log_file((at, 3)), time="at", label_delay="known", **keys)


@pytest.mark.parametrize(("timezone", "hour"), [(None, 24), ("Europe/Berlin", 23)])
def test_a_date_as_as_of_is_the_end_of_that_day(read, timezone, hour):
    days = ["2024-01-01 10:00", "2024-01-02 23:30", "2024-01-03 00:00"]
    text = log_file(*zip(days, ["2024-01-02", "2024-01-03", "2024-01-03"], strict=True))

    stream = read(text, **LOG, as_of="2024-01-02", timezone=timezone)

    assert stream.classes.tolist() == [0, -1]
    assert stream.reading.as_of == pytest.approx(SECONDS[0] - 300 + hour * 3_600, abs=1e-3)


def test_a_few_bad_rows_are_left_out_and_shown_by_line(read):
    pairs = [(at, at + 1) for at in range(200)]
    pairs[3], pairs[50] = ("", 4), (50, 49)
    text = log_file(*pairs).replace("0,1,p", "0,1,q")

    stream = read(text, **LOG)

    assert stream.times.tolist() == [at for at in range(200) if at not in (3, 50)]
    assert [row.where for row in stream.reading.bad_rows] == ["log.csv, line 5", "log.csv, line 52"]
    assert "  bad rows    2 left out" in stream.reading.lines()


def test_more_bad_rows_need_the_setting(read):
    text = log_file((1, 2), (2, 1), (3, 4), (4, 5))

    with pytest.raises(EliseError, match=r"line 3: .* 1 of 4.*set bad_rows = 0.25"):
        read(text, **LOG)

    assert read(text, **LOG, bad_rows=0.25).times.tolist() == [1, 3, 4]
