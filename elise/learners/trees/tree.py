"""A pruned decision tree, and what grows one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from elise.core.arrays import Array, Floats, Ints, read_only
from elise.core.errors import EliseError, suggest
from elise.learners.trees import growing, walking
from elise.streams.schema import Attribute, Schema

CRITERIA = ("gain", "gain-ratio")
# With two classes, Niblett and Bratko's rule trusts a leaf of one example, and hardly prunes.
LEAST_K = 4
_LARGEST_TABLE = 1 << 24
_NO_TABLE = np.empty(0)


@dataclass(frozen=True)
class ContextAttribute:
    """An attribute of stored examples, such as a stamp, and its value for a case to classify."""

    attribute: Attribute
    present: float


@dataclass(frozen=True)
class Tree:
    """Nodes, and the training examples in an order that gives each node one stretch of them."""

    grower: Grower
    nodes: Array
    rows: Ints
    classes: Ints
    weights: Floats

    def reach(self, codes: Array) -> Ints:
        """Return the node that decides each row."""
        grower, reached = self.grower, np.zeros(len(codes), np.intp)
        walking.walk(self.nodes, grower.missing_code, _plain(codes), grower.present, reached)
        return reached

    def classes_at(self, reached: Ints) -> Ints:
        return self.nodes["majority"].astype(np.intp).take(reached)

    def counts_at(self, reached: Ints) -> Floats:
        counts = np.zeros((len(reached), len(self.grower.classes)))
        walking.count_classes(self.nodes, reached, self.classes, self.weights, counts)
        return counts

    def probabilities_at(self, reached: Ints) -> Floats:
        """Return Laplace's estimates, on which the pruning also rests."""
        totals = self.nodes["weight"].take(reached) + len(self.grower.classes)
        return (self.counts_at(reached) + 1) / totals[:, None]

    def rows_under(self, attribute: int, branch: int) -> Ints:
        """Return the training rows whose path takes this branch at a test of this attribute."""
        tests = self.nodes["attribute"][self.nodes["parent"][1:]] == attribute
        found = 1 + np.flatnonzero(tests & (self.nodes["branch"][1:] == branch))
        spans = zip(
            self.nodes["start"][found].tolist(), self.nodes["stop"][found].tolist(), strict=True
        )
        return np.concatenate([self.rows[:0], *(self.rows[start:stop] for start, stop in spans)])


class Grower:
    """Grows trees on the attributes of a schema, followed by any context attributes.

    Pruning reckons with the schema's number of classes, or `least_k` if that is more.
    """

    def __init__(
        self,
        schema: Schema,
        criterion: str = "gain",
        context: Sequence[ContextAttribute] = (),
        least_k: int = LEAST_K,
    ) -> None:
        self.attributes = (*schema.attributes, *(each.attribute for each in context))
        self.classes = schema.classes
        self.present = np.array([each.present for each in context], dtype=float)
        self.missing_code = np.array([len(each.values or ()) for each in self.attributes], np.int64)
        self._gain_ratio = check_criterion(criterion) == "gain-ratio"
        self._k = max(len(schema.classes), least_k)
        self._n_own = len(schema.attributes)
        is_nominal = np.array([each.nominal for each in self.attributes], dtype=bool)
        self._nominal = np.flatnonzero(is_nominal).astype(np.uint32)
        self._numeric = np.flatnonzero(~is_nominal).astype(np.uint32)
        self._own_nominal = self._nominal[self._nominal < self._n_own]
        self._first_slot = np.append(0, np.cumsum(self.missing_code[is_nominal] + 1))
        self._column_of = np.where(is_nominal, is_nominal.cumsum(), (~is_nominal).cumsum()) - 1

    def grow(
        self, codes: Array, classes: Ints, weights: Floats, context: Sequence[Array] = ()
    ) -> Tree:
        """Return the pruned tree. A weight of 2 counts as two examples, and one of 0 as none."""
        kept = None if weights.all() else weights.nonzero()[0]
        if kept is not None:
            codes, classes, weights = codes[kept], classes[kept], weights[kept]
            context = [column[kept] for column in context]
        data = self._training(codes, classes, weights, context)
        work = self._scratch(len(classes))
        nodes = np.empty(2 * len(classes) + 1, growing.NODE)
        nodes["majority"][0] = 0  # for a tree of no examples
        # `take` copies whole records, where `copy` would go field by field.
        nodes = nodes.take(np.arange(growing.grow(data, work, nodes)))
        rows = work.rows.astype(np.intp)
        by_node = data.classes.take(rows), data.weights.take(rows)
        return Tree(self, nodes, rows if kept is None else kept[rows], *by_node)

    def _training(
        self, codes: Array, classes: Ints, weights: Floats, context: Sequence[Array]
    ) -> growing.Training:
        slots = np.empty((len(classes), len(self._nominal)), np.uint32)
        growing.fill_slots(_plain(codes), self._own_nominal, self._first_slot, slots)
        for column in range(len(self._own_nominal), len(self._nominal)):
            values = context[self._nominal[column] - self._n_own]
            slots[:, column] = values + self._first_slot[column]
        numbers = np.empty((len(self._numeric), len(classes)))
        for column, index in enumerate(self._numeric.tolist()):
            numbers[column] = (
                codes[:, index] if index < self._n_own else context[index - self._n_own]
            )
        return growing.Training(
            slots=slots,
            first_slot=self._first_slot,
            nominal=self._nominal,
            numbers=numbers,
            numeric=self._numeric,
            ranked=numbers.argsort(axis=1).astype(np.uint32),
            classes=classes.astype(np.uint32),
            weights=read_only(np.ascontiguousarray(weights, dtype=float)),
            n_log_n=_table_for(weights),
            k=self._k,
            gain_ratio=self._gain_ratio,
        )

    def _scratch(self, n_rows: int) -> growing.Scratch:
        n_slots = self._first_slot[-1] + growing.MISSING + 2
        n_classes, n_attributes = len(self.classes), len(self.attributes)
        return growing.Scratch(
            rows=np.empty(n_rows, np.uint32),
            moved=np.empty(n_rows, np.uint32),
            branch_of=np.empty(n_rows, np.uint32),
            unused=np.arange(len(self._nominal), dtype=np.uint32),
            in_class=np.zeros(n_slots),
            in_all=np.zeros(n_slots),
            cells=np.zeros(n_slots),
            branches=np.empty(n_slots, np.uint32),
            cursor=np.zeros(n_slots, np.uint32),
            present=np.zeros(n_classes, np.uint32),
            in_node=np.empty(n_classes),
            below=np.zeros(n_classes),
            above=np.empty(n_classes),
            gains=np.empty(n_attributes),
            spreads=np.empty(n_attributes),
            thresholds=np.full(n_attributes, np.nan),
            column_of=self._column_of,
        )


def check_criterion(criterion: str) -> str:
    if criterion not in CRITERIA:
        advice = suggest(str(criterion), CRITERIA)
        raise EliseError(f"learner.criterion: there is no criterion {criterion!r}. {advice}")
    return criterion


def _plain(codes: Array) -> Array:
    """Return codes as one of the two kinds of array that the kernels are compiled for."""
    return read_only(np.ascontiguousarray(codes, np.uint8 if codes.dtype == np.uint8 else float))


def _table_for(weights: Floats) -> Floats:
    total = weights.sum()
    if total >= _LARGEST_TABLE or (weights != np.rint(weights)).any():
        return _NO_TABLE
    return _n_log_n(1 << int(total).bit_length())


@cache
def _n_log_n(size: int) -> Floats:
    n = np.arange(size, dtype=float)
    return n * np.log(np.maximum(n, 1))
