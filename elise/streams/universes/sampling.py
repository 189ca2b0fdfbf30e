"""Drawing examples from a universe, by table look-up.

An example is drawn backwards: first its rule, then its class and each factor given that rule.
As many of these as fit are multiplied out into one table, so that the paper's universes take two
random numbers an example, and the tables of large universes stay small.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.streams.universes.universe import Universe

_MOST_ENTRIES = 20_000  # part of what a seed means: another number draws other examples
_BUCKETS_AN_ENTRY = 8
_ROWS_IN_CACHE = 8_192
_BELOW_ONE = 1 - 2.0**-40  # a rule's number plus this never rounds up to the next


@dataclass(frozen=True)
class _ColumnGroup:
    """The values that some columns can take, with their chances given a rule. Sorted by rule."""

    columns: tuple[int, ...]
    rules: Ints
    values: Array
    chances: Floats

    def times(self, other: "_ColumnGroup") -> "_ColumnGroup":
        starts = np.searchsorted(other.rules, self.rules)
        counts = np.searchsorted(other.rules, self.rules, side="right") - starts
        left = np.repeat(np.arange(len(counts)), counts)
        right = np.arange(len(left)) + (starts - (counts.cumsum() - counts))[left]
        values = np.hstack([self.values[left], other.values[right]])
        chances = self.chances[left] * other.chances[right]
        return _ColumnGroup(self.columns + other.columns, self.rules[left], values, chances)


class _Lookup:
    """Inverse distribution functions, row r on the keys from r to r + 1.

    A guide table (Chen and Asau 1974) answers most keys in one step, and the rest are searched.
    """

    def __init__(self, rows: Ints, chances: Floats) -> None:
        totals = np.bincount(rows, chances)
        ends = (chances / totals[rows]).cumsum()
        last = np.searchsorted(rows, rows, side="right") - 1
        self._ends = rows + np.maximum(1 - (ends[last] - ends), 0)
        self._scale = 2 ** int(np.ceil(np.log2(_BUCKETS_AN_ENTRY * len(rows) / len(totals) + 1)))
        edges = self._ends * self._scale  # exact, as the scale is a power of two
        widths = np.diff(np.ceil(edges).astype(np.intp), prepend=0)
        self._guide = np.repeat(np.arange(len(rows), dtype=np.int32), widths)
        self._guide[edges[edges % 1 > 0].astype(np.intp)] = -1

    def __call__(self, keys: Floats) -> Ints:
        entries = self._guide.take((keys * self._scale).astype(np.intp)).astype(np.intp)
        unsure = np.flatnonzero(entries < 0)
        entries[unsure] = self._ends.searchsorted(keys[unsure], side="right")
        return entries


class Sampler:
    """The tables of one universe. An example takes `n_draws` uniform random numbers."""

    def __init__(self, universe: Universe) -> None:
        first, *rest = parts = _merged(_parts(universe))
        weights = first.chances * universe.coverage[first.rules]
        self.n_draws = len(parts)
        self._lookups = [_Lookup(np.zeros_like(first.rules), weights)]
        self._lookups += [_Lookup(part.rules, part.chances) for part in rest]
        self._rules = first.rules.astype(float)
        # NumPy copies a row quickest as one item, so each part is a field of a record.
        self._record = np.dtype([("", f"V{len(part.columns)}") for part in parts])
        self._values = [part.values.ravel().view(self._record[i]) for i, part in enumerate(parts)]
        self._order = np.argsort([column for part in parts for column in part.columns])

    def draw(self, uniforms: Sequence[Floats]) -> tuple[Array, Ints]:
        """Return the codes and classes for `n_draws` arrays of random numbers."""
        codes = np.empty((len(uniforms[0]), len(self._order) - 1), dtype=np.uint8)
        classes = np.empty(len(codes), dtype=np.int64)
        for start in range(0, len(codes), _ROWS_IN_CACHE):
            rows = slice(start, start + _ROWS_IN_CACHE)
            drawn = self._columns([numbers[rows] for numbers in uniforms])
            drawn.take(self._order[1:], axis=1, out=codes[rows], mode="clip")
            classes[rows] = drawn[:, 0]
        return codes, classes

    def _columns(self, uniforms: Sequence[Floats]) -> Array:
        entries = [self._lookups[0](uniforms[0])]
        rules = self._rules.take(entries[0])
        for lookup, numbers in zip(self._lookups[1:], uniforms[1:], strict=True):
            entries.append(lookup(rules + np.minimum(numbers, _BELOW_ONE)))
        records = np.empty(len(rules), self._record)
        for field, values, chosen in zip(
            self._record.names or (), self._values, entries, strict=True
        ):
            records[field] = values.take(chosen)
        return records.view(np.uint8).reshape(len(rules), -1)


sampler = lru_cache(maxsize=32)(Sampler)


def _parts(universe: Universe) -> list[_ColumnGroup]:
    """Return the class, as column -1, and then the factors, given each rule that can occur."""
    classes = np.arange(len(universe.schema.classes), dtype=np.uint8)[:, None]
    tables: list[tuple[tuple[int, ...], Array, Floats]] = [((-1,), classes, universe.outcomes)]
    tables += [(f.columns, f.cells, universe.covers(f) * f.table.ravel()) for f in universe.factors]
    parts = []
    for columns, values, chances in tables:
        rules, cells = np.nonzero(chances * (universe.coverage > 0)[:, None])
        given_rule = chances[rules, cells] / chances.sum(axis=1)[rules]
        parts.append(_ColumnGroup(columns, rules, values[cells], given_rule))
    return parts


def _merged(parts: list[_ColumnGroup]) -> list[_ColumnGroup]:
    merged = parts[:1]
    for part in parts[1:]:
        if np.bincount(merged[-1].rules) @ np.bincount(part.rules) <= _MOST_ENTRIES:
            merged[-1] = merged[-1].times(part)
        else:
            merged.append(part)
    return merged
