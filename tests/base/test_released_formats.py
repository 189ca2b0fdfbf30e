"""A base of every released format opens whole. The stored files must never be changed."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import elise
from elise.base import schema
from elise.base.store import Store
from tests.lifecycle.support import column

SMALL = {"stream": {"synthetic": "loans", "examples": 60}, "learner": "majority"}


def copy_of(name):
    return shutil.copy(Path(__file__).with_name(name), name)


@pytest.fixture
def old():
    return copy_of("format-1.db")


@pytest.fixture
def busy():
    """Runs with provisional labels, reviewers and a strategy, and two summaries."""
    return copy_of("format-1-feedback.db")


def contents(path):
    """Return the rows of every table and view, as any SQLite client sees them."""
    with closing(sqlite3.connect(path)) as base:
        base.row_factory = sqlite3.Row
        names = base.execute("SELECT name FROM sqlite_master WHERE type != 'index'").fetchall()
        return {
            name: [dict(row) for row in base.execute(f"SELECT * FROM {name}")] for (name,) in names
        }


def layout(path):
    with closing(sqlite3.connect(path)) as base:
        return base.execute("PRAGMA user_version").fetchone(), {
            name: (
                base.execute(f"PRAGMA table_info({name})").fetchall()
                if kind == "table"
                else " ".join(sql.split())
            )
            for kind, name, sql in base.execute("SELECT type, name, sql FROM sqlite_master")
            if sql and not name.rpartition("_")[2].isdigit()
        }


def test_format_1_reads_as_it_was_written(old):
    base = elise.open(old)

    examples = base.examples.query("run_id == 1")
    assert base.runs.scenario.tolist() == ["on-paper", "loans"]
    assert column(examples, "true_class") == ["b", "a", "b", None, "a", "b"]
    assert column(examples, "predicted_class") == list("aabbbb")
    assert column(examples, "arrived_at") == [2, 6, 3, 8, 8, 6]
    assert base.runs.accuracy[0] == 3 / 5
    assert len(base.deliveries.query("run_id == 1")) == 7
    assert column(base.attributes(1), "size") == [1.5, None, 2, 3, 4, 5]
    assert column(base.attributes(1), "colour") == ["red", "blue", None, "red", "red", "blue"]
    assert len(base.examples.query("run_id == 2")) == 300
    assert base.episodes.query("run_id == 2")["at"].tolist() == [1, 51, 101, 151, 201, 251]


def test_format_1_takes_new_runs_and_can_be_reported_on(old):
    before = elise.open(old).examples

    elise.run("loans", base=old, learner="majority", set={"stream.examples": 100})
    elise.open(old).report("old.html")

    assert elise.open(old).examples[: len(before)].equals(before)
    assert "on-paper" in Path("old.html").read_text()


def as_elise_sees_it(path, n_runs):
    base = elise.open(path).where(run_id=list(range(1, n_runs + 1)))
    tables = ("runs", "examples", "deliveries", "episodes", "curves", "metrics", "probabilities")
    frames = [getattr(base, name) for name in tables]
    frames += [base.predictions(), base.metrics_over_time(windows=3)]
    inspected = [base.inspect(run, at=at) for run in base.run_ids for at in (None, 70)]
    return [frame.to_json() for frame in frames], repr(inspected)


def test_reading_leaves_format_1_as_it_is_and_an_upgrade_changes_no_value(busy):
    stored, file = contents(busy), Path(busy).read_bytes()

    seen = as_elise_sees_it(busy, n_runs=5)
    assert Path(busy).read_bytes() == file
    elise.run(SMALL, base=busy)

    assert as_elise_sees_it(busy, n_runs=5) == seen
    upgraded = contents(busy)
    for name, rows in stored.items():
        kept = [row for row in upgraded[name] if row.get("run_id", 0) <= 5][: len(rows)]
        assert [{key: row[key] for key in rows[0]} for row in kept] == rows, name


def test_format_1_opens_in_a_folder_that_may_not_be_written_to(busy, monkeypatch):
    seen = elise.open(busy).inspect(1, at=70)
    monkeypatch.setattr("elise.base.store.is_frozen", lambda path: True)

    assert elise.open(busy).inspect(1, at=70) == seen


def test_runs_of_format_1_keep_their_terms(busy):
    base = elise.open(busy)

    # Of two classes, 0.1.0 took the second unless one was named, and it scored cold rows.
    assert base.runs["positive"].tolist() == ["repaid", "default", "repaid", "repaid", "repaid"]
    assert base.runs.loc[0, ["score_from", "mature_after", "guesses"]].tolist() == [10, 10, 1]
    assert json.loads(base.runs["costs"][0]) == [[0, "amount"], [5, 0]]
    again = base.metrics_over_time(windows=1).query("reading == 'true'")
    again = again[~again["metric"].isin(["mcc", "g_mean", "kappa_m"])]  # 0.1.0 had none of these
    stored = base.metrics.query("reading == 'true' and run_id <= 3")
    assert again["value"].tolist() == pytest.approx(stored["value"].tolist(), nan_ok=True)


def test_a_kill_during_the_upgrade_leaves_format_1_whole(busy):
    stored = contents(busy)
    program = f"""
import os
from elise.base import schema, store
base = store.Store({busy!r}, write=True)
base.connection.exec_driver_sql("PRAGMA cache_size = 1")  # so that changes reach the disk
complete = schema.complete
schema.complete = lambda raw: (complete(raw), os._exit(9))
base.add_runs([])
"""
    environment = os.environ | {"PYTHONPATH": str(Path(elise.__file__).parents[1])}

    assert subprocess.run([sys.executable, "-c", program], env=environment).returncode == 9

    assert len(elise.open(busy).runs) == 5
    assert contents(busy) == stored
    assert elise.run(SMALL, base=busy).run_ids == [6]


def test_a_write_that_fails_takes_the_upgrade_back(busy):
    with Store(busy, write=True) as store:
        with pytest.raises(KeyError), store.writing():
            raise KeyError

        assert store.rows("SELECT positive FROM runs")[0] == {"positive": "repaid"}
    assert layout(busy)[0] == (1,)


def test_format_2_reads_as_it_was_written():
    base = elise.open(copy_of("format-2.db"))

    predictions = base.predictions()
    assert column(predictions, "prediction") == [None, None, "a", "a", "b", "b"]
    assert column(predictions, "label") == ["a", "b", "b", "a", None, "b"]
    assert base.runs.loc[0, ["cold", "scored", "accuracy"]].tolist() == [2, 3, 2 / 3]


def test_the_schema_does_not_change_without_a_new_format_version(old):
    Store("new.db", write=True).close()
    elise.run(SMALL, base=old)

    released = copy_of(f"format-{schema.FORMAT_VERSION}.db")
    assert layout("new.db") == layout(released) == layout(old)
