import json
from dataclasses import asdict
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import elise
from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.scenario.sources.data import Data
from elise.streams.static_drift import induce_drift
from elise.streams.stream import UNKNOWN

LOG = """\
at,known,colour,cost,y
3,9,red,1,late
1,2,blue,2,early
2,,green,3,open
1,4,red,4,
5,5,blue,5,early
"""
TIMES = {"time": "at", "label_time": "known"}


def test_the_class_and_both_times_are_never_attributes(read):
    assert read(LOG, **TIMES).schema.names == ["colour", "cost"]


def test_rows_are_played_in_time_order_and_codes_follow_it(read):
    stream = read(LOG, **TIMES)

    assert stream.times.tolist() == [1, 1, 2, 3, 5]
    assert stream.schema.attributes[0].values == ("blue", "red", "green")
    assert stream.codes(0, 5).tolist() == [[0, 2], [1, 4], [2, 3], [1, 1], [0, 5]]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(-3, 3), min_size=1, max_size=300))
def test_rows_of_one_time_keep_their_file_order(read, times):
    frame = pd.DataFrame({"at": times, "x": range(len(times)), "y": "p"})

    stream = read(frame, time="at", class_="y")

    played = stream.codes(0, len(times))[:, 0].tolist()
    assert played == sorted(range(len(times)), key=times.__getitem__)


def test_an_empty_class_or_label_time_is_no_label_and_an_interim_value_is_no_class(read):
    stream = read(LOG, **TIMES)

    examples = stream.examples(0, stream.times)
    assert stream.schema.classes == ("early", "late")
    assert examples.classes.tolist() == [0, UNKNOWN, UNKNOWN, 1, 0]
    assert examples.label_times.tolist() == [2, np.inf, np.inf, 9, 5]


def test_in_a_run_rows_without_a_label_are_neither_delivered_nor_scored():
    Path("log.csv").write_text(LOG)
    scenario = {"stream": {"file": "log.csv", **TIMES}, "episodes": {"every": 1}}
    learned = []

    class Recorder:
        def learn(self, batch):
            pairs = zip(batch.features[:, 1], batch.classes, strict=True)
            learned.extend((batch.now, *pair) for pair in pairs)

        def classify(self, features):
            return ["early"] * len(features)

    for _ in range(2):  # the second run starts at the first row again
        learned.clear()
        result = elise.run(scenario, learner=Recorder, base=":memory:")

        assert learned == [(3, 2, "early"), (6, 5, "early"), (10, 1, "late")]
        assert result.runs["accuracy"].item() == 1 / 2  # the first labelled row is cold
        assert (result.examples["fate"] == "pending").tolist() == [False, True, True, False, False]


def test_rows_do_not_depend_on_how_the_stream_is_cut(read, monkeypatch):
    monkeypatch.setattr("elise.streams.tables.file_stream._FEWEST_ROWS_AT_A_TIME", 4)
    monkeypatch.setattr("elise.streams.tables.file_stream._CELLS_AT_A_TIME", 1)
    stream = read(pd.DataFrame({"x": range(30), "y": ["p", "q"] * 15}))

    for start, stop in [(0, 1), (1, 3), (3, 20), (2, 5), (29, 30), (30, 30), (0, 30)]:
        assert stream.codes(start, stop)[:, 0].tolist() == list(range(start, stop))


def test_classes_are_sorted_text_and_whole_numbers_have_one_spelling(read):
    assert read("x,y\n1,1.0\n2,\n3,1\n4,10\n5,2\n6,01\n").schema.classes == ("01", "1", "10", "2")


def test_codes_are_bytes_only_if_all_attributes_are_nominal_and_complete(read):
    assert read("a,b,y\nu,v,p\nw,v,q\n").codes(0, 2).dtype == np.uint8
    assert read("a,b,y\nu,v,p\nw,,q\n").codes(0, 2).dtype == np.float64
    assert read("a,b,y\nu,1,p\nw,2,q\n").codes(0, 2).dtype == np.float64


def test_nominal_and_numeric_overrule_the_types(read, rows):
    assert rows(read("zip,y\n007,p\n7,q\n", nominal=["zip"])) == [["007", "p"], ["7", "q"]]
    assert rows(read(pd.DataFrame({"x": ["1.5"], "y": "p"}), numeric=["x"])) == [[1.5, "p"]]


