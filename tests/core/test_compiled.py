import copy
import gc
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from elise.active.budgets import BIQF, SPLIT, BudgetManager
from elise.active.draws import Draws
from elise.active.mcpal import McPal

INNER = """
from elise.core.compiled import Part, kernel
class Inner(Part):
    @kernel
    def value(self) -> int:
        return {}
"""
OUTER = """
from elise.core.compiled import Part, kernel
from elise.core.compiling import announced
from inner import Inner
class Outer(Part):
    inner: Inner
    @kernel
    def double(self) -> int:
        return 2 * self.inner.value()
outer = Outer()
outer.inner = Inner()
with announced(lambda: print("compiling", end=" ")):
    print(outer.double())
"""


def test_cached_caller_is_reused_until_a_kernel_in_another_file_is_edited():
    def output():
        command = [sys.executable, "-B", "-c", "import outer"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    Path("outer.py").write_text(OUTER)
    Path("inner.py").write_text(INNER.format(1))
    assert [output(), output()] == ["compiling 2", "2"]

    Path("inner.py").write_text(INNER.format(21))
    assert output() == "compiling 42"


@pytest.mark.parametrize("kind", [BIQF, SPLIT])
@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda part: pickle.loads(pickle.dumps(part))]
)
def test_copy_carries_on_alike_and_apart(kind, duplicate):
    def decisions(manager):
        return [manager.decide(u, 0.0, True) for u in np.random.default_rng(1).random(200)]

    original = BudgetManager(kind, 0.3, Draws(np.random.default_rng(0)))
    decisions(original)
    twin = duplicate(original)

    assert decisions(twin) == decisions(original)
    assert twin.threshold == original.threshold != 1


def test_method_keeps_its_part_alive():
    uniform = Draws(np.random.default_rng(5)).uniform
    gc.collect()

    assert uniform() == np.random.default_rng(5).random()


@pytest.mark.parametrize("counts", [np.zeros(2, dtype=int), np.zeros((2, 1)), np.zeros(4)[::2]])
def test_array_that_would_be_misread_is_refused(counts):
    with pytest.raises(TypeError, match="expected array"):
        McPal(2, 1.0).gain(counts)
    with pytest.raises(TypeError, match="expected array"):
        McPal(2, 1.0).ranked = counts
