"""A run is reused only while all that its code read is unchanged.

Every learner here answers with one class, PICK. Of the 39 rows that are scored, 35 have class 0.
"""

import importlib
import json
import os
import shutil
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

import elise
from elise.core.plugins import load
from elise.studies.identity.fingerprints import Inputs
from elise.studies.identity.objects import ObjectDigest
from tests.studies.support import PICKER, SMALL, SMALL_TOML, command, write, write_data

RIGHT = {0: 35 / 39, 1: 4 / 39}
ADDS_LIB = "import sys; sys.path.insert(0, os.path.join(HERE, 'lib'))\n"


def picker(pick, head="", folder="."):
    return write(f"{folder}/mine.py", PICKER.format(head=head, pick=pick)) + ":Picker"


def sweep(name, seeds=(1, 2), **options):
    scenario = {"stream": write_data("data.csv", 4), "learner": {"name": name, **options}}
    runs = elise.run(scenario, sweep={"seed": seeds}, jobs=1).runs
    [accuracy] = set(runs.accuracy)
    return runs.run_id.tolist(), accuracy


def in_file(path, text="{}"):
    return lambda pick: write(path, text.format(pick))


def in_database(pick):
    with closing(sqlite3.connect("picks.db")) as database:
        database.execute(f"PRAGMA user_version = {pick}")


def in_environment(pick):
    os.environ["PICK"] = str(pick)


def in_folder(pick):
    shutil.rmtree("picks", ignore_errors=True)
    write(f"picks/{pick}", "")


@pytest.fixture(autouse=True)
def _leave_no_trace(monkeypatch):
    monkeypatch.setenv("PICK", "0")
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("knobs", None)


CACHED = "import functools\nread = functools.cache(lambda: int(open('pick').read()))"
OPTIONAL = "def read():\n try: return len(open('pick').read())\n except OSError: return 0"
IN_LIB = in_file("lib/knobs.py", "PICK = {}")
WAYS = {
    "a variable": ("", "int(os.getenv('PICK'))", in_environment),
    "a variable, on import": (
        "from os import environ; P = environ['PICK']",
        "int(P)",
        in_environment,
    ),
    "a file": ("", "int(open('pick').read())", in_file("pick")),
    "a file, on import": ("P = int(open(HERE + '/pick').read())", "P", in_file("pick")),
    "a file, once": (CACHED, "read()", in_file("pick")),
    "a file, by a library": ("import numpy", "int(numpy.loadtxt('pick'))", in_file("pick")),
    "a file that was missing": (OPTIONAL, "read()", lambda pick: pick and write("pick", "1")),
    "a folder": ("", "int(os.listdir('picks')[0])", in_folder),
    "a database": (
        "import sqlite3",
        "sqlite3.connect('picks.db').execute('PRAGMA user_version').fetchone()[0]",
        in_database,
    ),
    "a module on a path of its own": (ADDS_LIB + "import knobs", "knobs.PICK", IN_LIB),
    "a module by a computed name": (
        ADDS_LIB + "import importlib",
        "importlib.import_module('KNOBS'.lower()).PICK",
        IN_LIB,
    ),
}


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("way", WAYS)
def test_a_run_is_reused_until_what_its_code_read_has_changed(way):
    head, pick, store = WAYS[way]
    name = picker(pick, head)
    store(0)
    assert [sweep(name), sweep(name)] == [([1, 2], RIGHT[0])] * 2

    store(1)

    assert (
        elise.dry_run({"stream": "data.csv", "learner": name}, sweep={"seed": (1, 2)}).finished == 0
    )
    assert [sweep(name), sweep(name)] == [([3, 4], RIGHT[1])] * 2


def test_every_run_records_what_its_module_read_before_it_began():
    write("pick", "0")
    name = picker("P", "import pathlib; P = int(pathlib.Path('pick').read_text())")
    sweep(name, seeds=[1])
    sweep(name, seeds=[1, 2])

    of_zero = "5feceb66ffc86f38d952786c6d696c79c2dbc239dd4e91b46729d73a27fb57e9"
    assert [json.loads(text)["pick"] for text in elise.open().runs.inputs] == [of_zero] * 2


def test_a_file_that_an_option_names_counts_even_if_python_never_opens_it():
    name = picker("os.path.getsize(self.options['model'])")
    write("model.bin", "")
    assert sweep(name, model="model.bin") == ([1, 2], RIGHT[0])

    write("model.bin", "x")

    assert sweep(name, model="model.bin") == ([3, 4], RIGHT[1])


