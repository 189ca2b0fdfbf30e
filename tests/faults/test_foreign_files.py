"""A file that is no base of ours is refused, and left byte for byte as it was."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.studies.support import command, query

COMMANDS = [
    ("run", "small.toml", "--base", "other.db"),
    ("run", "sweep.toml", "--base", "other.db"),
    ("run", "sweep.toml", "--base", "other.db", "--dry-run"),
    ("replay", "other.db", 1),
    ("sql", "other.db", "SELECT 1"),
]


def newer():
    shutil.copy("elise.db", "other.db")
    query("other.db", "PRAGMA user_version = 99")


def cut_to(size):
    return lambda: Path("other.db").write_bytes(Path("elise.db").read_bytes()[:size])


def foreign(journal, crashed=False):
    def make():
        with closing(sqlite3.connect("theirs.db", isolation_level=None)) as theirs:
            theirs.executescript(f"""
                PRAGMA journal_mode = {journal}; PRAGMA cache_size = 1;
                CREATE TABLE runs (name); INSERT INTO runs VALUES ('theirs');
            """)
            if crashed:  # a copy made in the middle of a transaction is what a crash leaves
                theirs.executescript("BEGIN; INSERT INTO runs VALUES (zeroblob(200000));")
                for file in Path().glob("theirs.db*"):
                    shutil.copy(file, file.name.replace("theirs", "other"))
        if not crashed:
            os.rename("theirs.db", "other.db")

    return make


CASES = {
    "newer": (newer, "has format version 99"),
    "cut between pages": (cut_to(-4096), "cut off"),
    "cut inside the last page": (cut_to(-100), "cut off"),
    "cut to the first page": (cut_to(4096), "cut off"),
    "cut inside the header": (cut_to(50), "other.db"),
    "foreign": (foreign("DELETE"), "no ELISE base"),
    "foreign with a log": (foreign("WAL"), "no ELISE base"),
    "foreign and crashed": (foreign("DELETE", crashed=True), "no ELISE base"),
    "foreign with a log and crashed": (foreign("WAL", crashed=True), "no ELISE base"),
    "text": (lambda: shutil.copy("small.toml", "other.db"), "no ELISE base"),
}


def contents():
    # The -shm file is SQLite's shared memory, which every reader writes to. It holds no data.
    files = Path().glob("other.db*")
    return {file.name: file.name.endswith("-shm") or file.read_bytes() for file in files}


@pytest.mark.parametrize(("make", "message"), CASES.values(), ids=CASES)
def test_it_is_refused_by_each_command_and_left_untouched(make, message, earlier, capsys):
    make()
    before = contents()

    for arguments in COMMANDS:
        assert command(*arguments) == 2
        assert message in capsys.readouterr().err
        assert contents() == before
