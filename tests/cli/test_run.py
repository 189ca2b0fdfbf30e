import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import elise
from elise.core.shipped import shipped
from elise.scenario.loading import load_scenario
from tests.cli.support import command

SMALL = ("no-drift", "--set", "stream.examples=600", "--set", "until=1001")
LEARNER = """
class Mine:
    def learn(self, batch):
        {}

    def classify(self, features):
        return ["c1"] * {}
"""


def test_the_summary_shows_the_stored_figures(capsys):
    status, out, _ = command(capsys, "run", *SMALL)

    run = elise.open().runs.iloc[0]
    assert status == 0
    assert f"Accuracy     {run.accuracy:.1%} of 600 examples" in out
    assert f"{run.test_accuracy:.1%}; the Bayes rate is 78.6%" in out
    assert f"{run.arrived} arrived, {run.pending} pending" in out


def test_json_goes_to_standard_output_alone(capsys):
    _, out, _ = command(capsys, "run", *SMALL, "--set", "repeats=2", "--json")

    runs = json.loads(out)["runs"]
    assert [run["accuracy"] for run in runs] == elise.open().runs.accuracy.tolist()
    assert runs[0]["settings"]["stream"]["examples"] == 600


def test_labels_spent_stand_beside_the_budget(capsys):
    active = ("--set", "active={strategy='random', budget=0.1}")

    _, one, _ = command(capsys, "run", *SMALL, *active, "--set", "episodes.every=200")
    _, sweep, _ = command(capsys, "run", *SMALL, *active, "--set", "sweep.seed=[1, 2]")

    assert f"Spent        {elise.open().runs.spent[0]} of 600 offered" in one
    assert one.count("budget 10.0%") == 1
    assert sweep.count("budget 10.0%") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["two-drift"], "Did you mean 'two-drifts'"),
        ([*SMALL, "--set", "verification.maen=5"], "Did you mean 'mean'"),
        ([*SMALL, "--set", "verification.mean=-5"], "zero or more"),
        ([*SMALL, "--set", "verification.mean=nan"], "finite"),
        ([*SMALL, "--set", "stream={file='absent.csv'}"], "absent.csv"),
        ([*SMALL, "--set", "learner.name=short.py:Mine"], "returned 3 classes"),
        ([*SMALL, "--set", "learner.name=raising.py:Mine"], 'raising.py", line 4'),
        ([*SMALL, "--base", "short.py"], "no ELISE base"),
    ],
)
def test_a_mistake_exits_with_2_and_leaves_the_stored_runs(capsys, arguments, message):
    Path("short.py").write_text(LEARNER.format("pass", 3))
    Path("raising.py").write_text(LEARNER.format("1 / 0", "len(features)"))
    command(capsys, "run", *SMALL)

    def stored():
        with sqlite3.connect("elise.db") as base:
            return [line for line in base.iterdump() if "failures" not in line]

    before = stored()

    status, out, err = command(capsys, "run", *arguments)

    assert (status, out) == (2, "")
    assert message in err
    assert "Traceback" not in err
    assert stored() == before


def test_names_stay_text_in_the_terminal(capsys):
    _, out, _ = command(capsys, "run", *SMALL, "--set", 'name="[red]\\u001b[2J"')

    assert out.startswith("[red]\\x1b[2J: cd3")


@pytest.mark.parametrize("name", shipped("scenarios"))
def test_every_built_in_scenario_is_listed_and_plays(capsys, name):
    scenario = load_scenario(name)
    if scenario.sweep:  # one point of it
        from elise.studies.sweeping.sweep import variants_of

        scenario = variants_of(scenario)[-1].scenario

    run = elise.run(scenario, base=":memory:", set={"repeats": 1, "record": "summary"}).runs.iloc[0]

    assert run.arrived + run.unselected + run.untrackable + run.pending == run.examples
    assert 0.2 < run.accuracy < 1
    assert len(json.loads(command(capsys, "scenarios", "--json")[1])[name]) > 30


def test_output_is_utf_8_whatever_the_system_prefers():
    words = [sys.executable, "-m", "elise", "run", *SMALL, "--set", "learner.name=majority"]

    done = subprocess.run(
        words, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )

    assert done.returncode == 0
    assert "█" in done.stdout.decode("utf-8")


def test_help_imports_no_slow_library():
    slow = {"numpy", "pandas", "numba", "scipy", "sqlalchemy", "pydantic", "matplotlib", "simpy"}
    code = "import sys, elise.cli.main; print(*sys.modules)"

    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )

    assert "elise.cli.run" in loaded.stdout.split()
    assert not slow & set(loaded.stdout.split())