def test_each_variant_depends_on_the_file_of_its_own_option():
    name = picker("int(pathlib.Path(self.options['pick']).read_text())", "import pathlib")
    scenario = {"stream": write_data("data.csv", 4), "learner": name, "repeats": 2}
    write("a", "0")
    played = []
    for pick in RIGHT:
        write("b", str(pick))
        played.append(elise.run(scenario, sweep={"learner.pick": ["a", "b"]}, jobs=1).run_ids)

    assert played == [[1, 2, 3, 4], [1, 2, 5, 6]]


def test_a_file_that_one_variant_names_and_the_code_keeps_counts_for_the_next():
    head = (
        "import functools, pathlib\nread = functools.cache(lambda f: pathlib.Path(f).read_text())"
    )
    name = picker("int(read('a')) + int(read(self.options['more']))", head)
    scenario = {"stream": write_data("data.csv", 4), "learner": name}
    write("a", "0")
    write("second", "0")
    elise.run(scenario, sweep={"learner.more": ["a", "second"]}, jobs=1)

    write("a", "1")

    runs = elise.run(scenario, sweep={"learner.more": ["second"]}, jobs=1).runs
    assert runs.accuracy.tolist() == [RIGHT[1]]


def test_scratch_files_are_no_inputs():
    head = """import pathlib, tempfile
def read():
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "pick").write_text("1")
        return int(pathlib.Path(folder, "pick").read_text())"""
    name = picker("read()", head)

    assert [sweep(name), sweep(name)] == [([1, 2], RIGHT[1])] * 2


def test_a_copy_of_the_code_reads_the_files_beside_the_copy():
    head = "import pathlib; P = int(pathlib.Path(HERE, 'pick').read_text())"
    write("old/pick", "0")
    write("new/pick", "1")

    assert sweep(picker("P", head, "old")) == ([1, 2], RIGHT[0])
    assert sweep(picker("P", head, "new")) == ([3, 4], RIGHT[1])


def test_two_learners_that_extend_the_path_each_get_their_own_module():
    names = []
    for pick in RIGHT:
        write(f"{pick}/lib/knobs.py", f"PICK = {pick}")
        names.append(picker("__import__('KNOBS'.lower()).PICK", ADDS_LIB, str(pick)))

    result = elise.run(
        {"stream": write_data("data.csv", 4)}, sweep={"seed": [1, 2], "learner": names}, jobs=1
    )

    assert result.runs.accuracy.tolist() == [RIGHT[0], RIGHT[1]] * 2


def test_an_edited_module_is_new_to_each_learner_that_shares_it():
    source = PICKER.format(head=ADDS_LIB + "import knobs", pick="knobs.PICK")
    names = [write(file, source) + ":Picker" for file in ("first.py", "second.py")]
    for pick in RIGHT:
        IN_LIB(pick)

        assert [sweep(name)[1] for name in names] == [RIGHT[pick]] * 2


@pytest.mark.parametrize("imported_by", ["the caller", "the learner"])
def test_a_value_that_the_caller_gives_to_a_module_counts(imported_by, monkeypatch):
    write("knobs.py", "PICK = 0")
    monkeypatch.syspath_prepend(Path.cwd())
    name = picker("knobs.PICK", "import knobs")
    if imported_by == "the caller":
        importlib.import_module("knobs")
    assert [sweep(name), sweep(name)] == [([1, 2], RIGHT[0])] * 2

    importlib.import_module("knobs").PICK = 1

    assert [sweep(name), sweep(name)] == [([3, 4], RIGHT[1])] * 2
    assert (
        " in memory " in json.loads(elise.open().runs.inputs[3])[str(Path("knobs.py").absolute())]
    )


def test_a_run_that_asked_a_server_is_played_again():
    with socket.create_server(("127.0.0.1", 0)) as server:
        name = picker(
            f"socket.create_connection({server.getsockname()}).close() or 0", "import socket"
        )

        assert [sweep(name)[0], sweep(name)[0]] == [[1, 2], [3, 4]]


