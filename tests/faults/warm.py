"""Imported by the process from which commands are forked, so that they have nothing to import."""

import contextlib
import gc
import io
import tempfile

import tests.faults.processes  # noqa: F401
from tests.studies.support import SMALL_TOML, command, write

with (
    tempfile.TemporaryDirectory() as folder,
    contextlib.chdir(folder),
    contextlib.redirect_stdout(io.StringIO()),
):
    write("s.toml", f"learner = 'majority'\n{SMALL_TOML}")
    command("run", "s.toml")
    command("run", "s.toml", "--set", "sweep.seed=[1, 2]", "--jobs", 1)
    command("sql", "elise.db", "SELECT 1")
gc.collect()
gc.freeze()
