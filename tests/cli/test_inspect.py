import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest

import elise
from elise.cli.inspection.chart import chart
from tests.cli.support import command
from tests.report.inspection.worlds import BY_HAND, DATED, DRIFTS, FEEDBACK, LOANS

VIEWS = ["", "--run 1", "--example 2", "--rules", "--example 3 --at {at}", "--at {at}"]


def shown(capsys, arguments=""):
    status, out, err = command(capsys, "inspect", "elise.db", *arguments.split())
    assert (status, err) == (0, "")
    return out


def test_a_base_of_one_run_shows_that_run(capsys):
    elise.run(DRIFTS)

    out = shown(capsys)

    assert out.startswith("1 run in 1 study.\n\nRun 1 of")
    for title in ("Settings", "Accuracy", "Metrics", "Fate", "Latency", "Episodes", "After each"):
        assert f"\n\n{title}" in out
    assert re.search(r"batch +concept 1 +concept 2 +concept 3 +retained +purged +held-out", out)
    assert max(map(len, out.splitlines())) <= 110


def test_an_example_reads_as_a_story(capsys):
    elise.run(BY_HAND)

    assert shown(capsys, "--example 4").split("\n\n")[2].splitlines()[3:] == [
        " 4  classified as a by the classifier of episode 1",
        " 6  verified by the oracle",
        " 6  reached the base as a",
        " 7  learned as a in episode 3",
    ]


def test_the_budget_and_the_strategy_show(capsys):
    examples = elise.run(LOANS | FEEDBACK["strategy"]).examples
    bought = examples.query("queried == 1")["example_id"]

    assert re.search(rf"Labels bought: {len(bought)} of .* budget of 30.0%", shown(capsys))
    assert "label bought" in shown(capsys, f"--example {bought.iloc[0]}")


def test_many_runs_stay_readable(capsys):
    elise.run(LOANS | {"name": "grid"}, sweep={"verification.mean": [5, 50]}, jobs=1)
    with closing(sqlite3.connect("elise.db")) as base, base:
        names = ", ".join(row[1] for row in base.execute("PRAGMA table_info(runs)") if row[0])
        for _ in range(10):
            base.execute(f"INSERT INTO runs ({names}) SELECT {names} FROM runs")

    out, listed = shown(capsys), json.loads(shown(capsys, "--json --limit 0"))

    assert out.startswith("2,048 runs in 1 study.")
    assert "the latest 50" in out and "verification.mean" in out
    assert len(out.splitlines()) < 70
    assert [run["run_id"] for run in listed["runs"]] == list(range(1, 2049))


def test_failures_are_shown_and_a_study_can_be_picked(capsys):
    class Broken:
        def __init__(self, fail):
            self.fail = fail

        def learn(self, batch):
            assert not self.fail, "out of order"

        def classify(self, features):
            return ["a"] * len(features)

    elise.run(BY_HAND, set={"repeats": 2})
    with pytest.warns(RuntimeWarning):
        sweep = {"learner.fail": [False, True]}
        elise.run(BY_HAND | {"name": "mine"}, learner=Broken, sweep=sweep, jobs=1)

    out, base = shown(capsys), elise.inspect("elise.db")

    assert out.startswith("3 runs in 2 studies; 1 more failed.")
    assert "learner.fail = true" in out and "out of order" in out
    assert elise.inspect("elise.db", study=base.studies[0]["study"]).n_runs == 2
    assert elise.inspect("elise.db", at=5).run.run_id == 3


@pytest.mark.parametrize("form", ["", " --json"])
def test_a_dated_run_never_shows_unix_seconds(capsys, form):
    elise.run(DATED)

    for view in VIEWS:
        out = shown(capsys, view.format(at="2024-03-12T06:00") + form)
        assert not re.search(r"(?<![\w.])1,?7\d\d,?\d{3},?\d{3}|1\.7\d*e\+09", out)
        assert "2024-03-" in out or (not view and form)
        assert not form or json.loads(out)


def test_names_stay_text(capsys):
    names = ["<script>", 'a"b', "$x_$", "[red]", "=1+1", "\x1b[2Jgone"]
    frame = pd.DataFrame(dict.fromkeys(names[:2], names * 20) | {"y": names * 20})
    source = {"file": frame, "keep": names[:2]}
    elise.run({"name": "[bold]\x1b[1m", "stream": source, "learner": "tree", "verification": 1})

    outs = [shown(capsys, view.format(at=50).replace("example 2", "example 40")) for view in VIEWS]

    assert not any("\x1b" in out for out in outs)
    assert all("[bold]\\x1b[1m" in out for out in outs)
    assert all(name in out for name in [*names[:-1], "\\x1b[2Jgone"] for out in outs[:4])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.db", "There is no base"),
        ("--run 0", "There is no run 0. Give one from 1 to 1."),
        (f"--run {2**70}", "There is no run"),
        (f"--example {2**70}", "has no example"),
        ("--rules", "used the learner 'latest-label'"),
        ("--rules --example 1", "one at a time"),
        ("--study other", "has no study 'other'"),
    ],
)
def test_a_mistake_is_explained(capsys, arguments, message):
    elise.run(BY_HAND)

    status, out, err = command(capsys, "inspect", *arguments.split())

    assert (status, out) == (2, "") and message in err


def test_inspecting_imports_no_slow_library():
    elise.run(DRIFTS)
    program = """
import sys
from elise.cli.main import app
for view in "", "--run 1", "--at 500", "--example 400":
    app(["inspect", *view.split()], standalone_mode=False)
app(["sql", "elise.db", "select 1"], standalone_mode=False)
# Typer imports pydantic by itself, so the check is for our own models.
slow = {"pandas", "elise.scenario", "numba", "scipy", "pyarrow"}
sys.exit(" ".join(slow & set(sys.modules)) or 0)
"""

    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")


def test_the_chart_puts_each_share_at_its_height_and_time():
    rows = chart([0, 21, 42, 63], {"*": [0.5, 1.0, None, 0.75]}, marks=[42], ends=("a", "z"))

    assert rows[0] == "100% +" + " " * 21 + "*" * 21 + "|"
    assert rows[5] == " 75% +" + " " * 42 + "|" + " " * 20 + "*"
    assert rows[10] == " 50% +" + "*" * 21 + " " * 21 + "|"
    assert rows[11].split() == ["a", "z"]
