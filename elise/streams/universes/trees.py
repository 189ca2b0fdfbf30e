"""Random trees whose leaves are the conditions of rules."""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from elise.core.arrays import Mask
from elise.core.errors import EliseError

Leaf: TypeAlias = tuple[tuple[int, int], ...]  # (attribute, value) from the root down

_LENGTH_TOLERANCE = 0.05
_MOST_LEAVES_TRIED = 200_000
_LEAVES_TRIED_FOR_BALANCE = 30_000


def grow_tree(
    relevant: Mapping[int, int], n_rules: int, length: float | None, rng: np.random.Generator
) -> list[Leaf]:
    """Return `n_rules` leaves over the `relevant` attributes, given with their numbers of values.

    `length` is the wanted mean number of conditions. A tree that uses every attribute and spans
    the whole range of lengths is preferred, but small trees cannot do so.
    """
    shortest, longest = _lengths(list(relevant.values()), n_rules, length)
    dice = random.Random(int(rng.integers(2**63)))  # far quicker than NumPy for single draws
    patience = _LEAVES_TRIED_FOR_BALANCE if length is None else _MOST_LEAVES_TRIED
    found, counts = None, set()
    for tried in range(0, _MOST_LEAVES_TRIED, max(n_rules, 50)):
        leaves = _attempt(relevant, n_rules, shortest, longest, dice)
        lengths = [len(leaf) for leaf in leaves]
        counts.add(len(leaves))
        error = 0 if length is None else abs(sum(lengths) / len(leaves) - length)
        if len(leaves) == n_rules and error < _LENGTH_TOLERANCE:
            found = sorted(leaves)
            used = {attribute for leaf in leaves for attribute, _ in leaf}
            if len(used) == len(relevant) and (min(lengths), max(lengths)) == (shortest, longest):
                break
        if found and tried > patience:
            break
    if found:
        return found
    if n_rules in counts:
        raise EliseError(
            f"No tree of {n_rules} rules with a mean length of {length} was found. "
            "Ask for another length, or leave it open."
        )
    raise EliseError(
        f"No tree of exactly {n_rules} rules was found on attributes with "
        f"{sorted(relevant.values())} values. Ask for "
        f"{min(counts, key=lambda count: abs(count - n_rules))} rules, or change the attributes."
    )


def _lengths(sizes: list[int], n_rules: int, length: float | None) -> tuple[int, int]:
    """Return 2 and 5 conditions, as in the paper, unless the tree is too small or large for it."""
    shortest = sum(n_rules >= math.prod(sorted(sizes)[-depth:]) for depth in (1, 2))
    branching = float(np.mean(np.log(sizes))) if sizes else 1.0
    longest = max(5, math.ceil(math.log(2 * n_rules) / branching), math.ceil((length or 0) + 0.5))
    return min(shortest, len(sizes)), min(longest, len(sizes))


def _attempt(
    relevant: Mapping[int, int], n_rules: int, shortest: int, longest: int, dice: random.Random
) -> list[Leaf]:
    levels: list[list[Leaf]] = [[()], *([] for _ in range(longest))]

    def split(depth: int) -> int:
        leaf = levels[depth].pop(dice.randrange(len(levels[depth])))
        used = dict(leaf)
        attribute = dice.choice([a for a in relevant if a not in used])
        levels[depth + 1] += [(*leaf, (attribute, v)) for v in range(relevant[attribute])]
        return relevant[attribute] - 1

    count = 1
    for depth in range(shortest):
        while levels[depth]:
            count += split(depth)
    bias = dice.uniform(0.5, 3)  # above 1, deep leaves are split sooner
    while count < n_rules and any(levels[:longest]):
        weights = [len(levels[depth]) * bias**depth for depth in range(longest)]
        count += split(dice.choices(range(longest), weights)[0])
    return [leaf for level in levels for leaf in level]


def allowed_values(leaves: Sequence[Leaf], sizes: Sequence[int]) -> tuple[Mask, ...]:
    """Return leaves in the form of `Universe.allowed`."""
    values = np.full((len(sizes), len(leaves), 1), -1)
    for rule, leaf in enumerate(leaves):
        for attribute, value in leaf:
            values[attribute, rule] = value
    return tuple((v < 0) | (v == np.arange(n)) for v, n in zip(values, sizes, strict=True))


def twigs(leaves: Sequence[Leaf], sizes: Sequence[int]) -> list[list[int]]:
    """Return the rules under each node whose children are all leaves."""
    children = defaultdict(list)
    for rule, leaf in enumerate(leaves):
        if leaf:
            children[leaf[:-1], leaf[-1][0]].append(rule)
    return [rules for (_, attribute), rules in children.items() if len(rules) == sizes[attribute]]
