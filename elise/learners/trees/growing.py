"""ID3 (Quinlan 1986) with the pruning of Niblett and Bratko (1986), compiled.

A leaf with N examples, n of them in the largest of k classes, has the expected error
(N - n + k - 1) / (N + k). Its *credit* is N times the rest, and a subtree stays only if its leaves
have more credit than its root would have alone. We prune while growing, depth first, and give up
on a subtree once a bound shows that it cannot stay. The tree is the one that growing in full and
then pruning would give.

Beyond ID3, a numeric attribute is split in two, and its gain pays for the choice of a cut point as
in Quinlan (1996). A missing value has a branch of its own.

A node's rows stay sorted by class, so counts are taken one class at a time and no table of values
by classes is ever held.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats
from elise.core.compiled import helper, kernel

MAX_DEPTH = 200  # numeric splits can peel off a few rows at a time, which takes quadratic time
LEAF = -1
BELOW, ABOVE, MISSING = 0, 1, 2  # the branches of a numeric split
_TIE = 1e-10  # scores closer than this, for each example, differ only by rounding

NODE = np.dtype(
    [
        ("attribute", "i4"),  # or LEAF
        ("first_child", "i4"),  # children are consecutive, in order of branch, and never empty
        ("n_children", "i4"),
        ("branch", "i4"),  # which of its parent's this is: a value's code, or BELOW, ABOVE, MISSING
        ("threshold", "f8"),  # the largest value BELOW; NaN for a nominal attribute
        ("majority", "i4"),
        ("parent", "i4"),
        ("start", "u4"),  # its examples are rows[start:stop]
        ("stop", "u4"),
        ("weight", "f8"),
        # Only while growing
        ("credit", "f8"),  # as a leaf
        ("bound", "f8"),  # the most credit that it can still reach
        ("need", "f8"),  # with no more credit than this, it or an ancestor is pruned
        ("depth", "i4"),
        ("n_unused", "i4"),  # the nominal columns not tested above it are unused[:n_unused]
        ("n_visited", "i4"),
    ],
    align=True,
)


class Training(NamedTuple):
    """Examples, laid out for counting. Each value of each nominal attribute has a *slot*."""

    slots: Array  # [row, nominal column]
    first_slot: Array  # [nominal column], and one past the last slot
    nominal: Array  # the attribute of each nominal column
    numbers: Floats  # [numeric column, row]
    numeric: Array  # the attribute of each numeric column
    ranked: Array  # [numeric column]: each node's rows by rising value, the missing last
    classes: Array
    weights: Floats  # all positive
    n_log_n: Floats  # a table for whole weights; empty if there are others
    k: int  # the number of classes that pruning assumes
    gain_ratio: bool


class Scratch(NamedTuple):
    """Working space. The counts are zero between uses."""

    rows: Array  # each node's rows, by class
    moved: Array  # [row]
    branch_of: Array  # [row]
    unused: Array  # [nominal column]
    in_class: Floats  # [slot]
    in_all: Floats  # [slot]
    cells: Floats  # [slot]: the sum over classes of n log n
    branches: Array  # [slot]
    cursor: Array  # [slot]
    present: Array  # [class]: the classes in a node
    in_node: Floats  # [class]
    below: Floats  # [class]
    above: Floats  # [class]
    gains: Floats  # [attribute], in nats times weight
    spreads: Floats  # [attribute]: the split information, in the same unit
    thresholds: Floats  # [attribute]
    column_of: Array  # [attribute]


@kernel
def fill_slots(codes: Array, attributes: Array, first_slot: Array, slots: Array) -> None:
    """Fill in the columns of `slots` that come from `codes`. An attribute's last is for missing."""
    for row in range(len(codes)):
        for column in range(len(attributes)):
            code, last = codes[row, attributes[column]], first_slot[column + 1] - 1
            slot = first_slot[column] + code
            slots[row, column] = slot if slot < last else last


