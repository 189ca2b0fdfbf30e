import os
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import elise
from elise.core import version
from elise.studies.identity import libraries
from elise.studies.identity.objects import ObjectDigest
from tests.studies.support import (
    LEARNER,
    SMALL,
    SMALL_TOML,
    command,
    query,
    stored,
    write,
    write_data,
    write_helped,
)

SEEDS = {"seed": [1, 2]}


def sweep(scenario=SMALL, lists=SEEDS, **more):
    return elise.run(scenario, sweep=lists, jobs=1, **more)


class Fixed:
    def __init__(self, answer=0, extra=None):
        self.answer, self.extra = answer, extra

    def start(self, context):
        self.classes = context.classes

    def learn(self, batch):
        pass

    def classify(self, features):
        return [self.classes[self.answer]] * len(features)


def test_only_missing_runs_are_played_and_the_command_says_so(capsys):
    write("mine.py", LEARNER)
    learner = "[learner]\nname = 'mine.py:Constant'\nlog = 'log'"
    write("s.toml", f"{SMALL_TOML}{learner}\n[sweep]\nverification = [0, 9]")
    said = []
    for changes in (["repeats=1"], ["repeats=1"], ["repeats=2", "sweep.verification=[9,5,0]"]):
        options = [word for change in changes for word in ("--set", change)]
        assert command("run", "s.toml", "--jobs", 1, *options) == 0
        said.append(capsys.readouterr().err)

    assert "All 2 runs are already in the base" in said[1]
    assert "2 of 6 runs are already in the base. Playing the other 4." in said[2]
    assert len(Path("log").read_text().split()) == 6
    counts = "SELECT count(*), count(DISTINCT fingerprint), count(DISTINCT study) FROM runs"
    assert query("elise.db", counts) == [(6, 6, 1)]


def test_the_result_holds_the_whole_sweep_in_its_order():
    sweep(lists={"seed": [2]})

    assert sweep(lists={"seed": [1, 2, 3]}).run_ids == [2, 1, 3]


def test_a_plain_scenario_adds_its_runs_again_as_another_study():
    first, second = (elise.run(SMALL | {"repeats": 2}) for _ in range(2))

    assert (first.run_ids, second.run_ids) == ([1, 2], [3, 4])
    assert elise.open().runs.groupby("study").size().tolist() == [2, 2]


@pytest.mark.parametrize("change", [{"episodes.every": 50}, {"record": "examples"}, {"until": 99}])
def test_a_changed_setting_is_not_mistaken_for_a_finished_run(change):
    sweep()

    assert sweep(set=change).run_ids == [3, 4]
    assert sweep().run_ids == [1, 2]


def test_an_edit_to_the_source_of_elise_plays_all_again_if_it_can_change_a_result(monkeypatch):
    played = []
    for copy, (engine, report) in enumerate([("a", "a"), ("a", "b"), ("b", "b")]):
        write(f"{copy}/lifecycle/engine.py", engine)
        write(f"{copy}/report/page.py", report)
        monkeypatch.setattr(version, "_PACKAGE", Path(str(copy)).absolute())
        played.append(sweep().run_ids)

    assert played == [[1, 2], [1, 2], [3, 4]]


def test_another_version_of_elise_plays_all_again(monkeypatch):
    sweep()
    monkeypatch.setattr(version, "__version__", "99")

    assert sweep().run_ids == [3, 4]


def test_another_version_of_a_library_plays_all_again(monkeypatch):
    sweep()
    monkeypatch.setattr(libraries, "library", lambda top: f"{top} 99")

    assert sweep().run_ids == [3, 4]


def test_the_configuration_of_scikit_learn_counts_unless_it_is_for_show():
    from sklearn import config_context

    played = []
    for config in ({}, {"display": "text"}, {"assume_finite": True}):
        with config_context(**config):
            played.append(sweep().run_ids)

    assert played == [[1, 2], [1, 2], [3, 4]]


