import csv
import io
import json
import os
from pathlib import Path

import pandas as pd
import pytest
from river import compose, evaluate, metrics, naive_bayes, stream

import elise
from elise.base.reading.catalogue import table_names
from elise.report.inspection import layouts
from tests.cli.support import command
from tests.lifecycle.support import run
from tests.report.inspection.worlds import BY_HAND, DATED, FEEDBACK, LOANS

READ = {
    "csv": pd.read_csv,
    "csv.gz": pd.read_csv,
    "parquet": pd.read_parquet,
}


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(layouts, "_CELLS_AT_ONCE", 5000)


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name in expected:
        assert found[name].isna().tolist() == expected[name].isna().tolist(), name
        assert found[name].dropna().tolist() == expected[name].dropna().tolist(), name


@pytest.mark.parametrize("ending", READ)
def test_examples_are_exported_with_their_attributes(ending):
    result = run(**LOANS | FEEDBACK["review"], repeats=2)

    exported = elise.export(result, f"out.{ending}", run=2)

    query = "SELECT * FROM examples JOIN attributes_2 USING (example_id) WHERE run_id = 2"
    assert_same(READ[ending](f"out.{ending}"), result.sql(query))
    assert (exported.run_id, exported.rows) == (2, 800)


def test_every_table_and_view_can_be_exported():
    result = run(**LOANS | FEEDBACK["noise"] | {"until": 60}, repeats=2)

    for table in table_names(result.store):
        elise.export(result, f"{table}.parquet", table=table)
        assert_same(pd.read_parquet(f"{table}.parquet"), result.sql(f"SELECT * FROM {table}"))
    elise.export(result, "one.csv", table="episodes", run=2, at=30)
    assert pd.read_csv("one.csv")[["run_id", "at"]].values.tolist() == [[2, 1]]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("world", [LOANS, DATED], ids=["numbers", "date-times"])
def test_a_log_reads_back_and_gives_the_same_run(ending, world):
    first = run(**world)
    elise.export(first, f"log.{ending}", layout="log")

    source = {"file": f"log.{ending}", "time": "time", "label_time": "label_time"}
    source["initial"] = int(first.runs["initial"][0])
    again = run(stream=source, learner=world["learner"], episodes=world["episodes"])

    same = ["classified_at", "predicted_class", "true_class", "fate", "arrived_at"]
    assert_same(again.examples[same], first.examples[same])
    assert_same(*(each.sql("SELECT * FROM attributes_1") for each in (again, first)))


def test_the_examples_read_back_too():
    first = run(**DATED)
    exported = elise.export(first, "examples.csv")

    roles = {"class": "true_class", "time": "classified_at", "label_time": "arrived_at"}
    ignored = [name for name in exported.columns[:-2] if name not in roles.values()]
    again = run(**DATED | {"stream": {"file": "examples.csv", "ignore": ignored} | roles})

    assert again.examples["predicted_class"].equals(first.examples["predicted_class"])
    assert "2024-03-01 03:00:00" in Path("examples.csv").read_text()


@pytest.mark.parametrize(
    "feedback",
    [
        {"verification": 0},
        {"verification": {"distribution": "uniform", "low": 0, "high": 9, "round": True}},
        {"verification": {"distribution": "exponential", "mean": 20}}
        | {"filters": [{"kind": "trackability", "keep": 0.5}]}
        | {"arrivals": {"distribution": "exponential", "mean": 1, "round": True}},
    ],
    ids=["at once", "due at an example's time", "shared times, and labels that never come"],
)
def test_rivers_own_evaluation_of_the_export_gives_our_predictions(feedback):
    source = {"synthetic": "blobs", "attributes": 2, "classes": 3, "spread": 8.0}
    source |= {"initial": 30, "examples": 300}
    result = run(stream=source, learner=naive_bayes.GaussianNB(), **feedback)
    *attributes, _, _, _ = elise.export(result, "river.csv", layout="river").columns

    converters = dict.fromkeys([*attributes, "moment", "delay"], float)
    answers = evaluate.iter_progressive_val_score(
        stream.iter_csv("river.csv", target="class", converters=converters),
        compose.Discard("moment", "delay") | Noting(),
        metrics.Accuracy(),
        moment="moment",
        delay="delay",
    )
    Noting.predictions = []
    assert list(answers)

    assert Noting.predictions[30:] == result.examples["predicted_class"][30:].tolist()