@kernel
def grow(data: Training, work: Scratch, nodes: Array) -> int:
    """Grow and prune a tree in `nodes`, each parent before its children. Return their number."""
    _plant(data, work, nodes)
    at, n_nodes = 0, 1
    while at >= 0:
        node = nodes[at]
        if node.n_visited == 0:
            node.need = max(node.need, node.credit)
        promising = node.bound > node.need + _TIE * (1 + node.weight)
        if promising and node.attribute == LEAF and node.depth < MAX_DEPTH:
            attribute = _best_attribute(data, work, node)
            if attribute != LEAF:
                n_nodes += _split(data, work, nodes, at, attribute, n_nodes)
                continue
        if not promising and node.attribute != LEAF:
            node.attribute, n_nodes = LEAF, node.first_child
        if node.attribute != LEAF and node.n_visited < node.n_children:
            if node.n_visited == 0:
                _share_ranked(data, work, nodes, node)
            at = node.first_child + node.n_visited
            node.n_visited += 1
            node.bound -= nodes[at].bound
            nodes[at].need = node.need - node.bound
        else:
            at = node.parent
            if at >= 0:
                nodes[at].bound += node.credit if node.attribute == LEAF else node.bound
    return n_nodes


@helper
def _n_log_n(table: Floats, n: float) -> float:
    if len(table):
        return table[np.uint32(np.int64(n))]
    return n * math.log(n) if n > 0 else 0.0


@helper
def _plant(data: Training, work: Scratch, nodes: Array) -> None:
    """Sort the rows by class, and make the root."""
    ends = work.present
    for label in data.classes:
        ends[label] += 1
    for label in range(1, len(ends)):
        ends[label] += ends[label - 1]
    for row in range(len(data.classes) - 1, -1, -1):
        ends[data.classes[row]] -= 1
        work.rows[ends[data.classes[row]]] = row
    root = nodes[0]
    root.parent, root.branch, root.depth, root.need = -1, 0, 0, 0.0
    root.start, root.stop, root.n_unused = 0, len(data.classes), len(data.nominal)
    _make_leaf(data, work, root, root.parent)


@helper
def _make_leaf(data: Training, work: Scratch, node: Any, parent_class: int) -> None:
    """Find a new node's class, its credit and a bound on the credit of any subtree."""
    k = data.k
    # At best each class has a pure leaf, or each example adds this much to another class's leaf.
    as_minority = k / (4 * max(k - 1, 1))
    total = most = bound = 0.0
    at = node.start
    while at < node.stop:
        label, n = data.classes[work.rows[at]], 0.0
        while at < node.stop and data.classes[work.rows[at]] == label:
            n += data.weights[work.rows[at]]
            at = np.uint32(at + 1)
        if n > most * (1 + _TIE) or (label == parent_class and n >= most * (1 - _TIE)):
            node.majority, most = label, n
        total += n
        bound += n * max((n + 1) / (n + k), as_minority)
    node.attribute, node.n_visited, node.weight = LEAF, 0, total
    node.credit = total * (most + 1) / (total + k)
    node.bound = node.credit if most == total else bound


@helper
def _best_attribute(data: Training, work: Scratch, node: Any) -> int:
    """Return the first attribute with the best score, or LEAF if none has any gain."""
    for attribute in range(len(work.gains)):
        work.gains[attribute] = 0.0
    whole = _n_log_n(data.n_log_n, node.weight)
    entropy, n_present = whole, 0
    start = node.start
    while start < node.stop:
        stop, n = _count_class(data, work, node, start)
        _close_class(data, work, node, start, stop)
        entropy -= _n_log_n(data.n_log_n, n)
        label = data.classes[work.rows[start]]
        work.present[n_present], work.in_node[label] = label, n
        n_present += 1
        start = stop
    for index in range(node.n_unused):
        _score_nominal(data, work, node, work.unused[index], entropy)
    for column in range(len(data.numeric)):
        _score_numeric(data, work, node, column, n_present, entropy)

    best, best_score = LEAF, 0.0
    for attribute in range(len(work.gains)):
        if work.gains[attribute] > _TIE * node.weight:
            unit = whole - work.spreads[attribute] if data.gain_ratio else node.weight
            if work.gains[attribute] > (best_score + _TIE) * unit:
                best, best_score = attribute, work.gains[attribute] / unit
    return best


