import os
import subprocess
import sys

import numpy as np
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from river import forest, linear_model, preprocessing, tree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, StackingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, SGDClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier
from xgboost import XGBClassifier

from elise.core.errors import EliseError
from elise.learners.adapters.adapt import adapt
from elise.learners.conformance import conformance
from elise.learners.rehearsal import Rehearsal, Sample, made_up_samples
from elise.streams.schema import Attribute, Schema

NUMERIC, NOMINAL, MIXED = made_up_samples()


class Spy(ClassifierMixin, BaseEstimator):
    def fit(self, frame, classes, sample_weight=None):
        Spy.seen, self.classes_ = (frame, classes, sample_weight), np.unique(classes)
        return self

    def predict(self, frame):
        Spy.asked = frame
        return np.full(frame.shape[0], self.classes_[0])


def rehearsed(model, sample=MIXED, **options):
    return Rehearsal(adapt(model, options), sample)


def small(codes, classes, names=("a", "b")):
    """The last row is the one that is classified."""
    attributes = (Attribute("size <cm>"), Attribute("colour", ("blue", "green", "red")))
    return Sample("small", Schema(attributes, names), np.array(codes, float), np.array(classes))


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GaussianNB, {}),
        (LinearSVC, {}),
        (ExtraTreeClassifier(max_depth=6), {}),
        (SGDClassifier, {"partial_fit": True, "loss": "log_loss"}),
        (HistGradientBoostingClassifier, {"max_iter": 3}),
        (make_pipeline(StandardScaler(), LogisticRegression()), {"logisticregression__C": 2.0}),
        (StackingClassifier([("bayes", GaussianNB())], cv=2), {}),
        (CatBoostClassifier(), {"iterations": 3, "depth": 2}),
        (LGBMClassifier, {"n_estimators": 3, "n_jobs": 1}),
        (XGBClassifier, {"n_estimators": 3, "n_jobs": 1}),
        (tree.HoeffdingTreeClassifier, {"grace_period": 20}),
        (forest.ARFClassifier(n_models=2), {}),
        (preprocessing.StandardScaler() | linear_model.LogisticRegression(), {}),
    ],
    ids=lambda value: getattr(value, "__name__", type(value).__name__),
)
def test_models_conform_and_learn_from_nominal_and_missing_values(model, options, capfd):
    assert conformance(model, options, MIXED).failures == []
    predicted = rehearsed(model, **options).play().answers()[:, 0]
    assert (predicted == MIXED.classes[-len(predicted) :]).mean() > 0.7
    assert capfd.readouterr().out == ""
    assert os.listdir() == []


def test_a_refitted_model_equals_one_fitted_by_hand_on_everything_so_far():
    by_hand = GaussianNB().fit(NUMERIC.codes[:360], NUMERIC.classes[:360])
    answers = rehearsed(GaussianNB, NUMERIC).play().answers()
    assert answers[:, 1:] == pytest.approx(by_hand.predict_proba(NUMERIC.codes[360:]))


def test_encodings_keep_names_and_know_only_the_past():
    sample = small([[1, 2], [np.nan, 0], [5, np.nan], [np.nan, 1]], [0, 1, 1, 0])
    rehearsed(Spy, sample).learn(np.arange(3))
    assert Spy.seen[0].to_dict("list") == {
        "size <cm>": [1, 3, 5],
        "colour=blue": [0, 1, 0],
        "colour=red": [1, 0, 0],
    }
    rehearsal = rehearsed(Spy, sample)
    rehearsal.learn(np.arange(3))
    rehearsal.answers()
    assert Spy.asked.to_numpy().tolist() == [[3, 0, 0]]


def test_a_pipeline_that_picks_columns_gets_them_raw():
    picks = make_column_transformer((OneHotEncoder(sparse_output=False), ["a1"]))
    rehearsed(make_pipeline(picks.set_output(transform="pandas"), Spy()), NOMINAL).play()
    assert list(Spy.seen[0]) == [f"onehotencoder__a1_{v}" for v in ("high", "low", "middle")]


@pytest.mark.parametrize("model", [LGBMClassifier(n_jobs=1), XGBClassifier(n_jobs=1)], ids=type)
def test_boosters_take_odd_names_and_classes_not_yet_seen(model):
    sample = small([[0, 0], [1, 1]] * 50, [0, 2] * 50, names=("a", "b", "c"))
    answers = rehearsed(model, sample, n_estimators=5).play().answers()
    assert answers[:, 0].tolist() == [0, 2] * 5
    assert not answers[:, 2].any()


def test_class_weights_go_by_the_names_of_the_classes():
    sample = small([[0, 0]] * 100, [0, 2] * 50, names=("a", "b", "c"))
    model = LogisticRegression(class_weight={"c": 3})
    assert rehearsed(model, sample).play().answers()[0, 3] == pytest.approx(0.75, abs=1e-3)


def test_the_users_instance_is_never_changed_and_keeps_its_seed():
    model, stream_model = ExtraTreeClassifier(), tree.HoeffdingTreeClassifier()
    rehearsed(model).play(), rehearsed(stream_model).play()
    assert (model.random_state, hasattr(model, "tree_")) == (None, False)
    assert (stream_model.nominal_attributes, stream_model.classes) == (None, set())
    assert rehearsed(model, random_state=7).learner.model.random_state == 7


def test_a_function_may_make_the_model():
    def knn(k):
        return KNeighborsClassifier(k)

    assert adapt(knn, {"k": 3}).model.n_neighbors == 3


@pytest.mark.parametrize(
    ("thing", "options", "message"),
    [
        (GaussianNB, {"var_smothing": 1}, "Did you mean 'var_smoothing'"),
        (GaussianNB(), {"var_smothing": 1}, "Did you mean 'var_smoothing'"),
        (tree.HoeffdingTreeClassifier(), {"grace": 1}, "not a setting"),
        (LinearSVC, {"partial_fit": True}, "has no partial_fit"),
        (LinearRegression, {}, "is a regressor"),
        (linear_model.LinearRegression, {}, "not a River classifier"),
        (StandardScaler, {}, "is not a learner"),
        (make_pipeline(StandardScaler()), {}, "cannot predict"),
        (lambda: None, {}, "gives None"),
        (lambda k: None, {}, r"Set learner\.k"),
    ],
)
def test_mistakes_are_explained(thing, options, message):
    with pytest.raises(EliseError, match=message):
        adapt(thing, options)


def test_a_plain_learner_imports_neither_library():
    code = (
        "import sys; from elise.learners.adapters.adapt import adapt;"
        "adapt(type('Mine', (), {'learn': print, 'classify': print}), {});"
        "sys.exit(bool({'sklearn', 'river'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("given", "used"), [(None, 0), (2, 2)])
def test_lightgbm_keeps_to_the_thread_limit_of_its_process(monkeypatch, given, used):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    assert rehearsed(LGBMClassifier(n_jobs=given)).learner.model.n_jobs == used  # 0: ask OpenMP
