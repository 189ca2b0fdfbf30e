"""Real workers, and a real Dask cluster on 127.0.0.1."""

import importlib
import json
import os
import pickle
import socket
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import elise
from elise.core import version
from elise.learners.baselines import Majority
from elise.studies.identity.fingerprints import Inputs
from elise.studies.sweeping.sweep import variants_of
from elise.studies.sweeping.tasks import tasks_of
from elise.studies.workers import cluster as cluster_module
from elise.studies.workers.kit import Kit
from tests.studies.support import (
    LEARNER,
    PICKER,
    SMALL,
    query,
    stored,
    wait_until,
    write,
    write_data,
    write_helped,
)

# Run in each Dask worker: it may not open, list or import what lies in a test's folder.
NO_SHARED_DISK = """
import os, sys

def refuse(event, arguments):
    if event in ("open", "os.listdir") and "private" in str(arguments[0]):
        if str(arguments[0]).startswith({tests!r}) and not str(arguments[0]).startswith({own!r}):
            raise FileNotFoundError(2, "not on this machine", arguments[0])

sys.addaudithook(refuse)
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    guard = NO_SHARED_DISK.format(tests=str(folder.parent), own=str(folder))
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", "scheduler.json"]
    worker = ["worker", "--nworkers", "2", "--nthreads", "1"]
    worker += ["--preload", write(folder / "guard.py", guard)]
    settings = {"TMPDIR": str(folder), "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0"}
    settings |= {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *role, *common],
            cwd=folder,
            env=os.environ | settings,
            stderr=subprocess.DEVNULL,
        )
        for role in (["scheduler", "--port", "0"], worker)
    ]
    try:
        file = folder / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        yield json.loads(file.read_text())["address"]
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


def mixed_study():
    """Files, their neighbours, and Python objects from a module that no worker has."""
    elise.write_universe(elise.read_universe("u1"), write("private/u.toml", ""), overwrite=True)
    delay = write("private/delays.py", "def delay(example, rng): return 5 * rng.random()")
    write("private/pair.names", "a, b.\nx: 1, 2.\n")
    offset = 2

    class Local:
        def learn(self, batch):
            self.last = batch.classes[-1]

        def classify(self, features):
            return [self.last] * len(features)

    return {
        "repeats": 3,
        "sweep": {
            "stream": [
                {"file": write_data("private/data.csv", 9)},
                {"file": write("private/pair.data", "1,a\n2,b\n2,a\n" * 9)},
                {"universes": ["private/u.toml"], "examples": 200},
            ],
            "learner": ["majority", write_helped("private", 1), Local],
            "verification.distribution": [f"{delay}:delay", lambda example, rng: offset],
        },
    }


def test_one_worker_two_workers_and_a_cluster_give_the_same_rows_in_the_same_order(cluster):
    study = mixed_study()

    elise.run(study, base="one.db", jobs=1)
    elise.run(study, base="two.db", jobs=2)
    elise.run(study, base="cluster.db", cluster=cluster)

    assert len(stored("one.db")) == 54
    assert stored("two.db") == stored("one.db")
    assert stored("cluster.db") == stored("one.db")


def test_a_cluster_uses_the_files_of_this_sweep_and_not_those_of_the_last(cluster, tmp_path):
    accuracies = []
    for answer in (0, 1):
        scenario = {"stream": write_data("private/data.csv", 4)}
        scenario["learner"] = write_helped("private", answer)
        result = elise.run(scenario, sweep={"seed": range(4)}, cluster=cluster)
        accuracies.append(set(result.runs.accuracy))

    assert accuracies == [{35 / 39}, {4 / 39}]
    wait_until(lambda: not list(tmp_path.parent.glob("cluster*/**/elise-*")), seconds=20)


@pytest.mark.parametrize("where", ["here", "cluster"])
def test_workers_get_the_callers_configuration_and_the_values_that_it_gave_to_a_module(
    where, request, monkeypatch
):
    from sklearn import config_context

    how = {"jobs": 2} if where == "here" else {"cluster": request.getfixturevalue("cluster")}
    write("private/dials.py", "ON = 0\ndef on(): return ON")
    pick = "dials.on() * sklearn.get_config()['enable_metadata_routing']"
    learner = write("private/mine.py", PICKER.format(head="import dials, sklearn", pick=pick))
    scenario = {"stream": write_data("private/data.csv", 4), "learner": f"{learner}:Picker"}
    monkeypatch.syspath_prepend(Path("private").absolute())
    monkeypatch.delitem(sys.modules, "dials", raising=False)
    importlib.import_module("dials").ON = 1

    with config_context(enable_metadata_routing=True):
        elise.run(scenario, sweep={"seed": [1]}, base="one.db", jobs=1)
        routed = elise.run(scenario, sweep={"seed": [1]}, **how)

    assert routed.runs.accuracy.tolist() == [4 / 39]
    assert stored("elise.db") == stored("one.db")
    if where == "cluster":  # whose workers outlive a sweep
        assert elise.run(scenario, sweep={"seed": [1]}, **how).runs.accuracy.min() == 35 / 39


@pytest.mark.parametrize("where", ["here", "cluster"])
def test_a_worker_that_dies_loses_nothing_and_a_run_that_always_kills_it_fails(where, request):
    how = {"jobs": 2} if where == "here" else {"cluster": request.getfixturevalue("cluster")}
    name, file = write("mine.py", LEARNER) + ":Constant", str(Path("mine.py").absolute())
    learners = [
        {"name": name, "label": "sound"},
        {"name": name, "label": "dies once", "dies_once": str(Path("died").absolute())},
        {"name": name, "label": "dies always", "dies_while": file},
        {"name": name, "label": "raises", "fails_while": file},
        {"name": name, "label": "last"},
    ]

    with pytest.warns(RuntimeWarning, match=r"2 of 5 runs failed"):
        result = elise.run(SMALL, sweep={"learner": learners}, **how)

    played = [json.loads(variant)["learner"] for variant in result.runs.variant]
    errors = {json.loads(row.variant)["learner"]: row for row in result.failures.itertuples()}
    assert Path("died").exists()
    assert sorted(played) == ["dies once", "last", "sound"]
    assert "The worker died each time" in errors["dies always"].error
    assert f'File "{file}"' in errors["raises"].traceback


def test_workers_find_a_mistake_before_anything_is_stored(cluster):
    with pytest.raises(elise.EliseError, match=r"(?s)window is 0.*learner.window = 0"):
        elise.run(SMALL, sweep={"learner.window": [5, 6, 7, 0]}, cluster=cluster)

    assert not Path("elise.db").exists()


def test_a_library_that_the_workers_lack_is_named(cluster, monkeypatch):
    monkeypatch.setitem(sys.modules, "only_here", SimpleNamespace(Majority=Majority))

    with pytest.raises(elise.EliseError, match=r"On a worker: Cannot import 'only_here'"):
        elise.run(SMALL, sweep={"learner": ["only_here:Majority"]}, cluster=cluster)


def test_workers_with_another_version_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(version, "__version__", "99")

    with pytest.raises(elise.EliseError, match=r"has ELISE \d.*, and this is 99"):
        elise.run(SMALL, sweep={"seed": [1]}, cluster=cluster)

    assert not Path("elise.db").exists()


def test_a_scheduler_that_does_not_answer_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"

        with pytest.raises(elise.EliseError, match=r"Cannot reach a Dask scheduler"):
            elise.run(SMALL, sweep={"seed": [1]}, cluster=address)


def test_an_object_that_cannot_be_pickled_is_refused_where_workers_were_asked_for():
    lock = threading.Lock()
    scenario = SMALL | {"verification": {"distribution": lambda example, rng: lock.locked() + 1}}

    with pytest.raises(elise.EliseError, match=r"cannot be sent to workers"):
        elise.run(scenario, sweep={"seed": [1, 2]}, jobs=2)


def test_a_sweep_that_turns_out_long_moves_to_workers_by_itself(monkeypatch):
    from elise.studies.sweeping import player
    from elise.studies.workers.dispatch import Dispatcher

    given, start = [], Dispatcher.__init__
    monkeypatch.setattr(player, "time", SimpleNamespace(monotonic=count(step=0.01).__next__))
    monkeypatch.setattr(player, "_SECONDS_WORTH_WORKERS", 0)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setattr(
        Dispatcher, "__init__", lambda *args: given.append(len(args[3])) or start(*args)
    )

    elise.run(SMALL, sweep={"seed": range(60)})

    assert len(given) == 1 and given[0] < 60
    assert query("elise.db", "SELECT seed FROM runs") == [(seed,) for seed in range(60)]


def test_data_travels_with_the_kit_and_not_with_each_run():
    frame = pd.DataFrame({"x": range(50_000), "class": [0, 1] * 25_000})
    inputs = Inputs()
    tasks = tasks_of(variants_of(elise.Scenario(stream=frame, sweep={"seed": [1, 2]})), inputs)

    kit = Kit(inputs, with_files=True)

    assert len(kit.pack(tasks)) < 1_000 < 400_000 < len(pickle.dumps(kit))
