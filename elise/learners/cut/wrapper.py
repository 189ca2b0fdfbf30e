"""The cut as a wrapper around any learner."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from elise.base.running.batch import Batch
from elise.core.arrays import Floats, Ints, Mask
from elise.learners.capabilities import Capabilities
from elise.learners.cut.mix import Mix, lots
from elise.learners.cut.search import EVIDENCE, CutSearch, check_evidence
from elise.learners.protocol import Context
from elise.learners.wrapper import Shown, Wrapper, labels_of

# A search grows a tree. A learner that takes one label at a time should not wait for one each time.
_FEWEST_BETWEEN_SEARCHES = 20
_SHARE_BETWEEN_SEARCHES = 0.02  # of the base


class Cut(Wrapper):
    """Shows a learner only the examples classified since the latest change of concept.

    Each time the cut moves, a fresh learner from `make_learner` takes over. The change is sought
    with a pruned tree, never with the learner's own predictions: a model that remembers its
    training rows would be right about old and new alike, and so hide the drift.
    """

    def __init__(self, make_learner: Callable[[], Any], evidence: float = EVIDENCE) -> None:
        super().__init__(make_learner)
        self.evidence = check_evidence(evidence)
        self._waits = False  # for more labels, before it searches again

    def __elise_capabilities__(self, own: Capabilities) -> Capabilities:
        found = super().__elise_capabilities__(own)
        return replace(found, uses_examples=True, rereads_base=not self._waits)

    def start(self, context: Context) -> None:
        super().start(context)
        self._search = CutSearch(context, self.evidence)
        self._waits = context.period is None and not self.inner.uses_examples
        self._unsearched: list[int] = []  # the ids learned since the last search
        self._n_searched = 0

    def learn(self, batch: Batch) -> Any:
        if not self._waits:
            examples = batch.base.examples()
            return self._search_and_teach(batch, examples, examples.new)
        self._unsearched += batch.ids.tolist()
        enough = max(_FEWEST_BETWEEN_SEARCHES, _SHARE_BETWEEN_SEARCHES * self._n_searched)
        if len(self._unsearched) < enough:
            labels = labels_of(batch).where(batch.classified_at >= self._search.cut)
            return self.teach(labels, lambda: Shown(labels, 0), batch)
        examples = batch.base.examples()
        unseen = np.isin(examples.ids, self._unsearched)
        self._unsearched, self._n_searched = [], len(examples)
        return self._search_and_teach(batch, examples, unseen)

    def notes(self) -> dict[str, Any]:
        return super().notes() | self._search.notes()

    def _search_and_teach(self, batch: Batch, examples: Batch, unseen: Mask) -> Any:
        earlier_cut = self._search.cut
        rows, _, mix = self._search.update(examples, unseen)
        weights = examples.weights
        if mix is not None and self.inner.uses_examples:
            rows, weights = self._mixed(examples, mix)
        rows = np.sort(rows)
        n_old = int(np.count_nonzero(~examples.new[rows]))
        if self._search.cut != earlier_cut:
            self.start_afresh()
            n_old = 0
        labels = labels_of(examples)._replace(weights=weights).take(rows)
        return self.teach(labels.part(n_old, labels.size), lambda: Shown(labels, n_old), batch)

    def _mixed(self, examples: Batch, mix: Mix) -> tuple[Ints, Floats]:
        """Return the rows and all weights. Without weights, the quick classes are thinned out."""
        weights = examples.weights.copy()
        if self.inner.uses_weights():
            weights[mix.rows] *= mix.factors
            return mix.rows, weights
        kept = lots(examples.ids[mix.rows]) < mix.factors / mix.factors.max()
        return mix.rows[kept], weights
