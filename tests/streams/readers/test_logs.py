import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from elise.core.errors import EliseError

LOG = {"time": "at", "label_time": "known", "class_": "y"}
AT = np.arange(100.0)
BAD = AT % 10 == 3


def log(of_good=np.nan, of_bad=AT + 2, good="ok"):
    """Return a row a day for 100 days. Every tenth is bad, from day 3."""
    known = np.where(BAD, of_bad, of_good)
    return pd.DataFrame({"at": AT, "x": AT % 7, "known": known, "y": np.where(BAD, "bad", good)})


def labels_of(stream):
    names = stream.schema.class_names(stream.classes)
    return list(zip(names, stream.label_times.tolist(), strict=True))


def revisions(stream, start=0):
    revised = stream.examples(start, stream.times[start:]).revised
    if revised is None:
        return []
    names = stream.schema.class_names(revised.classes)
    return list(zip(revised.rows.tolist(), names, revised.times.tolist(), strict=True))


ONE_SIDED = {
    "no label times": (log(), LOG, "ok"),
    "stray label times": (log(np.where(np.isin(AT, [0, 40]), AT + 1, np.nan)), LOG, "ok"),
    "delays of zero": (log(AT), LOG, "ok"),
    "a stand-in before the event": (log(-1), LOG, "ok"),
    "the day of the export": (log(99), LOG, "ok"),
    "a class only where reported": (log(good=None), LOG, "not bad"),
    "stated": (log(np.minimum(AT + AT % 4, 99)), LOG | {"reported": "BAD"}, "ok"),
}


@pytest.mark.parametrize(("frame", "keys", "silent"), ONE_SIDED.values(), ids=ONE_SIDED)
def test_silence_is_the_other_class_once_the_horizon_has_passed(read, frame, keys, silent):
    stream = read(frame, **keys, horizon=5)

    settled = [("bad", at + 2) if at % 10 == 3 else (silent, at + 5) for at in range(95)]
    assert labels_of(stream) == settled + [(None, np.inf)] * 5
    assert (stream.true_until, stream.horizon, stream.positive, stream.silent) == (94, 5, 0, 1)
    reading = stream.reading
    assert reading.classes == {"bad": 10, silent: 90}
    assert (reading.as_of, reading.young, reading.unsettled) == (99, 5, 5)
    assert json.loads(json.dumps(asdict(reading), allow_nan=False))["reported"] == "bad"


def test_a_column_of_report_times_is_enough(read):
    stream = read(log().drop(columns="y"), time="at", positive_time="known")

    assert (stream.reading.classes, stream.schema.names) == ({"0": 90, "1": 10}, ["x"])
    assert (stream.positive, stream.horizon, stream.reading.horizon_fitted) == (1, 2, True)


def test_the_reported_class_is_positive_even_if_it_is_the_commoner(read):
    frame = log(of_good=AT + 1, of_bad=np.nan)

    assert read(frame, **LOG).reading.positive == "ok"


def test_a_young_row_that_is_reported_keeps_its_label(read):
    stream = read(log(), **LOG, horizon=10)

    assert labels_of(stream)[92:95] == [(None, np.inf), ("bad", 95), (None, np.inf)]
    assert stream.true_until == 89


def test_the_logs_own_wait_is_the_horizon(read):
    stream = read(log(AT + 7), **LOG)

    assert (stream.horizon, stream.reading.silent, stream.reading.young) == (7, "ok", 0)


def test_a_report_past_a_given_horizon_does_not_count(read):
    frame = log(AT + 7, AT + np.where(AT < 50, 20, 2))

    stream = read(frame, **LOG, horizon=7)

    assert (stream.reading.classes, stream.reading.late) == ({"bad": 5, "ok": 95}, 5)
    assert (labels_of(stream)[3], stream.revises) == (("ok", 10), False)


