"""Taking examples down a grown tree, compiled."""

import math
from typing import Any

import numpy as np

from elise.core.arrays import Array, Floats
from elise.core.compiled import allocating_kernel, helper
from elise.learners.trees.growing import LEAF, MISSING

_BLOCK = 512  # rows that go down together, so that the processor can overlap their steps


@allocating_kernel
def walk(nodes: Array, missing_code: Array, codes: Array, context: Floats, reached: Array) -> None:
    """Move each row from the root to a leaf, or to a node with no branch for its value.

    `reached` starts as zeros. Attributes past the columns of `codes` are read from `context`.
    """
    if nodes[0].attribute == LEAF:
        return
    n_moving: Any
    moving, n_own = np.empty(_BLOCK, np.uint32), codes.shape[1]
    for first in range(0, len(codes), _BLOCK):
        n_moving = min(_BLOCK, len(codes) - first)
        for index in range(n_moving):
            moving[index] = first + index
        while n_moving:
            n_inner = np.uint32(0)
            for index in range(n_moving):
                row = moving[index]
                node = nodes[np.uint32(reached[row])]
                tested = np.uint32(node.attribute)
                value = codes[row, tested] if tested < n_own else context[tested - n_own]
                if math.isnan(node.threshold):
                    branch = missing_code[tested] if math.isnan(value) else int(value)
                else:
                    branch = MISSING if math.isnan(value) else int(value > node.threshold)
                # Where every value has a branch, this guess is right.
                child = np.uint32(node.first_child + min(branch, node.n_children - 1))
                if nodes[child].branch != branch:
                    child = _search(nodes, node.first_child, child, branch)
                if nodes[child].branch == branch:
                    reached[row], moving[n_inner] = child, row
                    n_inner = np.uint32(n_inner + (nodes[child].attribute != LEAF))
            n_moving = n_inner


@helper
def _search(nodes: Array, low: int, high: Any, branch: int) -> Any:
    """Return the first node from `low` to `high` with this branch or a later one, else `high`."""
    while low < high:
        middle = (low + high) // 2
        if nodes[middle].branch < branch:
            low = middle + 1
        else:
            high = middle
    return np.uint32(high)


@allocating_kernel
def count_classes(
    nodes: Array, reached: Array, classes: Array, weights: Floats, counts: Floats
) -> None:
    """Add up the examples in each row's node. `classes` and `weights` are in the nodes' order."""
    first_row = np.full(len(nodes), -1)
    for row in range(len(reached)):
        node, earlier = nodes[reached[row]], first_row[reached[row]]
        if earlier >= 0:
            for label in range(counts.shape[1]):
                counts[row, label] = counts[earlier, label]
        else:
            first_row[reached[row]] = row
            for at in range(node.start, node.stop):
                counts[row, classes[at]] += weights[at]