def test_a_data_file_counts_by_its_content_and_not_by_its_time_or_folder():
    scenario = {"learner": "majority"}
    sweep(scenario, stream=write_data("data.csv", 4))
    assert sweep(scenario, stream=write_data("moved/data.csv", 4)).run_ids == [1, 2]

    status = os.stat("data.csv")
    write("data.csv", Path("data.csv").read_text().replace("1,no", "2,no", 1))
    os.utime("data.csv", ns=(status.st_atime_ns, status.st_mtime_ns))

    assert sweep(scenario, stream="data.csv").run_ids == [3, 4]


def test_a_names_file_counts_with_its_data_file():
    write("d.data", "1,a\n2,b\n" * 9)
    write("d.names", "a, b.\nx: continuous.\n")
    sweep({"learner": "majority"}, stream="d.data")
    write("d.names", "a, b.\nx: 1, 2.\n")

    assert sweep({"learner": "majority"}, stream="d.data").run_ids == [3, 4]


def test_a_universe_file_counts_by_its_content():
    scenario = SMALL | {"stream": {"universes": ["u.toml"], "examples": 100}}
    for name, expected in (("u1", [1, 2]), ("u1", [1, 2]), ("u2", [3, 4])):
        elise.write_universe(elise.read_universe(name), "u.toml", overwrite=True)
        assert sweep(scenario).run_ids == expected


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("mine.py", "^ FLIP", "^ FLIP ^ 1"),
        ("helper.py", "0", "0 + 1"),
        ("parts/flip.py", "0", "0 + 1"),
    ],
)
def test_an_edit_to_a_learner_or_what_it_imports_is_played_with_the_new_code(file, old, new):
    scenario = {"stream": write_data("data.csv", 4), "learner": write_helped(".", 0)}
    assert sweep(scenario).runs.accuracy.tolist() == [35 / 39] * 2
    write(file, Path(file).read_text().replace(old, new))

    again = sweep(scenario)

    # The first row is cold, and not scored; after that "yes" is right four times.
    assert (again.run_ids, again.runs.accuracy.tolist()) == ([3, 4], [4 / 39] * 2)


def test_learners_in_two_folders_each_get_their_own_neighbours():
    learners = [write_helped("old", 0), write_helped("new", 1)]

    result = sweep({"stream": write_data("data.csv", 4)}, SEEDS | {"learner": learners})

    assert result.runs.accuracy.tolist() == [35 / 39, 4 / 39] * 2


def test_a_file_edited_during_a_sweep_stops_it_and_spoils_nothing():
    scenario = {"stream": write_data("data.csv", 4), "learner": "majority"}

    with pytest.raises(elise.EliseError, match=r"data\.csv was changed while"):
        sweep(scenario, progress=lambda *_: write_data("data.csv", 20))

    assert not Path("elise.db").exists()


def test_a_python_learner_counts_by_its_state():
    assert sweep(learner=Fixed(0)).run_ids == [1, 2]
    assert sweep(learner=Fixed(0)).run_ids == [1, 2]
    assert sweep(learner=Fixed(1)).run_ids == [3, 4]
    assert elise.open().runs.settings.nunique() == 4


def test_a_dataframe_counts_by_its_cells():
    frame = pd.read_csv(write_data("data.csv", 4))
    frames = (frame, frame.copy(), frame.assign(x=frame.x[::-1].to_numpy()))

    assert [sweep({"learner": "majority"}, stream=f).run_ids[0] for f in frames] == [1, 1, 3]


def test_an_object_that_cannot_be_read_never_counts_as_finished():
    lock = threading.Lock()

    def delay(example, rng):
        with lock:
            return 1

    scenario = SMALL | {"verification": {"distribution": delay}}

    assert [elise.run(scenario, sweep=SEEDS).run_ids for _ in range(2)] == [[1, 2], [3, 4]]


CODE = """
import dataclasses, functools
import numpy as np
from fractions import Fraction
SCALE = 2
WORDS = {"a", "b", "c", "d"}

@functools.cache
def cached(x): return x + 10

def closure(offset):
    return lambda x, times=3: cached(x) * SCALE * times + offset

class Parent:
    @property
    def size(self): return 11
    @staticmethod
    def tool(): return 12

@dataclasses.dataclass
class Thing(Parent):
    depth: int = 13
    def work(self): return [w for w in WORDS if w in {"x", "y", "z"}], super().size

thing = [Thing(), closure(14), np.array([15.0]), Fraction(16), np.random.default_rng(17)]
thing += [functools.update_wrapper(functools.partial(cached, 18), cached)]
thing += [dataclasses.make_dataclass("Made", [("depth", int, 19)])]
"""


