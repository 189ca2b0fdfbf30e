"""Random universes of a given shape.

Their parts follow AutoUniv (Hickey 2007), with which Marrs, Hickey and Black (2010) made theirs.
The construction here is our own.

- The relevant attributes are grouped in threes. Each group's joint table is drawn from a symmetric
  Dirichlet distribution with the given concentration.
- The rules are the leaves of a random tree, split to depth 2 and then at random leaves down to
  depth 5, or deeper if the rules need the room. Trees are drawn until one has the exact number of
  rules, and the wanted mean length within 0.05.
- Each rule's best class gets a probability within about 0.15 of the Bayes rate, so that the mean
  over all cases is that rate. The other classes share the rest at random.
- A drift draws a new tree, then shuffles the classes of one rule at a time until every XCR is met.
  A new tree cannot give a mild drift, so where none meets the XCR, the old conditions are kept and
  only the class probabilities change.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.streams.schema import Attribute, Schema
from elise.streams.universes.outcomes import draw_outcomes, rounded, shuffle_outcomes
from elise.streams.universes.trees import allowed_values, grow_tree, twigs
from elise.streams.universes.universe import (
    Factor,
    Universe,
    check_cells,
    check_size,
    with_uniform_rest,
)

CONCENTRATION = 5.0  # calibrated, so that CD3 levels off at the paper's 54%
_PAPER_VALUES = (2, 2, 2, 3, 3, 3, 4, 5)
_PAPER_NOISE_VALUES = (3, 4)
_FACTOR_ATTRIBUTES = 3
_FACTOR_CELLS = 1_000


def generate_universe(
    *,
    attributes: int | None = None,
    values: int | Sequence[int] = _PAPER_VALUES,
    noise_attributes: int = 2,
    classes: int = 4,
    rules: int = 60,
    length: float | None = None,
    bayes_rate: float = 0.786,
    concentration: float = CONCENTRATION,
    seed: int = 1,
) -> Universe:
    """Return a random universe, by default of the shape of the paper's first.

    The relevant `attributes` take their numbers of `values` in turn from the list; by default
    there is one for each entry, or eight for a single number. Noise attributes are uniform and in
    no rule. `length` is the mean number of conditions in a rule. The lower the `concentration`,
    the more uneven the chances of descriptions, and the easier the universe is to learn.

    >>> generate_universe(rules=20, classes=2, bayes_rate=0.9)
    <Universe generated: 20 rules, Bayes rate 90.0%>
    """
    cycle: list[Any] = np.array(values, dtype=object).ravel().tolist()
    cycle *= len(_PAPER_VALUES) if len(cycle) == 1 else 1
    attributes = len(cycle) if attributes is None else attributes
    for size in cycle or [values]:
        check_whole(2, values=size)
    check_whole(2, classes=classes)
    check_whole(1, attributes=attributes, rules=rules)
    check_whole(0, noise_attributes=noise_attributes, seed=seed)
    check_size(attributes + noise_attributes, max(cycle), classes, rules)
    rng = Seeds(seed).rng("universe")
    sizes = rng.permutation(np.resize(cycle, attributes)).tolist()
    relevant = dict(enumerate(sizes))
    sizes += np.resize(_PAPER_NOISE_VALUES, noise_attributes).tolist()
    groups = _groups(relevant)
    check_cells(groups, sizes, rules)

    names = _numbered("a", attributes) + _numbered("noise", noise_attributes)
    schema = Schema(
        tuple(Attribute(a, _numbered("v", n)) for a, n in zip(names, sizes, strict=True)),
        _numbered("c", classes),
    )
    factors = with_uniform_rest(draw_factors(groups, sizes, concentration, rng), sizes)
    anything = allowed_values([()], sizes)
    blank = Universe(schema, factors, anything, np.full((1, classes), 1 / classes), "generated")
    universe, siblings = with_new_rules(blank, relevant, rules, length, bayes_rate, rng)
    no_answers = np.empty((0, *universe.outcomes.shape))
    outcomes, _ = shuffle_outcomes(universe.outcomes, no_answers, np.empty(0), 0, siblings, rng)
    return replace(universe, outcomes=outcomes)


def with_new_rules(
    universe: Universe,
    relevant: Mapping[int, int],
    n_rules: int,
    length: float | None,
    bayes_rate: float,
    rng: np.random.Generator,
) -> tuple[Universe, list[list[int]]]:
    """Return a universe with a fresh tree of rules, and the twigs of that tree."""
    if length is not None:
        check_between(0, len(relevant), length=length)
    leaves = grow_tree(relevant, n_rules, length, rng)
    universe = replace(universe, allowed=allowed_values(leaves, universe.sizes))
    return with_new_outcomes(universe, bayes_rate, rng), twigs(leaves, universe.sizes)


def with_new_outcomes(universe: Universe, bayes_rate: float, rng: np.random.Generator) -> Universe:
    """Return a universe whose rules keep their conditions and get fresh class probabilities."""
    n_classes = len(universe.schema.classes)
    check_between(1 / n_classes, 1, bayes_rate=bayes_rate)
    return replace(universe, outcomes=draw_outcomes(universe.coverage, n_classes, bayes_rate, rng))


def draw_factors(
    groups: Sequence[Sequence[int]],
    sizes: Sequence[int],
    concentration: float,
    rng: np.random.Generator,
) -> list[Factor]:
    """Return a joint table for each group of attributes, from a symmetric Dirichlet."""
    check_between(0.01, 1e6, concentration=concentration)
    shapes = [[sizes[column] for column in group] for group in groups]
    tables = [rng.dirichlet(np.full(math.prod(shape), concentration), 1) for shape in shapes]
    return [
        Factor(tuple(group), rounded(table).reshape(shape))
        for group, table, shape in zip(groups, tables, shapes, strict=True)
    ]


def check_whole(least: int, **settings: Any) -> None:
    """Refuse any setting that is not a whole number of at least `least`."""
    for key, value in settings.items():
        if not isinstance(value, Integral) or int(value) < least:
            raise EliseError(f"{key} is {value!r}. Give a whole number, {least} or more.")
        if int(value) >= 2**128:
            raise EliseError(f"{key} is far too large. Give a smaller number.")


def check_between(low: float, high: float, **settings: Any) -> None:
    """Refuse any setting that is not a number from `low` to `high`."""
    for key, value in settings.items():
        if not isinstance(value, Real) or not low <= float(value) <= high:
            hint = " Rates are shares: write 0.8 for 80%." if high == 1 else ""
            raise EliseError(f"{key} is {value!r}. Give a number from {low:.3g} to {high:g}.{hint}")


def _groups(relevant: Mapping[int, int]) -> list[list[int]]:
    groups: list[list[int]] = [[]]
    for column, size in relevant.items():
        cells = size * math.prod(relevant[other] for other in groups[-1])
        if len(groups[-1]) == _FACTOR_ATTRIBUTES or cells > _FACTOR_CELLS:
            groups.append([])
        groups[-1].append(column)
    return groups


def _numbered(prefix: str, count: int) -> tuple[str, ...]:
    """Return names that sort in the order of their numbers."""
    return tuple(f"{prefix}{n:0{len(str(count))}}" for n in range(1, count + 1))