@helper
def _count_class(data: Training, work: Scratch, node: Any, start: int) -> tuple[Any, float]:
    """Count the values of the class that begins at `start`. Return its end and its weight."""
    label, n, at = data.classes[work.rows[start]], 0.0, np.uint32(start)
    while at < node.stop and data.classes[work.rows[at]] == label:
        row = work.rows[at]
        weight = data.weights[row]
        for index in range(node.n_unused):
            work.in_class[data.slots[row, work.unused[index]]] += weight
        n += weight
        at = np.uint32(at + 1)
    return at, n


@helper
def _close_class(data: Training, work: Scratch, node: Any, start: int, stop: int) -> None:
    """Move one class's counts into the sums over classes, finding the slots the shorter way."""
    n_slots = data.first_slot[-1]
    if (stop - start) * node.n_unused < n_slots:
        for at in range(start, stop):
            for index in range(node.n_unused):
                _close_slot(data, work, data.slots[work.rows[at], work.unused[index]])
    else:
        for slot in range(n_slots):
            _close_slot(data, work, np.uint32(slot))


@helper
def _close_slot(data: Training, work: Scratch, slot: Any) -> None:
    n, work.in_class[slot] = work.in_class[slot], 0.0
    work.in_all[slot] += n
    work.cells[slot] += _n_log_n(data.n_log_n, n)


@helper
def _score_nominal(data: Training, work: Scratch, node: Any, column: int, entropy: float) -> None:
    """Turn a nominal attribute's sums into its gain, and clear them."""
    first, n_rows = data.first_slot[column], np.int64(node.stop - node.start)
    n_slots = data.first_slot[column + 1] - first
    by_row = 4 * n_rows < n_slots
    cells = spread = 0.0
    for step in range(n_rows if by_row else n_slots):
        slot = (
            data.slots[work.rows[node.start + step], column] if by_row else np.uint32(first + step)
        )
        cells += work.cells[slot]
        spread += _n_log_n(data.n_log_n, work.in_all[slot])
        work.cells[slot] = work.in_all[slot] = 0.0
    attribute = data.nominal[column]
    work.gains[attribute], work.spreads[attribute] = entropy + cells - spread, spread


@helper
def _score_numeric(
    data: Training, work: Scratch, node: Any, column: int, n_present: int, entropy: float
) -> None:
    """Find a numeric attribute's best cut point, moving one row at a time from above to below."""
    table, below, above = data.n_log_n, work.below, work.above
    numbers, ranked = data.numbers[column], data.ranked[column]
    known_stop, n_missing = np.int64(node.stop), 0.0
    while known_stop > node.start and math.isnan(numbers[ranked[known_stop - 1]]):
        known_stop -= 1
        below[data.classes[ranked[known_stop]]] += data.weights[ranked[known_stop]]
        n_missing += data.weights[ranked[known_stop]]
    cells = 0.0  # the sum of n log n over branches and classes
    for index in range(n_present):
        label = work.present[index]
        above[label] = work.in_node[label] - below[label]
        cells += _n_log_n(table, below[label]) + _n_log_n(table, above[label])
        below[label] = 0.0

    n_known, n_below, n_cuts = node.weight - n_missing, 0.0, 0
    spread = _n_log_n(table, n_known)
    best, threshold = cells - spread, math.inf  # known against missing
    for at in range(np.int64(node.start), known_stop - 1):
        row, next_row = ranked[np.uint32(at)], ranked[np.uint32(at + 1)]
        label, weight = data.classes[row], data.weights[row]
        low, high = below[label], above[label]
        below[label], above[label] = low + weight, high - weight
        cells += (_n_log_n(table, low + weight) - _n_log_n(table, low)) + (
            _n_log_n(table, high - weight) - _n_log_n(table, high)
        )
        n_below += weight
        if numbers[row] < numbers[next_row]:
            n_cuts += 1
            sides = _n_log_n(table, n_below) + _n_log_n(table, n_known - n_below)
            if cells - sides > best + _TIE * node.weight:
                best, spread = cells - sides, sides
                middle = numbers[row] / 2 + numbers[next_row] / 2
                threshold = middle if middle < numbers[next_row] else numbers[row]
    for index in range(n_present):
        below[work.present[index]] = 0.0

    attribute, missing = data.numeric[column], _n_log_n(table, n_missing)
    work.gains[attribute] = entropy + best - missing - math.log(max(n_cuts, 1))
    work.spreads[attribute], work.thresholds[attribute] = spread + missing, threshold