def test_in_a_two_sided_log_a_label_past_a_given_horizon_is_unknown(read):
    stream = read(log(AT + AT % 2, AT + np.where(AT < 50, 20, 2)), **LOG, horizon=7)

    assert (stream.reading.classes, stream.silent) == ({"bad": 5, "ok": 90}, None)
    assert (labels_of(stream)[3], stream.true_until) == ((None, np.inf), 93)


def test_a_report_past_a_fitted_horizon_revises_the_silence(read):
    at = np.arange(400.0)
    known = np.where(at % 10 == 3, at + np.where(at == 13, 30, 2), np.nan)

    stream = read(
        pd.DataFrame({"at": at, "x": 1, "known": known}), time="at", positive_time="known"
    )

    assert (stream.horizon, labels_of(stream)[13], stream.revises) == (2, ("1", 43), True)
    assert (revisions(stream), revisions(stream, 10)) == ([(13, "0", 15)], [(3, "0", 15)])
    assert revisions(stream, 14) == []


def test_the_recognition_can_be_overruled(read):
    stream = read(log(AT), **LOG, reported=False)

    assert (stream.silent, labels_of(stream)[0]) == (None, ("ok", 0))


def test_a_report_with_no_time_is_not_silence(read):
    stream = read(log(of_bad=np.where(AT == 13, np.nan, AT + 2)), **LOG)

    assert labels_of(stream)[13] == (None, np.inf)
    assert "are reported, but have no label time" in " ".join(stream.reading.notes)


@pytest.mark.parametrize(
    ("frame", "keys", "message"),
    [
        (log(), {"reported": False}, "one class leaves nothing to score"),
        (log(), {"horizon": 1}, "no row is reported as 'bad' in time"),
        (log(), {"horizon": 200}, "no other row is as old as the horizon"),
        (log(AT + AT % 5), {"horizon": 200}, "no row is as old as the horizon"),
        (log(of_bad=AT + (99 - AT) * 0.8), {}, "too short to fit a horizon.*Set horizon"),
        (log(), {"reported": "bda"}, "Did you mean 'bad'"),
        (
            log().replace({"y": {"bad": "a"}}).assign(y=lambda f: f.y.mask(AT % 20 == 3, "b")),
            {},
            "several others",
        ),
    ],
)
def test_a_log_that_cannot_be_scored_is_refused(read, frame, keys, message):
    with pytest.raises(EliseError, match=message):
        read(frame, **LOG, **keys)


def test_nothing_later_than_as_of_is_known(read):
    stream = read(log(AT + 1 + AT % 2), **LOG, as_of=53)

    assert labels_of(stream)[50:] == [("ok", 51), ("ok", 53), ("ok", 53), (None, np.inf)]


def test_an_open_value_is_no_class_and_stays_a_value_elsewhere(read):
    frame = pd.DataFrame({"x": [-1, 0, 1], "y": [0, -1, 1]})

    stream = read(frame, open=-1)

    assert (stream.classes.tolist(), stream.codes(0, 3).ravel().tolist()) == (
        [0, -1, 1],
        [-1, 0, 1],
    )


def test_a_class_whose_label_time_is_the_day_of_the_export_is_open(read):
    frame = log(AT + 1 + AT % 2)
    frame.loc[(AT >= 60) & ~BAD, ["known", "y"]] = 100, "running"

    stream = read(frame, **LOG)

    assert (stream.reading.classes, stream.reading.as_of) == ({"bad": 10, "ok": 54}, 100)
    assert "Taken as still open: 'running'" in stream.reading.notes[0]
    assert read(frame, **LOG, nominal="y").schema.classes == ("bad", "ok", "running")


def test_a_long_stretch_without_the_rare_class_is_named(read):
    at = np.arange(900)
    frame = pd.DataFrame({"at": at, "known": at + 3, "x": 1, "y": at % 5 == 0})
    assert read(frame, **LOG).reading.stretch is None

    frame.loc[301:599, "y"] = False
    reading = read(frame, **LOG).reading

    assert (reading.stretch.since, reading.stretch.until, reading.stretch.rows) == (301, 599, 299)
    assert (
        "From 301 to 599, none of 299 rows is 'True', against 20.1% elsewhere" in reading.notes[0]
    )


