import copy
import gc
import pickle

import numpy as np
import pytest

from elise.active.budgets import BIQF, SPLIT, BudgetManager
from elise.active.draws import Draws
from elise.active.mcpal import McPal
from elise.core.compiling import Compiled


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
    with pytest.raises(TypeError, match="No matching definition"):
        McPal(2, 1.0).gain(counts)
    with pytest.raises(TypeError, match="expected array"):
        McPal(2, 1.0).ranked = counts


def test_part_of_another_class_is_refused():
    with pytest.raises(TypeError, match="expected Draws, found McPal"):
        BudgetManager(BIQF, 0.3, McPal(2, 1.0))


def test_uncompiled_part_gives_the_same_answer_and_is_not_called_compiled():
    compiled, in_python = McPal(3, 1.0), McPal.uncompiled(3, 1.0)
    counts = np.array([1.0, 0.5, 1.25])

    assert in_python.gain(counts) == compiled.gain(counts) > 0
    assert [isinstance(part, Compiled) for part in (compiled, in_python)] == [True, False]
