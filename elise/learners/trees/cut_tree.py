"""A tree that finds drift in classification time, so that late labels of old do no harm."""

from elise.base.running.batch import Batch
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.core.time import format_moment
from elise.learners.cut.search import EVIDENCE, CutSearch, check_evidence
from elise.learners.protocol import Context
from elise.learners.trees.averaged import AveragedTrees, check_nominal
from elise.learners.trees.plain import PlainTree


class CutTree(PlainTree):
    """A gain-ratio tree on the examples classified since the latest change of concept.

    `evidence` is the log-likelihood ratio, in nats, that counts as a change. With `averaged`,
    all shallow trees on those examples vote, which is slower and needs nominal attributes.
    """

    def __init__(self, evidence: float = EVIDENCE, averaged: bool = False) -> None:
        super().__init__("gain-ratio")
        if not isinstance(averaged, bool):
            raise EliseError(f"learner.averaged is {averaged!r}. Give true or false.")
        self.evidence, self.averaged = check_evidence(evidence), averaged

    def start(self, context: Context) -> None:
        super().start(context)
        if self.averaged:
            check_nominal(context.schema)
        self._context = context
        self._search = CutSearch(context, self.evidence)

    def learn(self, batch: Batch) -> None:
        examples = batch.base.examples()
        rows, self.tree, mix = self._search.update(examples, examples.new)
        if mix is None and not self.averaged:
            return
        rows, factors = (rows, 1.0) if mix is None else mix
        training = examples.features[rows], examples.classes[rows], examples.weights[rows] * factors
        if mix is not None:
            self.tree = self.grower.grow(*training)
        if self.averaged:
            self._average = AveragedTrees(self._context.schema, *training)

    def classify(self, features: Array) -> Ints:
        if self.averaged:
            return self.classify_with_probabilities(features)[0]
        return super().classify(features)

    def classify_with_probabilities(self, features: Array) -> tuple[Ints, Floats]:
        if not self.averaged:
            return super().classify_with_probabilities(features)
        probabilities = self._average.probabilities(features)
        return probabilities.argmax(axis=1), probabilities

    def notes(self) -> dict[str, float]:
        return self._search.notes()

    def _rules(self) -> str:
        cut = self.notes().get("cut")
        since = "No cut." if cut is None else f"Cut at {format_moment(cut, self._context.dated)}."
        if self.averaged:
            since += " Many trees vote; these are the rules of one."
        return f"{since}\n{super()._rules()}"
