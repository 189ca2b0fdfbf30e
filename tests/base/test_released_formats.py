"""A base of every released format opens whole. The stored files must never be changed."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import elise
from elise.base.store import Store
from tests.lifecycle.support import column


@pytest.fixture
def old():
    return shutil.copy(Path(__file__).with_name("format-1.db"), "old.db")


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


def test_the_schema_does_not_change_without_a_new_format_version(old):
    Store("new.db", write=True).close()

    def schema(path):
        with closing(sqlite3.connect(path)) as base:
            return base.execute("pragma user_version").fetchone()[0], {
                " ".join(sql.split())
                for name, sql in base.execute("select name, sql from sqlite_master")
                if sql and not name.startswith(("stream_", "attributes_"))
            }

    assert schema("new.db") == schema(old)