def test_one_time_far_past_the_others_is_named(read):
    stream = read(log(of_bad=np.where(AT == 3, 900, AT + 2)), **LOG, horizon=5)

    assert "taken at 99. A few times, up to 900, are far later" in stream.reading.notes[-1]
    assert stream.true_until == 99 - 5


def test_a_score_is_an_attribute_that_no_check_removes(read):
    frame = log().drop(columns="x").assign(p=np.where(BAD, 1.0, 0.0), ref=AT + 500)

    stream = read(frame[::-1], **LOG, score="p", id="ref")

    assert (stream.schema.names, stream.score) == (["p"], 0)
    assert stream.ids[:2].tolist() == ["500", "501"]


@pytest.mark.parametrize(("score", "found"), [("1.5", "1.5"), ("", "empty"), ("-0.1", "-0.1")])
def test_a_score_that_is_no_probability_is_refused_by_line(read, score, found):
    with pytest.raises(EliseError, match=f"line 3: the score in the column 'p' is {found}"):
        read(f"at,p,y\n2,0.5,a\n1,{score},b\n", time="at", score="p")


def test_a_score_with_percent_signs_is_a_probability_however_small(read):
    stream = read("p,y\n0.7%,a\n0.25%,b\n0,a\n", score="p")

    assert stream.codes(0, 3).ravel().tolist() == [0.007, 0.0025, 0]


def test_a_setting_can_name_a_class_as_the_file_spells_it(read):
    frame = log().assign(y=np.where(AT == 0, 9.0, BAD))

    stream = read(frame.to_csv(index=False), **LOG, reported="1.0", open="9.0")

    assert (stream.reading.classes, stream.reading.reported) == ({"0": 89, "1": 10}, "1")


def test_a_stand_in_delay_on_rows_without_a_class_does_not_age_the_log(read):
    waiting = AT >= 95
    frame = log().assign(known=np.where(waiting, 9999, 5), y=lambda f: f["y"].mask(waiting))

    stream = read(frame, time="at", label_delay="known", class_="y")

    assert (stream.reading.as_of, stream.horizon, stream.true_until) == (99, 5, 94)


def test_a_wait_that_no_row_has_served_is_not_the_horizon(read):
    stream = read(log(of_good=AT + 9999), **LOG)

    assert (stream.reading.silent, stream.horizon, stream.true_until) == ("ok", 2, 97)


def test_one_early_label_time_in_many_rows_is_named_as_a_stand_in(read):
    with pytest.raises(EliseError, match='if it means "no label", empty those cells'):
        read(log(of_good=-1).drop(columns="y"), time="at", positive_time="known")


def test_times_with_a_zone_are_shown_as_utc(read):
    text = "at,known,x,y\n2024-03-01T23:30-05:00,2024-03-02T01:00-05:00,1,a\n"

    lines = read(text, **LOG).reading.lines()

    assert "  as of       2024-03-02 06:00:00 UTC" in lines


@pytest.mark.parametrize("spell", ["{}", "{}000000007", "tx-{}"])
def test_a_join_over_many_pieces_equals_that_of_pandas(read, small_pieces, spell):
    rng = np.random.default_rng(0)
    at = rng.integers(0, 30, 200) * 1e6 + rng.integers(0, 3, 200) / 1e4  # ties, and near ties
    ids = [spell.format(number + 1) for number in rng.permutation(200)]
    events = pd.DataFrame({"ref": ids, "at": at, "x": rng.random(200)})
    labels = pd.DataFrame({"ref": ids, "known": at + 1, "y": rng.choice(["a", "b"], 200)})
    labels = labels.sample(180, random_state=0)
    labels.to_csv("labels.csv", index=False)

    stream = read(events.to_csv(index=False), labels="labels.csv", on="ref", **LOG)

    joined = events.merge(labels, how="left").sort_values("at", kind="stable")
    assert stream.ids.tolist() == joined["ref"].tolist()
    assert stream.classes.tolist() == joined["y"].map({"a": 0, "b": 1}).fillna(-1).tolist()


