import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from elise.core.compiled import _kinds

INNER = """
from elise.core.compiled import kernel
from elise.core.parts import Part
class Inner(Part):
    @kernel
    def value(self) -> int:
        return {}
"""
HELPER = """
from elise.core.compiled import helper
@helper
def hundreds():
    return {}
"""
OUTER = """
from elise.core.compiled import kernel
from elise.core.compiling import announced
from elise.core.parts import Part
from constants import ONES
from helpers import hundreds
from inner import Inner
class Outer(Part):
    inner: Inner
    @kernel
    def tens(self) -> int:
        return self.inner.value()
@kernel
def digits(outer):
    return 100 * hundreds() + 10 * outer.tens() + ONES
outer = Outer()
outer.inner = Inner()
with announced(lambda: print("compiling", end=" ")):
    print(digits(outer))
"""
DOUBLING = """
from elise.core.compiled import kernel
@kernel
def double(number):
    return 2 * number
print(double(2), double(0.25))
"""


def output_of(module, **environment):
    command = [sys.executable, "-B", "-c", f"import {module}"]
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_cached_kernel_is_reused_until_what_it_uses_from_another_file_is_edited():
    Path("outer.py").write_text(OUTER)
    Path("helpers.py").write_text(HELPER.format(1))
    Path("inner.py").write_text(INNER.format(2))
    Path("constants.py").write_text("ONES = 3")
    assert [output_of("outer"), output_of("outer")] == ["compiling 123", "123"]

    Path("helpers.py").write_text(HELPER.format(7))
    assert output_of("outer") == "compiling 723"
    Path("inner.py").write_text(INNER.format(8))
    assert output_of("outer") == "compiling 783"
    Path("constants.py").write_text("ONES = 9")
    assert output_of("outer") == "compiling 789"


def test_no_two_signatures_share_a_cache_index_which_two_processes_could_mix_up():
    Path("doubling.py").write_text(DOUBLING)

    assert output_of("doubling") == "4 0.5"
    indexes = [path.stem for path in Path("__pycache__").glob("*.nbi")]
    versions = [path.name for path in Path("__pycache__").glob("*.nbc")]
    assert len(indexes) == 2
    assert sorted(versions) == sorted(f"{index}.1.nbc" for index in indexes)


def test_kernel_runs_where_no_cache_can_be_written():
    Path("doubling.py").write_text(DOUBLING)
    blocked = Path("__pycache__").absolute()
    blocked.touch()  # a file where the folder would be stops even the superuser

    assert output_of("doubling", HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "4 0.5"


def test_arguments_that_numba_tells_apart_are_told_apart():
    class Pair(NamedTuple):
        first: object
        second: object

    table = np.zeros((2, 2))
    arguments = [
        1, 1.0, True, None, table, table.T, table[0], table[:, 0], table.astype(np.float32),
        np.broadcast_to(table, (2, 2)), (table, 1), Pair(table, 1), Pair(table[0], 1),
    ]  # fmt: skip

    assert len({_kinds([argument]) for argument in arguments}) == len(arguments)
