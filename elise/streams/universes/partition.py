"""The check that every description is covered by exactly one rule."""

import math

import numpy as np

from elise.core.errors import EliseError
from elise.streams.universes.universe import Universe


def check_partition(universe: Universe) -> None:
    """Refuse rules that overlap or leave a gap, and name a case that shows it."""
    _check_overlaps(universe, universe.relevant)
    _check_gaps(universe, universe.relevant)


def _check_overlaps(universe: Universe, tested: list[int]) -> None:
    meet = ~np.tri(universe.n_rules, dtype=bool)
    for column in tested:
        rules = np.flatnonzero(universe.tests[:, column])
        values = universe.allowed[column].astype(np.float32)
        meet[rules] &= values[rules] @ values.T > 0
    if meet.any():
        first, second = np.argwhere(meet)[0]
        case = {
            column: int(universe.allowed[column][[first, second]].all(axis=0).argmax())
            for column in tested
            if universe.tests[[first, second], column].any()
        }
        raise EliseError(
            f"Rules {first + 1} and {second + 1} overlap: both cover {_in_words(universe, case)}. "
            "Each case needs exactly one rule, whatever their order, so narrow one of them."
        )


def _check_gaps(universe: Universe, tested: list[int]) -> None:
    """Count descriptions exactly. Rules that do not overlap leave a gap if they cover too few."""
    volumes = np.ones(universe.n_rules, dtype=object)  # Python's integers cannot overflow
    widths = {column: universe.allowed[column].sum(axis=1).astype(object) for column in tested}
    for width in widths.values():
        volumes *= width
    space = math.prod(universe.sizes[column] for column in tested)
    if volumes.sum() == space:
        return
    case = {}
    for column in tested:
        if not volumes.any():
            break
        if universe.tests[volumes > 0, column].any():
            volumes //= widths[column]
            case[column] = int(np.argmin([volumes[v].sum() for v in universe.allowed[column].T]))
            volumes *= universe.allowed[column][:, case[column]].astype(object)
    raise EliseError(f"No rule covers {_in_words(universe, case)}. Add one that does.")


def _in_words(universe: Universe, case: dict[int, int]) -> str:
    attributes = [(universe.schema.attributes[column], code) for column, code in case.items()]
    pairs = [f"{a.name} = {(a.values or ())[code]!r}" for a, code in attributes]
    return f"a case with {', '.join(pairs)}" if pairs else "every case"
