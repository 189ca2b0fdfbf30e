"""The expert that keeps the forest quick after an abrupt drift: the tree of `cut-tree`."""

from typing import Any

import numpy as np

from elise.base.running.batch import Batch, Decoded
from elise.core.arrays import Floats
from elise.learners.cut.search import EVIDENCE, CutSearch
from elise.learners.forest.experts import CUT, Experts
from elise.learners.protocol import Context
from elise.learners.trees.tree import Tree

_MOST_EXAMPLES = 8192
_MASS = 2.0  # of the class rates, in a leaf's probabilities
# A search costs as much as all else, so it is repeated often only while the mixer trusts the tree.
_TRUSTED = 0.25
_FEWEST_BETWEEN_SEARCHES = 50
_SHARE_IF_TRUSTED, _SHARE_OTHERWISE = 0.05, 0.5  # of the tree's examples


class TreeSinceCut:
    """One pruned tree on the stored examples since the latest change of concept."""

    def __init__(self, context: Context, experts: Experts) -> None:
        self._schema, self._experts = context.schema, experts
        self._periodic = context.period is not None
        self.search = CutSearch(context, EVIDENCE)
        self.tree: Tree | None = None
        self.rates = np.full(len(context.classes), 1 / len(context.classes))
        self._n_searched = self._n_grown_on = 0

    def update(self, now: float) -> None:
        """Search for a cut and regrow the tree, if enough labels have come since last time."""
        store = self._experts.store
        share = _SHARE_OTHERWISE
        if self._periodic or self._experts.mixer.trust[CUT] > _TRUSTED:
            share = _SHARE_IF_TRUSTED
        n_new = store.n_put - self._n_searched
        if n_new < max(_FEWEST_BETWEEN_SEARCHES, share * self._n_grown_on):
            return
        labels, serials = store.latest(_MOST_EXAMPLES)
        if not labels.size:
            return
        no_base: Any = None
        examples = Batch(Decoded(labels, self._schema, "codes", no_base), slice(None), now)
        rows, self.tree, _ = self.search.update(examples, serials > self._n_searched)
        self._n_searched, self._n_grown_on = store.n_put, len(rows)
        counts = np.bincount(labels.classes[rows], labels.weights[rows], len(self.rates))
        self.rates = (counts + 1 / len(counts)) / (counts.sum() + 1)

    def chances(self, codes: Floats) -> Floats:
        if self.tree is None:
            return np.tile(self.rates, (len(codes), 1))
        counts = self.tree.counts_at(self.tree.reach(codes))
        return (counts + _MASS * self.rates) / (counts.sum(axis=1, keepdims=True) + _MASS)