@helper
def _split(
    data: Training, work: Scratch, nodes: Array, at: int, attribute: int, first_child: int
) -> int:
    """Give a node a leaf for each branch that has examples. Return how many."""
    node = nodes[at]
    node.attribute, node.first_child, node.bound = attribute, first_child, 0.0
    node.threshold = work.thresholds[attribute]
    node.n_children = _find_branches(data, work, node)
    n_unused = node.n_unused
    if math.isnan(node.threshold):
        n_unused -= 1
        for index in range(n_unused):
            if work.unused[index] == work.column_of[attribute]:
                work.unused[index], work.unused[n_unused] = (
                    work.unused[n_unused],
                    work.unused[index],
                )
    start = np.int64(node.start)
    for index in range(node.n_children):
        child, branch = nodes[first_child + index], work.branches[index]
        child.parent, child.branch, child.depth = at, branch, node.depth + 1
        child.start, child.stop, child.n_unused = start, start + work.cursor[branch], n_unused
        start += work.cursor[branch]
    _share(work, nodes, node, work.rows)
    for index in range(node.n_children):
        _make_leaf(data, work, nodes[first_child + index], node.majority)
        node.bound += nodes[first_child + index].bound
    return node.n_children


@helper
def _find_branches(data: Training, work: Scratch, node: Any) -> int:
    """Note each row's branch, list the branches in order, and count their rows in `cursor`."""
    column, threshold, n_branches = work.column_of[node.attribute], node.threshold, 0
    for at in range(node.start, node.stop):
        row = work.rows[at]
        if math.isnan(threshold):
            branch = np.uint32(data.slots[row, column] - data.first_slot[column])
        else:
            number = data.numbers[column, row]
            branch = np.uint32(MISSING if math.isnan(number) else number > threshold)
        work.branch_of[row] = work.branches[n_branches] = branch
        n_branches += work.cursor[branch] == 0
        work.cursor[branch] += 1
    gap = n_branches
    while gap > 1:  # Shell's sort, as Numba's own sort doubles the time to compile
        gap = gap // 3 + 1
        for last in range(gap, n_branches):
            branch, to = work.branches[last], last
            while to >= gap and work.branches[to - gap] > branch:
                work.branches[to] = work.branches[to - gap]
                to -= gap
            work.branches[to] = branch
    return n_branches


@helper
def _share(work: Scratch, nodes: Array, node: Any, rows: Array) -> None:
    """Share a node's stretch of `rows` among its children, keeping their order."""
    children = range(node.first_child, node.first_child + node.n_children)
    for child in children:
        work.cursor[nodes[child].branch] = nodes[child].start
    for at in range(node.start, node.stop):
        branch = work.branch_of[rows[at]]
        work.moved[work.cursor[branch]] = rows[at]
        work.cursor[branch] += 1
    for at in range(node.start, node.stop):
        rows[at] = work.moved[at]
    for child in children:
        work.cursor[nodes[child].branch] = 0


@helper
def _share_ranked(data: Training, work: Scratch, nodes: Array, node: Any) -> None:
    for column in range(len(data.numeric)):
        _share(work, nodes, node, data.ranked[column])
