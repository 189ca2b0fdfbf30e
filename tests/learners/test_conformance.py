import numpy as np
import pytest

from elise.core.errors import EliseError
from elise.core.plugins import load
from elise.learners.builtin import BUILT_IN
from elise.learners.conformance import conformance


class NearestMean:
    def __init__(self):
        self.means = {}

    def learn(self, batch):
        kept = batch.base.examples()
        self.means = {c: kept.features[kept.classes == c].mean(axis=0) for c in set(kept.classes)}

    def classify(self, features):
        names = sorted(self.means)
        distances = [((features - self.means[name]) ** 2).sum(axis=1) for name in names]
        return np.array(names)[np.argmin(distances, axis=0)]


class Counts(NearestMean):
    calls = 0

    def classify(self, features):
        self.calls += 1
        return super().classify(features)


class CentresEachBatch(NearestMean):
    def classify(self, features):
        return super().classify(features - features.mean(axis=0) + 2.5)


class Unseeded(NearestMean):
    def learn(self, batch):
        super().learn(batch)
        self.chance = np.random.default_rng().random()

    def probabilities(self, features):
        sure = 0.6 + 0.4 * self.chance
        return np.where(self.classify(features)[:, None] == ["no", "yes"], sure, 1 - sure)


class NeedsBothClasses(NearestMean):
    def learn(self, batch):
        super().learn(batch)
        self.gap = self.means["yes"] - self.means["no"]


class SwapsColumns(NearestMean):
    def probabilities(self, features):
        return np.where(self.classify(features)[:, None] == ["yes", "no"], 0.9, 0.1)


class PurgesPositions(NearestMean):
    def learn(self, batch):
        super().learn(batch)
        return [0]


class WritesToFeatures(NearestMean):
    def classify(self, features):
        features[:] = 0


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name != "score"])
def test_built_in_learners_conform(name):
    assert conformance(load(BUILT_IN[name])).failures == []


def test_a_learner_for_numbers_passes_and_is_told_what_it_cannot_take():
    result = conformance(NearestMean)
    assert result.passed
    assert [check.rule for check in result.checks if check.outcome == "skipped"] == [
        "runs on nominal attributes",
        "runs on mixed attributes with missing values",
    ]


@pytest.mark.parametrize(
    ("learner", "rule", "advice"),
    [
        (Counts, "classify changes no state", "self.calls"),
        (CentresEachBatch, "answers do not depend on the batch size", "fit scales"),
        (Unseeded, "a seed fixes the answers", "context.rng"),
        (NeedsBothClasses, "a first batch of one class is survived", "KeyError"),
        (SwapsColumns, "probabilities, if any, are sound", "context.classes"),
        (PurgesPositions, "only known examples are purged", "batch.ids"),
    ],
)
def test_each_fault_fails_its_own_rule_with_advice(learner, rule, advice):
    (failure,) = conformance(learner).failures
    assert failure.rule == rule
    assert advice in failure.explanation


def test_a_learner_that_runs_on_nothing_fails():
    assert "Copy the features" in conformance(WritesToFeatures).failures[0].explanation


def test_what_is_no_learner_is_refused():
    with pytest.raises(EliseError, match="lacks learn and classify"):
        conformance(dict)