def test_a_score_needs_two_classes(read):
    with pytest.raises(EliseError, match="one of two classes, but there are 3"):
        read("p,y\n0,a\n1,b\n1,c\n", score="p")


def updates():
    """Return three rows for each of 30 tickets. Those with odd numbers go late in the end."""
    ticket, update = np.divmod(np.arange(90), 3)
    late = (ticket % 2 == 1) & (update == 2)
    columns = {"ticket": ticket, "at": 10 * ticket, "known": 11 * ticket + 1, "update": update}
    return pd.DataFrame(columns | {"y": np.where(late, "late", "fine")})


def test_updates_are_one_event_with_the_first_attributes_and_the_last_class(read, rows):
    stream = read(updates(), **LOG, id="ticket")

    assert rows(stream) == [[0, "fine"], [0, "late"]] * 15
    assert (stream.revises, stream.ids[-1]) == (False, "29")


def test_updates_do_not_pass_for_events(read):
    with pytest.raises(EliseError, match='set id = "ticket"'):
        read(updates(), **LOG)

    assert read(updates(), **LOG, ignore="ticket").n_rows == 90


def test_the_number_of_a_day_is_not_taken_for_an_id(read):
    frame = updates().assign(known=lambda frame: frame["at"] + 5)

    assert read(frame, **LOG).reading.notes == []


EVENTS = "ref,at,x\n1,1,5\n2,2,6\n3,3,7\n4,4,8\n"


def joined(read, labels, events=EVENTS, **keys):
    if isinstance(labels, str):
        Path("labels.csv").write_text(labels)
        labels = "labels.csv"
    return read(
        events, **{"labels": labels, "on": "ref", "time": "at", "label_time": "known"} | keys
    )


def test_outcomes_are_joined_by_id_and_later_rows_revise_earlier_ones(read):
    labels = "REF,known,y,note\n3,9,won,a\n1,4,won,b\n3,5,lost,c\n1,6,won,d\n9,7,won,e\n"
    labels += "4,6,won,f\n4,6,lost,g\n"

    stream = joined(read, labels, class_="y")

    assert labels_of(stream) == [("won", 4), (None, np.inf), ("won", 9), ("lost", 6)]
    assert revisions(stream) == [(2, "lost", 5)]
    assert (stream.schema.names, stream.ids.tolist()) == (["x"], ["1", "2", "3", "4"])
    assert (
        "belong to no event, and are not used. The first has '9' (labels.csv, line 6)"
        in " ".join(stream.reading.notes)
    )


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["007", "008"], [8, 7]),
        (["7", "8"], [8.0, 7.0]),
        (["7.0", "8.0"], ["08", "07"]),
        (["1", "1000"], ["1,000", "1"]),
        (["7", "007"], ["007", "7"]),
        (["1.1", "1.10"], ["1.10", "1.1"]),
        (["9007199254740992", "9007199254740993"], [2**53 + 1, 2**53]),
    ],
)
def test_ids_match_however_they_are_saved(read, ours, theirs):
    labels = pd.DataFrame({"ref": theirs, "known": [5, 6], "y": ["b", "a"]})

    stream = joined(read, labels, "ref,at,x\n{},1,0\n{},2,0\n".format(*ours))

    assert labels_of(stream) == [("a", 6), ("b", 5)]


@pytest.mark.parametrize(
    ("labels", "classes"), [("ref,at\n2,3\n", ("1", "0")), ("ref,at,y\n2,3,yes\n", ("yes", "no"))]
)
def test_a_second_table_of_one_class_is_one_sided(read, labels, classes):
    reported, silent = classes

    stream = joined(read, labels, label_time="at")

    assert labels_of(stream) == [(silent, 2), (reported, 3), (silent, 4), (None, np.inf)]


