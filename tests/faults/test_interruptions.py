"""After any of these the base is sound, holds only whole runs, and the next command works."""

import os
import random
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import psutil
import pytest
from sqlalchemy import NullPool, create_engine

import elise
from tests.faults.processes import Command
from tests.studies.support import LEARNER, SMALL_TOML, command, query, stored, wait_until, write

RUN = ("run", "small.toml", "--set", "stream.examples=3000", "--set", "repeats=2")
SWEEP = ("run", "sweep.toml", "--jobs", 1)
LARGE = ("run", "small.toml", "--set", "stream.examples=80000", "--set", "episodes.every=20000")


def assert_sound(earlier, base="elise.db"):
    assert query(base, "PRAGMA integrity_check") == [("ok",)]
    assert stored(base) == earlier
    assert command("run", "small.toml", "--base", base) == 0
    assert len(stored(base)) == len(earlier) + 1


@pytest.mark.parametrize(("arguments", "seed"), [(RUN, 1), (SWEEP, 2)], ids=["run", "sweep"])
def test_sigkill_at_any_moment_leaves_whole_runs_and_a_sweep_resumes(arguments, seed, earlier):
    shutil.copy("elise.db", "whole.db")
    undisturbed = Command(*arguments, "--base", "whole.db")
    assert undisturbed.wait() == 0
    whole, seconds = stored("whole.db"), float(undisturbed.said.split()[-1])
    moments, n_kills, n_stored = random.Random(seed), 0, set()

    while n_kills < 25:
        base = shutil.copy("elise.db", f"killed-{len(Command.started)}.db")
        killed = Command(*arguments, "--base", base, killed_after=seconds * moments.random())
        if killed.wait() != -signal.SIGKILL:
            assert len(Command.started) < 200
            continue
        n_kills += 1
        # ELISE must be the first to meet what the kill left, so the checks work on a copy.
        for side in Path().glob(f"{base}*"):
            shutil.copy(side, f"copy-{side}")
        assert query(f"copy-{base}", "PRAGMA integrity_check") == [("ok",)]
        left = stored(f"copy-{base}")
        assert len(left) >= len(earlier)
        assert left == whole[: len(left)]
        n_stored.add(len(left))
        assert command(*(SWEEP if arguments is SWEEP else RUN[:2]), "--base", base) == 0
        assert stored(base) == whole if arguments is SWEEP else stored(base)[:-1] == left

    assert len(n_stored) > 1, "the kills should fall before and after commits"


def test_sigkill_while_a_new_base_is_made_does_not_block_its_name():
    undisturbed = Command(*RUN[:2], "--base", "whole.db")
    assert undisturbed.wait() == 0
    whole, seconds = stored("whole.db"), float(undisturbed.said.split()[-1])

    for step in range(4, 16):
        Command(*RUN[:2], "--base", f"{step}.db", killed_after=seconds * step / 16).wait()
        assert command(*RUN[:2], "--base", f"{step}.db") == 0
        assert stored(f"{step}.db")[0] == whole[0]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stop_in_the_middle_of_a_write_leaves_no_half_run(stop, earlier):
    writer = Command(*LARGE, pauses="writing")
    wait_until(Path("writing").exists)
    assert Path("elise.db-wal").stat().st_size > 1_000_000  # more than SQLite keeps in memory

    os.kill(writer.pid, stop)

    assert writer.wait() == (130 if stop == signal.SIGINT else -stop)
    assert command("sql", "elise.db", "SELECT * FROM runs") == 0
    assert_sound(earlier)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_outlives_its_caller_and_the_sweep_resumes(stop):
    write("mine.py", LEARNER)
    lists = "[sweep]\n'learner.waits_while' = ['nothing', 'stuck']"
    learner = "learner = { name = 'mine.py:Constant', log = 'pids' }"
    write("s.toml", f"{learner}\nrepeats = 3\n{SMALL_TOML}{lists}")
    elise.run("s.toml", base="whole.db", jobs=1)
    write("stuck", "")
    caller = Command("run", "s.toml", "--jobs", 2)
    wait_until(lambda: len(set(Path("pids").read_text().split())) == 3)
    wait_until(lambda: Path("elise.db").exists())
    children = psutil.Process(caller.pid).children(recursive=True)

    # A terminal sends Ctrl-C to the workers too.
    (os.killpg if stop == signal.SIGINT else os.kill)(caller.pid, stop)

    assert caller.wait() == (130 if stop == signal.SIGINT else -stop)
    assert len(children) >= 2
    wait_until(lambda: not any(map(is_running, children)), seconds=20)
    assert "Traceback" not in caller.said
    assert stop != signal.SIGINT or "The same command plays the rest" in caller.said
    os.remove("stuck")
    assert command("run", "s.toml", "--jobs", 1) == 0
    assert sorted(stored("elise.db"), key=repr) == sorted(stored("whole.db"), key=repr)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("room", [0, 40_000, 1_000_000])
