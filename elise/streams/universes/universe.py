"""A universe: how descriptions are distributed, and the rules that give them their classes."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from elise.core.arrays import Floats, Ints, Mask
from elise.core.errors import EliseError
from elise.core.limits import refuse_above
from elise.streams.schema import Schema

MOST_ATTRIBUTES = 200
MOST_VALUES = 255  # codes are bytes
MOST_CLASSES = 255
MOST_RULES = 2_000
MOST_RULE_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class Factor:
    """Attributes that depend on each other and on no other, with one axis each in `table`."""

    columns: tuple[int, ...]
    table: Floats

    @cached_property
    def cells(self) -> Ints:
        """The value codes of each cell of the flattened table, one row a cell."""
        return np.indices(self.table.shape, dtype=np.uint8).reshape(len(self.columns), -1).T


@dataclass(frozen=True, eq=False, repr=False)
class Universe:
    """A concept after AutoUniv (Hickey 2007). Equal universes may differ in name.

    Every attribute is in one of the `factors`, and every description is covered by one rule.
    Rule r allows value v of attribute a where `allowed[a][r, v]`, and gives class c with the
    probability `outcomes[r, c]`.

    >>> import elise
    >>> elise.read_universe("u1").outcomes.shape  # rules by classes
    (60, 4)
    """

    schema: Schema
    factors: tuple[Factor, ...]
    allowed: tuple[Mask, ...]
    outcomes: Floats
    name: str = "universe"

    @property
    def sizes(self) -> list[int]:
        """The number of values of each attribute."""
        return [mask.shape[1] for mask in self.allowed]

    @property
    def n_rules(self) -> int:
        return len(self.outcomes)

    @cached_property
    def tests(self) -> Mask:
        """Whether each rule (row) has a condition on each attribute (column)."""
        return np.column_stack([~mask.all(axis=1) for mask in self.allowed])

    @cached_property
    def relevant(self) -> list[int]:
        """The attributes that some rule tests. The others are noise."""
        return np.flatnonzero(self.tests.any(axis=0)).tolist()

    @cached_property
    def coverage(self) -> Floats:
        """The share of cases that each rule covers."""
        return np.prod([self.covers(f) @ f.table.ravel() for f in self.factors], axis=0)

    @cached_property
    def bayes_rate(self) -> float:
        """The accuracy of the best possible classifier."""
        return float(self.coverage @ self.outcomes.max(axis=1))

    def covers(self, factor: Factor) -> Mask:
        """Return whether each rule (row) allows each cell (column) of a factor."""
        pairs = zip(factor.columns, factor.cells.T, strict=True)
        return np.logical_and.reduce([self.allowed[column][:, codes] for column, codes in pairs])

    def conditions(self, rule: int) -> dict[str, list[str]]:
        """Return the values that a rule allows, for each attribute that it tests."""
        attributes = self.schema.attributes
        return {
            attributes[column].name: np.array(attributes[column].values, dtype=object)[
                self.allowed[column][rule]
            ].tolist()
            for column in np.flatnonzero(self.tests[rule])
        }

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all but the name."""
        words: list[object] = [
            [(a.name, a.values) for a in self.schema.attributes],
            self.schema.classes,
        ]
        words.append([factor.columns for factor in self.factors])
        digest = hashlib.sha256(json.dumps(words).encode())
        for array in (*(f.table for f in self.factors), *self.allowed, self.outcomes):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Universe) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"<Universe {self.name}: {self.n_rules} rules, Bayes rate {self.bayes_rate:.1%}>"


def with_uniform_rest(factors: Sequence[Factor], sizes: Sequence[int]) -> tuple[Factor, ...]:
    """Return the factors, and one with equal chances for each attribute that they leave out."""
    taken = {column for factor in factors for column in factor.columns}
    rest = [Factor((a,), np.full(n, 1 / n)) for a, n in enumerate(sizes) if a not in taken]
    return tuple(sorted([*factors, *rest], key=lambda factor: min(factor.columns)))


def check_size(n_attributes: int, n_values: int, n_classes: int, n_rules: int) -> None:
    """Refuse a universe with too many attributes, values, classes or rules."""
    advice = "Use a smaller universe."
    refuse_above(MOST_ATTRIBUTES, n_attributes, "Attributes", advice)
    refuse_above(MOST_VALUES, n_values, "Values of one attribute", advice)
    refuse_above(MOST_CLASSES, n_classes, "Classes", advice)
    refuse_above(MOST_RULES, n_rules, "Rules", advice)


def check_cells(groups: Sequence[Sequence[int]], sizes: Sequence[int], n_rules: int) -> None:
    """Refuse groups of dependent attributes whose tables are too large to hold for each rule."""
    alone = set(range(len(sizes))).difference(*groups)
    cells = sum(math.prod(sizes[a] for a in group) for group in [*groups, *([a] for a in alone)])
    refuse_above(
        MOST_RULE_CELLS,
        min(cells * n_rules, 10**18),
        "Rules times the cells of all factors",
        "Use fewer rules, or fewer attributes in a factor.",
    )


def check_alike(universes: Sequence[Universe]) -> None:
    """Refuse universes that do not describe their cases in the same words."""
    first, *others = universes
    for other in others:
        ours, theirs = first.schema, other.schema
        aspects = [("the classes", ours.classes, theirs.classes)]
        aspects.append(("the attributes", tuple(ours.names), tuple(theirs.names)))
        for one, two in zip(ours.attributes, theirs.attributes, strict=False):
            aspects.append((f"the values of {one.name!r}", one.values or (), two.values or ()))
        for aspect, left, right in aspects:
            if left != right:
                raise EliseError(
                    f"The universes {first.name} and {other.name} differ in {aspect}: "
                    f"{list(left)} against {list(right)}. Give both the same, in the same order, "
                    "or make one from the other with `elise universe drift`."
                )
