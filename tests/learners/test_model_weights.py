"""Weights reach every part of a model that fits, or they are refused."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from river import ensemble, forest, imblearn, linear_model, naive_bayes, preprocessing, tree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from elise.core.errors import EliseError
from elise.learners.adapters.adapt import adapt
from tests.learners.rehearsing import said, trained

# The attribute says nothing. Two rows in three are bad, and by weight one in five.
FRAME = pd.DataFrame({"x": np.arange(600) // 3 % 2})
CLASSES = np.tile(["bad", "bad", "good"], 200)
WEIGHTS = np.tile([1.0, 1.0, 8.0], 200)
LINE = make_pipeline(StandardScaler(), LogisticRegression())


class Counts(ClassifierMixin, BaseEstimator):
    def __init__(self, honest=True):
        self.honest = honest

    def fit(self, frame, classes, sample_weight=None):
        self.classes_, codes = np.unique(classes, return_inverse=True)
        self.counts_ = np.bincount(codes, sample_weight if self.honest else None)
        return self

    def predict_proba(self, frame):
        return np.tile(self.counts_ / self.counts_.sum(), (len(frame), 1))

    def predict(self, frame):
        return self.classes_[self.predict_proba(frame).argmax(axis=1)]


def name(model):
    return " ".join(repr(model).split())[:50]


@pytest.mark.parametrize(
    "model",
    [
        LINE,
        make_pipeline(MinMaxScaler(), Counts()),
        CalibratedClassifierCV(LINE, cv=2),
        make_pipeline(StandardScaler(), CalibratedClassifierCV(GaussianNB(), cv=2)),
        BaggingClassifier(LINE, 5),
        OneVsRestClassifier(LINE),
        FixedThresholdClassifier(LINE),
        GridSearchCV(LINE, {"logisticregression__C": [1]}, scoring=["f1"], refit="f1", cv=2),
        StackingClassifier([("line", LINE)], cv=2),
        CalibratedClassifierCV(CatBoostClassifier(iterations=2), cv=2),
    ],
    ids=name,
)
def test_probabilities_follow_the_weights(model):
    assert trained(model, FRAME, CLASSES, WEIGHTS).answers()[:, 1] == pytest.approx(0.2, abs=0.03)


def test_so_they_do_with_partial_fit():
    rehearsal = trained(GaussianNB(), FRAME, CLASSES, WEIGHTS, partial_fit=True)

    assert rehearsal.answers()[:, 1] == pytest.approx(0.2)


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(DummyClassifier(strategy="constant"), {"constant": ["bad", "good"]}, cv=2),
        make_pipeline(StandardScaler(), AdaBoostClassifier(n_estimators=2)),
        tree.HoeffdingTreeClassifier(),
        preprocessing.StandardScaler() | linear_model.LogisticRegression(),
        imblearn.RandomOverSampler(tree.HoeffdingTreeClassifier(), {"bad": 0.7, "good": 0.3}),
    ],
    ids=name,
)
def test_weights_turn_the_prediction(model):
    assert set(said(trained(model, FRAME, CLASSES))) == {"bad"}
    assert set(said(trained(model, FRAME, CLASSES, WEIGHTS))) == {"good"}


@pytest.mark.parametrize(
    "model",
    [
        KNeighborsClassifier(),
        Counts(honest=False),
        CalibratedClassifierCV(KNeighborsClassifier()),
        VotingClassifier([("line", LINE), ("counts", Counts(honest=False))]),
        make_pipeline(SelectKBest(k=1), LogisticRegression()),
        GridSearchCV(GaussianNB(), {}, scoring=lambda model, rows, classes: 0),
        OneVsRestClassifier(AdaBoostClassifier()),
        naive_bayes.GaussianNB(),
        forest.ARFClassifier(1),
        ensemble.BaggingClassifier(naive_bayes.GaussianNB(), 2),
        ensemble.VotingClassifier([tree.HoeffdingTreeClassifier(), forest.ARFClassifier(1)]),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_model_with_a_part_that_ignores_weights_refuses_them(model):
    assert not adapt(model, {}).uses_weights
    with pytest.raises(EliseError, match="The examples have weights, but"):
        trained(model, FRAME, CLASSES, WEIGHTS)


class NeedsAColumn(Counts):
    def fit(self, frame, classes, sample_weight=None):
        assert "amount" in frame
        return super().fit(frame, classes, sample_weight)


def test_a_classifier_that_needs_the_real_columns_is_tried_on_them():
    def model(honest):
        renaming = FunctionTransformer(lambda frame: frame.rename(columns={"x": "amount"}))
        return make_pipeline(renaming, NeedsAColumn(honest))

    assert set(said(trained(model(True), FRAME, CLASSES, WEIGHTS))) == {"good"}
    with pytest.raises(EliseError, match="NeedsAColumn does not use sample_weight"):
        trained(model(False), FRAME, CLASSES, WEIGHTS)


class FailsOnWeights(Counts):
    def fit(self, frame, classes, sample_weight=None):
        if sample_weight is not None:
            raise ValueError("No weights, please.")
        return super().fit(frame, classes)


@pytest.mark.parametrize("n_rows", [30, 600])
def test_a_fit_that_fails_only_with_weights_is_an_error(n_rows):
    with pytest.raises(EliseError, match="No weights, please"):
        trained(FailsOnWeights(), FRAME[:n_rows], CLASSES[:n_rows], WEIGHTS)