def test_a_full_disk_is_a_clear_error_and_harms_nothing(room, earlier):
    full = Command(*LARGE, file_size=Path("elise.db").stat().st_size + room)

    assert full.wait() == 2
    assert "Nothing was added" in full.said
    assert "Traceback" not in full.said
    assert_sound(earlier)


def test_a_sweep_that_fills_the_disk_resumes_when_there_is_room():
    elise.run("sweep.toml", base="whole.db", set={"repeats": 12}, jobs=1)
    arguments = (*SWEEP, "--set", "repeats=12")

    assert Command(*arguments, file_size=Path("whole.db").stat().st_size).wait() == 2

    assert 0 < len(stored("elise.db")) < 36
    assert command(*arguments) == 0
    assert stored("elise.db") == stored("whole.db")


def test_a_read_only_folder_can_be_read_and_is_not_written(earlier):
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        base, scenario = (shutil.copy(name, folder) for name in ("elise.db", "small.toml"))
        os.chmod(base, 0o666)
        os.chmod(folder, 0o555)

        for name in (base, f"{folder}/new.db"):
            refused = Command("run", scenario, "--base", name, as_nobody=True)
            assert refused.wait() == 2
            assert "Cannot write the base" in refused.said
        reader = Command("sql", base, "SELECT 'runs: ' || count(*) FROM runs", as_nobody=True)
        assert reader.wait() == 0
        assert "runs: 2" in reader.said

        assert sorted(os.listdir(folder)) == ["elise.db", "small.toml"]
        os.chmod(folder, 0o755)
        assert_sound(earlier, base)


def test_a_second_writer_waits_for_the_first(earlier):
    first = Command(*RUN[:2], "--set", "seed=5", pauses="writing")
    wait_until(Path("writing").exists)
    second = Command(*RUN[:2], "--set", "seed=6")
    wait_until(lambda: psutil.Process(second.pid).status() == psutil.STATUS_SLEEPING)

    os.remove("writing")

    assert (first.wait(), second.wait()) == (0, 0)
    assert query("elise.db", "SELECT seed FROM runs") == [(1,), (1,), (5,), (6,)]
    assert stored("elise.db")[:2] == earlier


def test_commands_that_run_one_sweep_at_once_store_each_run_once():
    arguments = (*SWEEP, "--set", "repeats=15")
    assert command(*arguments, "--base", "whole.db") == 0

    commands = [Command(*arguments) for _ in range(3)]

    assert [each.wait() for each in commands] == [0, 0, 0]
    assert query("elise.db", "PRAGMA integrity_check") == [("ok",)]
    assert stored("elise.db") == stored("whole.db")


def test_readers_see_only_finished_runs_during_a_write(earlier):
    count = "SELECT count(*) AS n FROM examples"
    [(before,)] = query("elise.db", count)
    writer = Command(*LARGE, pauses="writing")
    wait_until(Path("writing").exists)

    assert len(elise.open().examples) == before
    assert int(subprocess.check_output(["sqlite3", "elise.db", count])) == before
    with create_engine("sqlite:///elise.db", poolclass=NullPool).connect() as reader:
        assert pd.read_sql(count, reader).n[0] == before
        unfinished = reader.exec_driver_sql("SELECT * FROM examples")
        unfinished.fetchone()
        os.remove("writing")
        assert writer.wait() == 0  # a reader in the middle of a query holds no writer up
        assert len(unfinished.fetchall()) == before - 1

    assert len(stored("elise.db")) == 3
