"""A base that is sound is never called damaged."""

import math
import sqlite3

import pytest

import elise
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.base.storing import connection

SMALL = {"stream": {"synthetic": "line", "examples": 2000}, "learner": "majority"}


class Takes:
    def __init__(self, most, missing):
        pass

    def learn(self, batch):
        pass

    def classify(self, features):
        return ["0"] * len(features)


def test_settings_that_are_infinite_or_nan_are_json_that_sqlite_reads():
    result = elise.run(SMALL, learner={"name": Takes, "most": math.inf, "missing": math.nan})

    found = result.sql("SELECT json_extract(settings, '$.learner.most') AS most FROM runs")

    assert found["most"].tolist() == [math.inf]
    assert math.isnan(RunRow(result.store, 1).settings["learner"]["missing"])


@pytest.fixture
def as_a_guest(monkeypatch):
    """Readers may not write to the folder, and the owner may."""
    elise.run(SMALL)
    monkeypatch.setattr("elise.base.store.is_frozen", lambda path: True)


def test_a_reader_of_a_read_only_folder_sees_the_runs_that_are_added(as_a_guest):
    base = elise.open()
    assert len(base.sql("SELECT * FROM runs")) == 1

    elise.run(SMALL | {"seed": 2})

    assert len(base.sql("SELECT * FROM runs")) == 2
    assert len(base.examples) == 4000


def test_a_reader_that_is_overtaken_by_a_writer_is_told_so(as_a_guest):
    with Store("elise.db") as store:
        store.rows("SELECT * FROM runs")
        elise.run(SMALL | {"seed": 2})

        with pytest.raises(elise.EliseError, match="The base is sound"):
            store.rows("SELECT count(*) FROM classifications")


def test_an_old_sqlite_is_named_before_anything_is_played(monkeypatch):
    monkeypatch.setattr(connection.sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")

    with pytest.raises(elise.EliseError, match=r"SQLite 3\.34\.1, and a base needs 3\.37"):
        elise.run(SMALL, progress=lambda *_: pytest.fail("it was played"))


def test_a_run_records_its_cpu_time_and_memory_and_still_replays():
    run = elise.run(SMALL | {"record": "summary"}).runs.iloc[0]

    assert 0 < run["cpu_seconds"] < 60
    assert run["peak_memory"] > 10**7
    assert elise.replay("elise.db", 1).runs["replay_of"].tolist() == [1]