def test_examples_counts_from_the_initial_rows_in_time_order(read):
    stream = read(LOG, **TIMES, initial=1, examples=2)

    assert (stream.n_initial, stream.times.tolist()) == (1, [1, 1, 2])
    assert stream.schema.classes == ("early",)


def test_a_column_of_costs_stays_an_attribute_and_one_of_flags_does_not(read):
    text = "Offered,cost,x,y\nyes,0,1,p\nno,1,2,q\n"

    stream = read(text, columns=["offered", "cost"], flags=["offered"])

    columns = stream.examples(0, np.zeros(2)).columns
    assert {name: values.tolist() for name, values in columns.items()} == {
        "offered": [1, 0],
        "cost": [0, 1],
    }
    assert stream.schema.names == ["cost", "x"]
    assert read(text, columns=["cost"], ignore=["cost"]).schema.names == ["Offered", "x"]


def test_initial_domain_and_test_files_share_codes_and_classes(read):
    Path("initial.csv").write_text("code,y\nB2,q\n")
    Path("one.csv").write_text("Y,code\np,007\n,007\n")
    Path("two.csv").write_text("code,y\nC3,r\nB2,p\n")
    files = {"initial_file": "initial.csv", "test_files": ["one.csv", "two.csv"]}

    stream = read("code,y\n007,p\nB2,q\n", drift_points=[2], **files)

    examples = stream.examples(0, np.array([0.0, 1, 2]))
    assert stream.schema.attributes[0].values == ("B2", "007", "C3")
    assert (stream.n_initial, stream.schema.classes) == (1, ("p", "q", "r"))
    assert (examples.codes.ravel().tolist(), examples.concepts.tolist()) == ([0, 1, 0], [1, 1, 2])
    [(_, before)], [(_, after)] = stream.held_out(1.9, 100), stream.held_out(2, 100)
    assert (before.codes.tolist(), before.classes.tolist()) == ([[1]], [0])
    assert (after.codes.tolist(), after.classes.tolist()) == ([[2], [0]], [2, 0])
    assert stream.held_out(5, 100)[0][1] is after


def test_a_test_file_needs_the_attributes_but_not_the_times(read):
    text = "at,x,y\n2024-01-01,1,p\n2024-01-02,2,q\n"
    Path("test.csv").write_text("x,y\n3,q\n")

    stream = read(text, time="at", test_files=["test.csv"])
    assert (stream.dated, stream.held_out(0, 1)[0][1].codes.tolist()) == (True, [[3]])

    Path("test.csv").write_text("z,y\n3,q\n")
    with pytest.raises(EliseError, match=r"test.csv: .*'x', which is not a column"):
        read(text, time="at", test_files=["test.csv"])


def test_an_induced_drift_reorders_the_rows_and_hides_an_attribute(read):
    values = np.random.default_rng(1).normal(size=(300, 3))
    frame = pd.DataFrame(values, columns=["a", "b", "c"]).assign(y=["p", "q"] * 150)
    drift = induce_drift(values, read(frame).schema.attributes, 7)

    stream = read(frame, induced_drift=True, seed=7)

    examples = stream.examples(0, np.arange(300.0))
    assert np.array_equal(examples.codes, np.delete(values, drift.dropped, 1)[drift.order])
    assert np.array_equal(examples.classes, drift.order % 2)
    assert (stream.drift_rows, examples.concepts.tolist()) == ((150,), drift.concepts.tolist())
    repeats = [Data(file=frame, induced_drift=True).build(Seeds(1, n)).rows for n in (0, 0, 1)]
    assert np.array_equal(*repeats[:2]) and not np.array_equal(*repeats[1:])


def test_identifiers_and_empty_columns_are_left_out_unless_kept(read):
    ids = np.arange(100)
    frame = pd.DataFrame({"loan_id": ids, "name": ids.astype(str), "void": np.nan, "age": ids})
    frame["y"] = ids % 2

    stream = read(frame)

    assert stream.schema.names == ["age"]
    assert [column.name for column in stream.reading.left_out] == ["loan_id", "name", "void"]
    assert read(frame, keep=["name"]).schema.names == ["name", "age"]