class Noting(naive_bayes.GaussianNB):
    def predict_one(self, x):
        Noting.predictions.append(super().predict_one(x))
        return Noting.predictions[-1]


def test_the_river_layout_counts_events_as_worked_out_by_hand(capsys):
    elise.run(BY_HAND)

    _, out, _ = command(capsys, "export", "elise.db", "--layout", "river")

    # The events are 1, 2, label 1, 3, label 3, 4, 5, 6, label 4, label 6 and label 2.
    assert list(csv.reader(io.StringIO(out))) == [
        ["x", "moment", "delay", "class"],
        ["1", "1", "2", "a"],
        ["2", "2", "9", "b"],
        ["3", "4", "1", "b"],
        ["4", "6", "3", "a"],
        ["5", "7", "6", ""],
        ["6", "8", "2", "b"],
    ]


@pytest.mark.parametrize("layout", layouts.LAYOUTS)
def test_an_export_as_of_a_time_holds_no_later_example_or_class(layout):
    result = run(**BY_HAND)

    elise.export(result, "then.csv", layout=layout, at=4)
    nothing = elise.export(result, "before.parquet", layout=layout, at=0)

    classes = pd.read_csv("then.csv")["true_class" if layout == "examples" else "class"]
    assert classes.fillna("?").tolist() == ["a", "?", "b", "?"]
    assert list(pd.read_parquet("before.parquet")) == nothing.columns and nothing.rows == 0


def test_formulas_stay_text_in_csv_and_exact_in_parquet(capsys):
    names = ["=1+1", 'a"b', "<script>", "@x\x1b[31m", "Fate"]
    frame = pd.DataFrame({name: [name, "-1x", "-", "b"] * 3 for name in names})
    frame["y"] = ["=1+1", "=1+1", "[red]"] * 4
    elise.run({"stream": {"file": frame, "keep": names}, "learner": "majority"})

    status, out, _ = command(capsys, "export", "elise.db", "--out", "out.csv", "--json")
    command(capsys, "export", "elise.db", "--out", "out.parquet")

    with open("out.csv", newline="") as file:
        header, first, second, third, *_ = csv.reader(file)
    assert header[-5:] == ["'=1+1", 'a"b', "<script>", "'@x\x1b[31m", "Fate_2"]
    assert first[-5:] == [*header[-5:-1], "Fate"]
    assert (first[header.index("true_class")], second[-1], third[-1]) == ("'=1+1", "'-1x", "-")
    notes = " ".join(json.loads(out)["notes"])
    assert status == 0 and "apostrophe" in notes and "Fate_2" in notes
    assert pd.read_parquet("out.parquet").iloc[0, -5:].tolist() == names


def test_nothing_is_overwritten_unasked_and_the_base_never(capsys):
    elise.run(BY_HAND, base="base.csv")
    os.symlink("base.csv", "link.csv")
    os.link("base.csv", "twin.csv")
    Path("old.csv").write_text("mine")
    stored = Path("base.csv").read_bytes()

    status, _, err = command(capsys, "export", "base.csv", "--out", "old.csv")
    assert (status, Path("old.csv").read_text()) == (2, "mine") and "exists already" in err
    for name in ("base.csv", "link.csv", "twin.csv", "base.csv-wal"):
        arguments = ("--out", name, "--format", "csv", "--overwrite")
        status, _, err = command(capsys, "export", "base.csv", *arguments)
        assert status == 2 and "is the base itself" in err
    assert Path("base.csv").read_bytes() == stored
    assert command(capsys, "export", "base.csv", "--out", "old.csv", "--overwrite")[0] == 0
    assert len(pd.read_csv("old.csv")) == 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out x.txt", "end the name in .csv"),
        ("--out x.csv --format parquet", "is named as csv"),
        ("--out no/x.csv", "Cannot write"),
        ("--format parquet", "Only CSV can be printed"),
        ("--table episode", "Did you mean 'episodes'?"),
        ("--table runs --layout log", "not both"),
        ("--layout rivr", "Did you mean 'river'?"),
        ("--run 9", "There is no run 9"),
    ],
)
def test_a_mistake_is_explained_and_leaves_no_file(capsys, arguments, message):
    elise.run(BY_HAND)

    status, out, err = command(capsys, "export", "elise.db", *arguments.split())

    assert (status, out, os.listdir()) == (2, "", ["elise.db"])
    assert message in err
