"""What the tests of sweeps and of faults share."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from elise.cli.main import main

SMALL = {
    "stream": {"synthetic": "line", "examples": 300},
    "learner": {"name": "majority"},
    "episodes": {"every": 100, "test": 50},
}
SMALL_TOML = """
[stream]
synthetic = "line"
examples = 300
[episodes]
every = 100
test = 50
"""
LEARNER = """
import os, time

class Constant:
    def __init__(self, answer=0, fails_while=None, dies_while=None, dies_once=None, log=None,
                 waits_while=None):
        vars(self).update(locals())

    def start(self, context):
        self.classes = context.classes

    def learn(self, batch):
        if self.log:
            with open(self.log, "a") as log:
                print(os.getpid(), file=log)
            self.log = None
        if self.fails_while and os.path.exists(self.fails_while):
            raise ValueError("out of luck")
        if self.dies_while and os.path.exists(self.dies_while):
            os.kill(os.getpid(), 9)
        if self.dies_once and not os.path.exists(self.dies_once):
            open(self.dies_once, "w").close()
            os.kill(os.getpid(), 9)
        while self.waits_while and os.path.exists(self.waits_while):
            time.sleep(0.01)

    def classify(self, features):
        return [self.classes[self.answer]] * len(features)
"""
HELPED_LEARNER = """
import helper

class Helped:
    def start(self, context):
        self.classes = context.classes

    def learn(self, batch):
        pass

    def classify(self, features):
        from parts.flip import FLIP
        return [self.classes[helper.ANSWER ^ FLIP]] * len(features)
"""
_USAGE = ("cpu_seconds", "peak_memory")
PICKER = """
import os
HERE = os.path.dirname(__file__)
{head}

class Picker:
    def __init__(self, **options):
        self.options = options

    def start(self, context):
        self.answer = context.classes[{pick}]

    def learn(self, batch):
        pass

    def classify(self, features):
        return [self.answer] * len(features)
"""
_OF_A_RUN = ("episodes", "curve_counts", "scores", "class_names", "classifications", "purges")


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return str(Path(path).absolute())


def write_helped(folder, answer):
    write(f"{folder}/helper.py", f"ANSWER = {answer}")
    write(f"{folder}/parts/flip.py", "FLIP = 0")
    return write(f"{folder}/mine.py", HELPED_LEARNER) + ":Helped"


def write_data(path, n_yes):
    """Of 40 rows, the first `n_yes` after the first are "yes"."""
    rows = [f"{row % 3},{'yes' if 0 < row <= n_yes else 'no'}" for row in range(40)]
    return write(path, "\n".join(["x,class", *rows, ""]))


def query(base, sql):
    with closing(sqlite3.connect(base, timeout=10)) as connection:
        return connection.execute(sql).fetchall()


def stored(base):
    """Return all that a base holds of each run, without the run's id, in the order of the ids."""
    names = [row[1] for row in query(base, "PRAGMA table_info(runs)") if row[1] not in _USAGE]
    rows = query(base, f"SELECT {', '.join(names)} FROM runs ORDER BY run_id")
    runs = {row[0]: [row[1:]] for row in rows}
    for table in _OF_A_RUN:
        for row in query(base, f"SELECT * FROM {table}"):
            runs[row[0]].append((table, *row[1:]))  # a row without its run is a KeyError
    return list(runs.values())


def command(*arguments):
    """Run `elise` in this process, and return its exit status."""
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as exit:
        return exit.code


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