@pytest.mark.parametrize(
    ("columns", "keys", "message"),
    [
        ({"x": 1, "y": np.arange(2_000) / 7}, {}, "the limit is 1,000.*not amounts"),
        ({"x": 1, "y": np.arange(300) % 30 / 7}, {}, "looks like an amount"),
        ({"x": np.arange(100_001).astype(str), "y": 1}, {"keep": "x", "class_": "y"}, "100,000"),
        ({"x": np.arange(99).astype(str), "y": 1}, {"class_": "y"}, "no attribute is left"),
        ({"x": range(30), "y": "done"}, {}, "its only value is 'done'"),
        ({"x": [1], "y": None}, {}, "no row has a class"),
        ({"x": [1, np.inf], "y": 1}, {}, r"row 1 \(index 1\).*infinite"),
        ({"amount": [1], "y": 1}, {"ignore": ["amuont"]}, "Did you mean 'amount'.*amount, y"),
        ({"x": [1], "at": 1}, {"time": "at"}, "By default the class is the last column"),
        ({"x": [1], "y": 1}, {"initial": 1}, "leaves none to classify"),
        ({"x": [1], "y": 1}, {"label_time": "x"}, "label_time needs time"),
        ({"x": [1], "y": 1}, {"time": "x", "horizon": 3}, "horizon needs label_time"),
        ({"x": [1], "y": 1}, {"labels": "a.csv"}, "labels and on go together"),
        ({"x": [1], "y": 1}, {"label_time": "x", "label_delay": "x"}, "not both"),
        ({"x": [1], "y": 1}, {"label_delay": "x", "delay_unit": "m"}, "should be w, d, h, min"),
        ({"x": range(30), "y": [1, None] * 15}, {}, "one class leaves nothing.*set reported"),
        ({"x": [1], "y": 1}, {"drift_points": [3, 2]}, "in order"),
        ({"x": [1], "y": 1}, {"test_files": ["a", "b"]}, "one file for each concept"),
        ({"x": [1], "y": 1}, {"timezone": "Paris"}, "should be a time zone"),
    ],
)
def test_what_cannot_be_a_stream_is_refused_with_the_cause(read, columns, keys, message):
    with pytest.raises(EliseError, match=message):
        read(pd.DataFrame(columns), **keys)


def test_the_reading_says_how_the_file_was_understood(read):
    reading = read(LOG, **TIMES, ignore=["cost"]).reading

    assert reading.lines() == [
        "log.csv: 5 rows (text separated by commas)",
        "  class       y: 'early' 66.7% (2), 'late' 33.3% (1)",
        "  no label    40.0% of the rows (2)",
        "  time        at: 1 to 5 (plain numbers)",
        "  label time  known",
        "  delay       median 1, 10% to 90% from 0.2 to 5, all from 0 to 6",
        "              'early': median 0.5, 10% to 90% from 0.1 to 0.9, all from 0 to 1",
        "              'late': median 6, 10% to 90% from 6 to 6, all from 6 to 6",
        "  as of       9",
        "  horizon     6, fitted: 95% of the slowest class's labels come within it",
        "  nominal     colour (3 values)",
        "  ignored     cost",
        "  note        Taken as still open: 'open', with no label time in any row.",
    ]
    assert json.loads(json.dumps(asdict(reading), allow_nan=False))["labels_missing"] == 2


@pytest.mark.parametrize("library", ["pyarrow", "polars"])
def test_arrow_and_polars_tables_read_as_the_dataframe_does(read, rows, library):
    module = pytest.importorskip(library)
    convert = module.from_pandas if library == "polars" else module.table
    events = pd.DataFrame(
        {
            "id": [3, 1, 2],
            "at": pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-03"]),
            "shop": pd.Categorical(["b", "a", "b"]),
            "town": ["Rye", None, "Ely"],
            "items": pd.array([1, None, 4], "Int64"),
        }
    )
    labels = pd.DataFrame({"id": ["1", "3"], "known": [date(2024, 1, 9)] * 2, "y": [True, False]})

    stream = read(convert(events), labels=convert(labels), on="id", **TIMES)

    assert rows(stream) == [
        ["b", "Rye", 1, "False"],
        ["a", None, None, "True"],
        ["b", "Ely", 4, None],
    ]
    assert ((stream.label_times - stream.times) / 86_400).tolist() == [8, 7, np.inf]
