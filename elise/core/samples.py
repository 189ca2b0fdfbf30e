"""Counting and sampling the rows of a log, in little memory however long it is."""

from collections.abc import Iterator

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask

_ROWS_AT_A_TIME = 2**16


def class_sizes(classes: Ints) -> Ints:
    """Return the number of rows of each class, up to the last that has any. -1 is no class."""
    counts = np.zeros(int(classes.max(initial=-1)) + 2, int)
    for _, part in _parts(classes):
        counts += np.bincount(part + 1, minlength=len(counts))
    return counts[1:]


def some(rows: Mask, most: int) -> Ints:
    """Return the positions of up to `most` of the marked rows, evenly spread."""
    step = 1 + np.count_nonzero(rows) // most
    picked, n_before = [], 0
    for start, part in _parts(rows):
        positions = np.flatnonzero(part)
        picked.append(start + positions[-n_before % step :: step])
        n_before += len(positions)
    return np.concatenate(picked)


def some_of_each_class(classes: Ints, most: int) -> Ints:
    """Return the positions of about `most` rows of each class, and of all rows of a rarer one."""
    chances = np.append(most / np.maximum(class_sizes(classes), 1), 0)  # the last is for no class
    rng = np.random.default_rng(0)
    picked = [
        start + np.flatnonzero(rng.random(len(part)) < chances.take(part))
        for start, part in _parts(classes)
    ]
    return np.concatenate(picked)


def largest(values: Floats, n: int) -> Floats:
    """Return the `n` largest values in ascending order, without NaN."""
    found = np.zeros(0)
    for _, part in _parts(values):
        least = found[0] if len(found) == n else -np.inf
        found = np.sort(np.concatenate([found, part[part > least]]))[-n:]
    return found


def _parts(values: Array) -> Iterator[tuple[int, Array]]:
    for start in range(0, max(len(values), 1), _ROWS_AT_A_TIME):
        yield start, values[start : start + _ROWS_AT_A_TIME]