def digest_of_code(code):
    names = {"__name__": "__main__"}
    exec(code, names)
    return ObjectDigest(names["thing"]).digest


@pytest.mark.parametrize("number", ["= 2", "=3", *map(str, range(10, 20))])
def test_a_digest_follows_code_defaults_closures_globals_parents_and_state(number):
    assert digest_of_code(CODE.replace(number, f"{number}0")) not in (digest_of_code(CODE), None)


def test_a_digest_is_the_same_in_another_process_and_after_a_comment():
    show = "from elise.studies.identity.objects import *; print(ObjectDigest(thing).digest)"
    other = [sys.executable, "-c", f"# a comment\n{CODE}\n{show}"]

    printed = subprocess.check_output(other, text=True, env=os.environ | {"PYTHONHASHSEED": "7"})

    assert printed.strip() == digest_of_code(CODE)


def test_a_failing_run_is_recorded_the_rest_go_on_and_a_resume_tries_it_again(capsys):
    write("mine.py", LEARNER)
    lists = "[sweep]\n'learner.fails_while' = ['broken', 'fine']"
    write("s.toml", f"learner = 'mine.py:Constant'\nrepeats = 2\n{SMALL_TOML}{lists}")
    write("broken", "")

    for _ in range(2):
        assert command("run", "s.toml", "--jobs", 1) == 1
        assert "2 of 4 runs failed" in capsys.readouterr().err
        failures = elise.open().failures
        assert failures.repeat.tolist() == [0, 1]
        assert set(failures.variant) == {'{"learner.fails_while":"broken"}'}
        assert "ValueError: out of luck" in failures.error[0]
        assert "mine.py" in failures.traceback[0]
    with pytest.warns(RuntimeWarning, match=r"2 of 4 runs failed"):
        assert elise.run("s.toml", jobs=1).run_ids == [1, 2]

    os.remove("broken")
    assert command("run", "s.toml", "--jobs", 1) == 0
    assert (len(stored("elise.db")), len(elise.open().failures)) == (4, 0)


@pytest.mark.filterwarnings("ignore:.* runs failed")
def test_the_failures_are_those_of_the_latest_attempt_whatever_was_edited():
    name, n_failed = write_helped("mine", 0), []

    for answer, repeats in (0, 1), ("None", 1), (1, 2), ("None", 1), (1, 1):
        write("mine/helper.py", f"ANSWER = {answer}")
        result = elise.run(SMALL | {"repeats": repeats}, sweep={"learner": [name]}, jobs=1)
        n_failed.append(len(result.failures))

    assert n_failed == [0, 1, 0, 1, 0]


def test_once_an_edit_is_undone_the_latest_runs_are_those_of_the_file_as_it_is():
    played = [
        elise.run(SMALL, sweep={"learner": [write_helped("mine", answer)]}, jobs=1).run_ids
        for answer in (0, 1, 0, 0)
    ]

    assert played == [[1], [2], [3], [3]]


@pytest.mark.parametrize(
    "source", [f"{LEARNER}\nexit(0)", f"{LEARNER}\nConstant.learn = lambda self, batch: exit(0)"]
)
def test_a_learner_that_exits_does_not_end_the_command_as_a_success(source, capsys):
    write("mine.py", f"from sys import exit\n{source}")
    write("s.toml", f"learner = 'mine.py:Constant'\n{SMALL_TOML}")

    assert [command("run", "s.toml") for _ in range(2)] == [2, 2]
    assert capsys.readouterr().err.count("called sys.exit(0)") == 2


def test_outside_a_sweep_a_failure_is_recorded_and_then_raised():
    learner = {"name": write("mine.py", LEARNER) + ":Constant", "fails_while": "mine.py"}

    with pytest.raises(elise.PluginError, match=r"out of luck"):
        elise.run(SMALL | {"repeats": 3}, learner=learner)

    assert (len(elise.open().runs), len(elise.open().failures)) == (0, 1)
