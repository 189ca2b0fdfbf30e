"""The Bayesian average over all shallow trees, for a few nominal attributes."""

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.learners.trees import lattice
from elise.streams.schema import Schema

MOST_VALUES = 32  # of an attribute; the rarer ones count as missing


def check_nominal(schema: Schema) -> None:
    if numeric := [attribute.name for attribute in schema.attributes if not attribute.nominal]:
        raise EliseError(
            f"learner.averaged needs nominal attributes, and {numeric[0]!r} is numeric. "
            "Remove learner.averaged, or list the attribute in stream.nominal."
        )


class AveragedTrees:
    """The likely leaves of all trees, each voting with its posterior probability."""

    def __init__(self, schema: Schema, codes: Array, classes: Ints, weights: Floats) -> None:
        self._missing = [len(attribute.values or ()) for attribute in schema.attributes]
        self._numbering = [
            _numbering(*pair) for pair in zip(self._values(codes), self._missing, strict=True)
        ]
        sizes = np.array([numbering.max() + 1 for numbering in self._numbering], np.intp)
        self._sizes, n_classes = sizes, len(schema.classes)
        tables = lattice.lattice_for(tuple(sizes.tolist()), n_classes)

        counts = np.zeros((tables.first_cell[-1], n_classes))
        lattice.count(tables, self._columns(codes), classes.astype(np.intp), weights.copy(), counts)
        evidence, chances = np.zeros((2, len(counts)))
        lattice.log_evidence(counts, evidence)
        lattice.posterior(tables, evidence, evidence.copy(), chances)

        leaves = np.flatnonzero(chances >= min(lattice.NEGLIGIBLE, chances.max()))
        shares = counts[leaves] + lattice.DIRICHLET
        self._votes = shares * (chances[leaves] / shares.sum(axis=1))[:, None]
        self._prior = lattice.NEGLIGIBLE * (counts[0] + 1) / (counts[0] + 1).sum()
        table = tables.first_cell.searchsorted(leaves, side="right") - 1
        strides = tables.strides[table]
        values = (leaves - tables.first_cell[table])[:, None] // np.maximum(strides, 1) % sizes
        self._tests = np.where(strides > 0, sizes.cumsum() - sizes + values, -1)

    def probabilities(self, codes: Array) -> Floats:
        passes = np.zeros((self._sizes.sum() + 1, -(-len(codes) // 64) * 64), bool)
        first = 0
        for column, size in zip(self._columns(codes), self._sizes, strict=True):
            passes[first : first + size, : len(codes)] = (
                column == np.arange(size, dtype=np.uint8)[:, None]
            )
            first += size
        passes[-1, : len(codes)] = True
        has_value = np.packbits(passes, axis=1, bitorder="little").view("<u8")
        totals = np.tile(self._prior, (len(codes), 1))
        lattice.add_votes(has_value, self._tests, self._votes, totals)
        return totals / (totals @ np.ones(totals.shape[1]))[:, None]

    def _values(self, codes: Array) -> Ints:
        """Return [attribute, row], with a code of its own for a missing value."""
        if codes.dtype.kind == "f":
            codes = np.where(np.isnan(codes), self._missing, codes)
        return codes.T.astype(np.intp, order="C")

    def _columns(self, codes: Array) -> Array:
        columns = np.empty(codes.shape[::-1], np.uint8)
        for attribute, values in enumerate(self._values(codes)):
            self._numbering[attribute].take(values, out=columns[attribute])
        return columns


def _numbering(values: Ints, missing: int) -> Array:
    """Number the values seen. One not seen counts as missing or, failing that, as the commonest."""
    counts = np.bincount(values, minlength=missing + 1)
    common = np.sort((-counts[:missing]).argsort(kind="stable")[:MOST_VALUES])
    common = common[counts[common] > 0]
    has_others = counts[common].sum() < len(values) or not len(common)
    numbering = np.full(
        missing + 1, len(common) if has_others else counts[common].argmax(), np.uint8
    )
    numbering[common] = np.arange(len(common))
    return numbering