def test_the_command_says_why_it_plays_again_and_what_it_cannot_see(capsys):
    picker("int(os.environ['PICK'])")
    write("s.toml", f"learner = 'mine.py:Picker'\n{SMALL_TOML}[sweep]\nseed = [1]")
    said = []
    for pick in (0, 0, 1):
        in_environment(pick)
        command("run", "s.toml", "--jobs", 1)
        said.append(" ".join(capsys.readouterr().err.split()))

    assert ["cannot see what compiled code" in text for text in said] == [False, True, False]
    assert "the environment variable PICK" in said[2]
    assert command("replay", "elise.db", 1) == 1
    assert "$PICK has changed" in capsys.readouterr().out


def test_a_variable_that_changes_during_a_sweep_is_named(caplog):
    scenario = {"stream": write_data("data.csv", 4), "learner": picker("int(os.environ['PICK'])")}

    elise.run(scenario, sweep={"seed": [1]}, jobs=1, progress=lambda *_: in_environment(1))

    assert "did not find the environment variable PICK as it is here" in caplog.text


def test_a_function_that_may_read_any_global_or_has_filled_a_cache_has_no_digest():
    names = {"__name__": "__main__"}
    exec("import functools\nany = lambda: globals()['D']\nkept = functools.cache(lambda: 1)", names)
    names["kept"]()

    assert [ObjectDigest(names[name]).digest for name in ("any", "kept")] == [None, None]


def test_code_that_is_named_in_a_module_without_a_file_is_played_again():
    sys.modules["knobs"] = ModuleType("knobs")
    sys.modules["knobs"].Picker = load(picker(1))

    assert [sweep("knobs:Picker")[0], sweep("knobs:Picker")[0]] == [[1, 2], [3, 4]]


def test_the_attrs_of_a_dataframe_count():
    plain, marked = pd.DataFrame({"x": [1]}), pd.DataFrame({"x": [1]})
    marked.attrs["delay"] = 60

    assert ObjectDigest(plain).digest != ObjectDigest(marked).digest


@pytest.mark.parametrize("kind", ["file", "frame"])
def test_the_table_of_labels_counts_by_its_content(kind):
    digests = []
    for n_yes in (4, 4, 5):
        path = Path(write_data("labels.csv", n_yes))
        labels = path if kind == "file" else pd.read_csv(path)
        stream = {"file": write_data("data.csv", 4), "labels": labels, "on": "x"}
        digests.append(Inputs().identify(elise.Scenario(stream=stream)).digest)

    assert digests[0] == digests[1] != digests[2]


def test_repeats_that_read_different_files_are_all_compared(capsys):
    head = "import itertools, pathlib\nnumbers = itertools.count()"
    name = picker("int(pathlib.Path(f'pick-{next(numbers)}').read_text())", head)
    for number in range(9):
        write(f"pick-{number}", "0")
    elise.run(SMALL | {"repeats": 3}, sweep={"learner": ["majority", name]}, jobs=1)

    assert command("compare", "elise.db") == 0
    assert "Left out" not in capsys.readouterr().out


UNSEEN = {
    "a Parquet file": (
        "import pandas",
        "int(pandas.read_parquet('pick.parquet').pick[0])",
        lambda pick: pd.DataFrame({"pick": [pick]}).to_parquet("pick.parquet"),
    ),
    "a file, in a thread": (
        "from concurrent.futures import ThreadPoolExecutor; from pathlib import Path",
        "int(ThreadPoolExecutor().submit(Path('pick').read_text).result())",
        in_file("pick"),
    ),
    "a variable that is new": (
        "",
        "sum(name.startswith('PICKED_') for name in os.environ)",
        lambda pick: pick and os.environ.update(PICKED_ONE="1"),
    ),
}


@pytest.mark.parametrize("way", UNSEEN)
def test_a_run_whose_reading_cannot_be_followed_is_played_again(way, monkeypatch):
    head, pick, store = UNSEEN[way]
    monkeypatch.setenv("PICKED_ONE", "1")  # so that it is removed again
    monkeypatch.delenv("PICKED_ONE")
    name = picker(pick, head)
    store(0)
    assert sweep(name) == ([1, 2], RIGHT[0])

    store(1)

    assert sweep(name) == ([3, 4], RIGHT[1])


def test_the_gaps_between_the_fields_of_an_array_do_not_change_its_digest():
    nodes = np.dtype([("feature", "u1"), ("threshold", "f8")], align=True)
    clean, dirty = (np.full(nodes.itemsize, junk, "u1").view(nodes) for junk in (0, 7))
    dirty["feature"], dirty["threshold"] = 0, 0

    assert ObjectDigest(clean).digest == ObjectDigest(dirty).digest
