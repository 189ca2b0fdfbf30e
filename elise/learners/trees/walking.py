"""Taking examples down a grown tree, compiled."""

import math

import numpy as np
from numba import njit

from elise.core.arrays import Array, Floats
from elise.learners.trees.growing import LEAF, MISSING


@njit(cache=True)
def walk(nodes: Array, missing_code: Array, codes: Array, context: Floats) -> Array:
    """Return the node at which each row stops: a leaf, or a node with no branch for its value.

    Attributes past the columns of `codes` take their values from `context`.
    """
    reached = np.empty(len(codes), np.intp)
    n_columns = codes.shape[1]
    for row in range(len(codes)):
        at = np.uint32(0)
        while nodes[at].attribute != LEAF:
            node = nodes[at]
            attribute = np.uint32(node.attribute)
            value = (
                codes[row, attribute] if attribute < n_columns else context[attribute - n_columns]
            )
            if math.isnan(node.threshold):
                branch = missing_code[attribute] if math.isnan(value) else int(value)
            else:
                branch = MISSING if math.isnan(value) else int(value > node.threshold)
            # Where every value has a branch, the first guess is right.
            low, child = node.first_child, node.first_child + min(branch, node.n_children - 1)
            if nodes[np.uint32(child)].branch != branch:
                while low < child:
                    middle = (low + child) // 2
                    if nodes[middle].branch < branch:
                        low = middle + 1
                    else:
                        child = middle
                if nodes[child].branch != branch:
                    break
            at = np.uint32(child)
        reached[row] = at
    return reached


@njit(cache=True)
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
