"""How much to trust each expert, learned by one Newton step for each label."""

import math

import numpy as np

from elise.core.arrays import Floats
from elise.core.compiled import helper, kernel
from elise.core.parts import Matrix, Part, Vector
from elise.learners.forest.network import softmax

NO_CLASS = -1
_HALF_LIFE = 1500  # in examples classified
_PULL = 20.0  # towards the prior, as the precision of a normal distribution
_DOUBT = 0.02  # extra curvature at the true class, so that a sure mistake takes a bounded step


class Mixer(Part):
    """The probabilities are softmax(trust @ opinions), with a row of opinions for each expert."""

    prior: Vector
    trust: Vector
    curvature: Matrix  # of the faded log loss; the lower triangle
    newest: int
    evidence: float  # the weight of all that it has learned

    # Scratch
    chances: Vector
    means: Vector
    step: Vector
    factor: Matrix

    def __init__(self, prior: Floats, n_classes: int) -> None:
        self.prior, self.trust = prior, prior.copy()
        self.curvature, self.factor = np.zeros((2, len(prior), len(prior)))
        self.means, self.step = np.zeros((2, len(prior)))
        self.chances = np.zeros(n_classes)

    @kernel
    def mix(self, opinions: Matrix, say: float, chances: Vector) -> None:
        """All experts but the first have only the share `say` of their trust."""
        for class_ in range(len(chances)):
            chances[class_] = self.trust[0] * opinions[0, class_]
            for expert in range(1, len(opinions)):
                chances[class_] += say * self.trust[expert] * opinions[expert, class_]
        softmax(chances)

    @kernel
    def learn(self, place: int, opinions: Matrix, class_: int, was: int, weight: float) -> None:
        """Learn the class of the example at a place in the stream. `was` is what it corrects."""
        chances, means, step, trust = self.chances, self.means, self.step, self.trust
        kept = 0.5 ** (max(place - self.newest, 0) / _HALF_LIFE)
        self.newest = max(self.newest, place)
        weight *= 0.5 ** ((self.newest - place) / _HALF_LIFE)
        self.mix(opinions, 1.0, chances)
        for expert in range(len(trust)):
            means[expert] = 0
            for other in range(len(chances)):
                means[expert] += chances[other] * opinions[expert, other]
            expected = means[expert] if was == NO_CLASS else opinions[expert, was]
            pull = _PULL * (1 - kept) * (trust[expert] - self.prior[expert])
            step[expert] = weight * (opinions[expert, class_] - expected) - pull

        chances[class_] += _DOUBT
        added = weight if was == NO_CLASS else 0.0
        self.evidence += added
        for i in range(len(trust)):
            for j in range(i + 1):
                covariance = 0.0
                for k in range(len(chances)):
                    product = (opinions[i, k] - means[i]) * (opinions[j, k] - means[j])
                    covariance += chances[k] * product
                self.curvature[i, j] = kept * self.curvature[i, j] + added * covariance
        _solve(self.curvature, self.factor, step)
        for expert in range(len(trust)):
            trust[expert] += step[expert]


@helper
def _solve(curvature: Matrix, factor: Matrix, step: Vector) -> None:
    """Divide `step` by curvature + pull, by Cholesky's method. NumPy's would allocate each time."""
    for i in range(len(step)):
        for j in range(i + 1):
            rest = curvature[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = math.sqrt(max(rest, 0.0) + _PULL) if i == j else rest / factor[j, j]
        for k in range(i):
            step[i] -= factor[i, k] * step[k]
        step[i] /= factor[i, i]
    for i in range(len(step) - 1, -1, -1):
        for k in range(i + 1, len(step)):
            step[i] -= factor[k, i] * step[k]
        step[i] /= factor[i, i]