def test_an_outcome_goes_to_several_events_only_if_they_have_ids_of_their_own(read):
    events = "item,ref,at,x\na,1,1,5\nb,2,2,6\nc,1,3,7\n"
    labels = "ref,known,y\n2,4,won\n1,5,lost\n"

    with pytest.raises(EliseError, match=r"line 4: '1' .* another event \(log.csv, line 2\)"):
        joined(read, labels, events)

    assert labels_of(joined(read, labels, events, id="item")) == [
        ("lost", 5),
        ("won", 4),
        ("lost", 5),
    ]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("ref,known,y\nA1,5,won\n", "labels.csv, line 2 has 'A1'.*Check that on"),
        ("key,known,y\n1,5,won\n", "labels.csv: on names 'ref'"),
        ("ref,known,y,why\n1,5,won,x\n", "any of the columns 'y', 'why' could be the class"),
        ("ref,known,y\n1,5,won\n3,2,lost\n", r"labels.csv, line 3: the label time \(2\) is before"),
        ("ref,known,y\n", "labels.csv has no rows"),
    ],
)
def test_a_second_table_that_does_not_fit_is_refused(read, labels, message):
    with pytest.raises(EliseError, match=message):
        joined(read, labels)


def test_a_second_table_is_read_again_when_it_changes(read):
    Path("events.csv").write_text(EVENTS)
    for known in (5, 6):
        stream = joined(read, f"ref,known,y\n1,{known},a\n2,7,b\n", Path("events.csv"))

        assert stream.label_times[0] == known


def by_the_rules(at, reports, as_of, horizon, one_sided):
    """Return an event's labels in order, from its reports as (delay, class) in file order."""
    at_each_time = {at + delay: name for delay, name in reports if at + delay <= as_of}
    if one_sided:  # the silent class counts only where it reverses a report
        told = [(at + delay, name) for delay, name in sorted(reports, key=lambda pair: pair[0])]
        while told and told[0][1] == "b":
            told.pop(0)
        at_each_time = {time: name for time, name in told if time <= as_of}
    labels = []
    for time, name in sorted(at_each_time.items()):
        if time <= at + horizon and (not labels or labels[-1][0] != name):
            labels.append((name, time))
    if one_sided and not labels and at + horizon <= as_of:
        return [("b", at + horizon)]
    return labels


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(
    st.lists(st.tuples(st.integers(2, 6), st.integers(0, 6), st.sampled_from("ab")), max_size=15),
    st.integers(6, 12),
    st.integers(1, 5),
    st.booleans(),
)
def test_revisions_as_of_and_the_horizon_follow_the_rules(read, reports, as_of, horizon, one_sided):
    reports = [(0, 1, "a"), (1, 1, "b"), *reports]
    events = pd.DataFrame({"ref": range(7), "at": range(7), "x": 0})[::-1]
    labels = pd.DataFrame(reports, columns=["ref", "took", "y"])
    keys = {"as_of": as_of, "horizon": horizon, "reported": one_sided and "a"}

    stream = read(events, labels=labels, on="ref", time="at", label_delay="took", **keys)

    expected = [
        by_the_rules(at, [r[1:] for r in reports if r[0] == at], as_of, horizon, one_sided)
        for at in range(7)
    ]
    assert labels_of(stream) == [labels[-1] if labels else (None, np.inf) for labels in expected]
    earlier = [(at, *label) for at, labels in enumerate(expected) for label in labels[:-1]]
    assert revisions(stream) == earlier


def test_the_sba_loans_show_their_share_of_defaults(shared, read):
    path = shared / "data/delayed/loans-sba-california.csv.gz"

    reading = read(path, time="ApprovalDate", label_time="ChgOffDate", class_="Default").reading

    assert (reading.classes, reading.reported) == ({"0": 1_415, "1": 686}, "1")
