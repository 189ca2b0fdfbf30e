"""The columns of a log as the model of pending labels takes them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError, suggest
from elise.metrics.scoring import Scoring
from elise.scenario.conditions import code_of
from elise.streams.readers.table import named
from elise.streams.tables.coding import Coded
from elise.streams.tables.file_stream import FileStream

MOST_SEGMENTS = 12
OTHER_VALUES, NO_VALUE = "(others)", "(empty)"
_MOST_VALUES = 50  # from here on, the reader may take a column for an identifier
_INDICATORS = 8  # of a nominal attribute, for its commonest values
_ROUNDING = 0.02  # by which the probabilities of a row may miss a sum of 1


class Segments(NamedTuple):
    column: str
    names: list[str]  # the largest first
    codes: Ints


def probabilities(stream: FileStream, positive: int, by_class: dict[str, str]) -> Floats:
    """Return [row, class], from the log's one score or from a column for each class."""
    classes = stream.schema.classes
    if stream.score is not None:
        scores = stream.attributes[stream.score].take(stream.rows).astype(float)
        return np.column_stack([1 - scores, scores] if positive == 1 else [scores, 1 - scores])
    columns = {code_of(name, classes, "score"): column for name, column in by_class.items()}
    if lacking := [name for code, name in enumerate(classes) if code not in columns]:
        raise EliseError(
            f"{stream.name}: score names no column for the class {lacking[0]!r}. Give one for "
            'each class, or list those that mean "not decided yet" under open.'
        )
    chances = np.column_stack([stream.side_columns[columns[c]] for c in range(len(classes))])
    sums = chances.sum(axis=1, keepdims=True)
    sound = (chances >= 0).all(axis=1) & (np.abs(sums[:, 0] - 1) <= _ROUNDING)
    if not sound.all():
        found = ", ".join(f"{chance:g}" for chance in chances[sound.argmin()])
        raise EliseError(
            f"{stream.name}: the scores of a row must be probabilities that add up to 1, but one "
            f"has {found}. Rescale the columns, or correct such rows ({np.sum(~sound):,})."
        )
    return chances / sums


def attributes(stream: FileStream, scores: Collection[str]) -> tuple[Array | None, dict[int, int]]:
    """Return the `attributes` and the `n_indicators` of a Log.

    Dates are left out, as those of young rows lie beyond all that delays are learned from.
    """
    taken = {name for score in scores for name in named(score, stream.schema.names)}
    used = [
        coded
        for coded in stream.attributes
        if not coded.dated
        and coded.attribute.name not in taken
        and (coded.attribute.values is None or 1 < len(coded.attribute.values) < _MOST_VALUES)
    ]
    matrix, n_indicators = np.empty((stream.n_rows, len(used)), np.float32), {}
    for index, coded in enumerate(used):
        column = matrix[:, index]
        column[:] = coded.take(stream.rows)
        if coded.attribute.nominal:
            filled = column >= 0
            codes = column[filled].astype(np.int8)
            ranks = np.argsort(-np.bincount(codes), kind="stable").argsort().astype(np.int8)
            column[filled], n_indicators[index] = ranks[codes], min(len(ranks), _INDICATORS)
    return matrix if used else None, n_indicators


def costs(stream: FileStream, scoring: Scoring, predicted: Ints) -> tuple[Floats | None, int]:
    """Return what each decision costs as [row, class], and how many rows lack an amount.

    Those take the mean amount.
    """
    if scoring.fixed_costs is None:
        return None, 0
    amounts, lacking = {}, np.zeros(stream.n_rows, bool)
    for name in scoring.cost_columns.values():
        column = stream.side_columns[name]
        empty = np.isnan(column)
        if empty.all():
            raise EliseError(f"{stream.name}: metrics.costs names {name!r}, which is empty.")
        amounts[name] = np.where(empty, column[~empty].mean(), column)
        lacking |= empty
    by_class = np.empty((stream.n_rows, len(stream.schema.classes)))
    for code in range(by_class.shape[1]):
        by_class[:, code] = scoring.costs(np.full(stream.n_rows, code), predicted, amounts)
    return by_class, int(lacking.sum())


def segments(stream: FileStream, column: str) -> Segments:
    """Return the segment of each row. Past MOST_SEGMENTS, the smallest are taken together."""
    coded = _attribute(stream, column)
    values, which, counts = np.unique(
        coded.take(stream.rows), return_inverse=True, return_counts=True
    )
    words = coded.attribute.values
    if coded.dated or (words is None and len(values) >= _MOST_VALUES):
        raise EliseError(
            f"{stream.name}: segment names {column!r}, which holds amounts or dates "
            f"({len(values):,} different ones). Add a column of bands or, if these are codes, "
            "list it under nominal."
        )
    largest = np.argsort(-counts, kind="stable")
    if len(largest) > MOST_SEGMENTS:
        largest = largest[: MOST_SEGMENTS - 1]
    names = [_name(value, words) for value in values[largest].tolist()]
    codes = np.full(len(values), len(largest))
    codes[largest] = np.arange(len(largest))
    if len(largest) < len(values):
        names.append(OTHER_VALUES)
    return Segments(coded.attribute.name, names, codes[which])


def _name(value: float, words: tuple[str, ...] | None) -> str:
    if np.isnan(value):
        return NO_VALUE
    return f"{value:.15g}" if words is None else words[int(value)]


def _attribute(stream: FileStream, column: str) -> Coded:
    names = stream.schema.names
    if found := named(column, names):
        return stream.attributes[names.index(found[0])]
    for left_out in stream.reading.left_out:
        if named(column, [left_out.name]):
            raise EliseError(
                f"{stream.name}: segment names {column!r}, which is left out: {left_out.reason}. "
                "If it is known at the event, list it under keep."
            )
    raise EliseError(
        f"{stream.name}: segment names {column!r}, which is no attribute. {suggest(column, names)}"
    )
