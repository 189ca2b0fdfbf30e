import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import elise
from tests.studies.support import LEARNER, SMALL, command, stored, write, write_data

ACTIVE = {"learner": {"name": "parzen", "window": 50}, "active": {"budget": 0.2}, "episodes": {}}


def run_on_files():
    learner = write("mine.py", LEARNER) + ":Constant"
    elise.run({"stream": write_data("data.csv", 4), "learner": learner, "record": "summary"})


@pytest.mark.parametrize("scenario", [SMALL, SMALL | ACTIVE])
def test_a_replay_gives_the_examples_that_the_run_would_have_recorded(scenario):
    scenario = scenario | {"repeats": 2}
    elise.run(scenario, sweep={"verification": [3, 30]}, jobs=1)
    whole = elise.run(scenario | {"verification": 30}, base=":memory:").examples

    replayed = elise.replay("elise.db", 4)

    expected = whole.query("run_id == 2").assign(run_id=5).reset_index(drop=True)
    pd.testing.assert_frame_equal(replayed.examples, expected)
    assert replayed.runs.replay_of.tolist() == [4]
    assert elise.replay("elise.db", 5).runs.replay_of.tolist() == [4]


def test_a_replay_is_neither_compared_twice_nor_taken_for_a_run_of_the_sweep(capsys):
    sweep = {"learner": ["majority", "latest-label"]}
    elise.run(SMALL | {"repeats": 6}, sweep=sweep, jobs=1)
    command("compare", "elise.db", "--json")
    before = json.loads(capsys.readouterr().out)

    elise.replay("elise.db", 1)

    command("compare", "elise.db", "--json")
    after = json.loads(capsys.readouterr().out)
    assert (after["ranks"], after["pairs"]) == (before["ranks"], before["pairs"])
    assert elise.run(SMALL | {"repeats": 6}, sweep=sweep).run_ids == list(range(1, 13))


def test_a_run_on_a_universe_object_can_be_replayed():
    stream = {"universes": [elise.read_universe("u2")], "examples": 300}
    first = elise.run(SMALL, stream=stream)

    assert elise.replay("elise.db", 1).runs.accuracy[0] == first.runs.accuracy[0]


@pytest.mark.parametrize(
    ("file", "old", "new", "accuracy"),
    [("data.csv", "1,yes", "1,no", 37 / 39), ("mine.py", "answer=0", "answer=1", 4 / 39)],
)
def test_a_replay_that_differs_says_how_names_the_file_and_stores_nothing(
    file, old, new, accuracy, capsys
):
    run_on_files()
    before = stored("elise.db")
    write(file, Path(file).read_text().replace(old, new))

    assert command("replay", "elise.db", 1) == 1

    said = capsys.readouterr().out
    assert f"runs.accuracy: stored {35 / 39:.10g}, replayed {accuracy:.10g}" in said
    assert f"{file} has changed" in said
    assert stored("elise.db") == before
    with pytest.raises(elise.EliseError, match=r"differs"):
        elise.replay("elise.db", 1)


def test_one_wrong_point_of_a_curve_is_found(capsys):
    elise.run(SMALL, sweep={"seed": [1]})
    with closing(sqlite3.connect("elise.db")) as base, base:
        base.execute("UPDATE curve_counts SET correct = correct + 1 WHERE point = 7")

    assert command("replay", "elise.db", 1, "--json") == 1

    [found] = json.loads(capsys.readouterr().out)["differences"]
    assert (found["table"], found["column"], found["rows"]) == ("curves", "correct", 1)
    assert found["stored"] == found["replayed"] + 1


def test_an_edit_that_changes_no_result_is_named_all_the_same(capsys):
    run_on_files()
    write("mine.py", LEARNER + "# a comment")

    assert command("replay", "elise.db", 1) == 0
    assert "mine.py has changed" in capsys.readouterr().out


def test_a_file_that_has_moved_is_named_and_can_be_given_anew(capsys):
    run_on_files()
    os.rename("data.csv", "moved.csv")

    assert command("replay", "elise.db", 1) == 2
    assert "data.csv, which is no longer there" in capsys.readouterr().err
    assert command("replay", "elise.db", 1, "--set", "stream.file=moved.csv") == 0


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (1, r"used Python objects \(DataFrame\)"),
        (2, r"no run 2\. Give one from 1 to 1"),
        (2**70, "no run"),
    ],
)
def test_what_cannot_be_replayed_is_refused(run, message):
    elise.run({"learner": "majority"}, stream=pd.read_csv(write_data("data.csv", 4)))

    with pytest.raises(elise.EliseError, match=message):
        elise.replay("elise.db", run)
