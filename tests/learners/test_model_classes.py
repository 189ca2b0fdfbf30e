"""A model sees its classes as its owner would expect, and names decide nothing."""

import joblib
import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from river import forest, naive_bayes, tree
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import elise
from elise.core.errors import EliseError
from tests.learners.rehearsing import last_tenth, rehearsal_of, said, trained

_rng = np.random.default_rng(0)
FRAME = pd.DataFrame({"x": _rng.integers(0, 12, 300), "noise": _rng.random(300)})
HIGH = (FRAME.x >= 9).to_numpy()
FRAUD = np.where(HIGH, "fraud", "legit")


def run(model, classes, **settings):
    scenario = {
        "stream": {"file": FRAME.assign(y=classes), "class": "y"},
        "episodes": {"every": 100},
    }
    with elise.run(scenario, learner=model, base=":memory:", set=settings) as result:
        return result.runs.iloc[0]


@pytest.mark.parametrize(
    "classes",
    [np.where(HIGH, 1, -1), HIGH + 1, (FRAME.noise * 12).astype(int), HIGH * 1.0, HIGH, FRAUD],
)
def test_a_frozen_model_answers_from_the_first_row_with_its_own_classes(classes):
    frozen = FrozenEstimator(DecisionTreeClassifier().fit(FRAME, classes))
    before = joblib.hash(frozen)

    found = run(frozen, classes)

    assert (found.accuracy, found.cold) == (1, 0)
    assert joblib.hash(frozen) == before


def frozen_on(labels):
    return FrozenEstimator(DecisionTreeClassifier().fit(FRAME, labels))


def test_the_1_of_a_frozen_model_is_the_positive_class_if_that_also_sorts_last():
    assert run(frozen_on(HIGH * 1), np.where(HIGH, "rejected", "approved")).accuracy == 1


def test_so_is_its_true_however_the_classes_sort():
    assert run(frozen_on(HIGH), FRAUD).accuracy == 1


@pytest.mark.parametrize("names", [["fraud", "legit"], ["legit", "fraud"]])
def test_otherwise_its_classes_must_be_named(names):
    frozen = frozen_on((names[1] == FRAUD) * 1)

    with pytest.raises(EliseError, match=r"set learner.frozen_classes to \['legit', 'fraud'\] or"):
        run(frozen, FRAUD)
    assert run({"name": frozen, "frozen_classes": names}, FRAUD).accuracy == 1


@pytest.mark.parametrize("names", [["fraud"], ["fraud", "fraud"], ["fraud", "ok"], "fraud"])
def test_names_that_do_not_match_a_frozen_models_classes_are_refused(names):
    with pytest.raises(EliseError, match="frozen_classes"):
        run({"name": frozen_on(HIGH * 1), "frozen_classes": names}, FRAUD)


def test_a_frozen_model_with_other_classes_is_refused():
    frozen = FrozenEstimator(DecisionTreeClassifier().fit(FRAME, HIGH * 1))

    with pytest.raises(EliseError, match=r"has the class '0', but the classes .* are 1, 2"):
        rehearsal_of(frozen, FRAME, HIGH + 1)


def encoding(*columns):
    picks = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), list(columns)))
    return make_pipeline(picks, DecisionTreeClassifier())


@pytest.mark.parametrize(
    ("model", "column"),
    [
        (DecisionTreeClassifier(), pd.Series(HIGH)),
        (encoding("the x"), FRAME.x.astype("category")),
        (encoding("the x"), FRAME.x.astype(str)),
        (encoding("the x"), pd.Series(np.where(HIGH, None, "known")).fillna(np.nan)),
        (LGBMClassifier(min_data_per_group=1, verbose=-1), FRAME.x.astype("category")),
        (
            XGBClassifier(n_estimators=3, enable_categorical=True),
            pd.Series(FRAUD, dtype="category"),
        ),
    ],
)
def test_a_frozen_model_gets_the_columns_and_types_that_it_was_fitted_on(model, column):
    frame = pd.DataFrame({"other": 0.5, "the x": column, "noise": FRAME.noise})
    frozen = FrozenEstimator(model.fit(frame[["noise", "the x"]], HIGH * 1))

    assert said(rehearsal_of(frozen, frame, HIGH * 1)) == last_tenth(HIGH * 1)


def test_numbers_that_a_frozen_encoder_would_ignore_are_refused():
    frozen = FrozenEstimator(encoding("x").fit(FRAME.astype(str), FRAUD))

    with pytest.raises(EliseError, match="knows 'x' as text"):
        rehearsal_of(frozen, FRAME, FRAUD)


class Rule(ClassifierMixin, BaseEstimator):
    def fit(self, frame, classes):
        self.lowest_ = frame.x[classes == "fraud"].min()
        return self

    def predict(self, frame):
        return np.where(frame.x >= self.lowest_, "fraud", "legit")


def test_a_classifier_of_ones_own_sees_the_classes_as_written():
    assert said(trained(Rule(), FRAME, FRAUD)) == last_tenth(FRAUD)


def test_a_scorer_that_takes_classes_for_amounts_sees_those_amounts():
    grades = np.tile([9, 1, 5, 1, 9, 1, 9], 40)  # 1 is as common as 9, and 5 is the median
    search = GridSearchCV(
        DummyClassifier(strategy="constant"),
        {"constant": [9, 1, 5]},
        scoring="neg_mean_absolute_error",
        cv=2,
    )

    assert set(said(trained(search, FRAME[:280], grades))) == {"5"}


@pytest.mark.parametrize(
    "model", [DecisionTreeClassifier(), CatBoostClassifier(iterations=5, verbose=0)]
)
def test_a_frozen_model_that_knows_no_names_gets_the_columns_in_order(model):
    frozen = FrozenEstimator(model.fit(FRAME.to_numpy(), FRAUD))

    assert said(rehearsal_of(frozen, FRAME, FRAUD)) == last_tenth(FRAUD)


@pytest.mark.parametrize("constant", ["fraud", 1])
def test_a_setting_names_a_class_or_says_1_for_the_positive_one(constant):
    model = DummyClassifier(strategy="constant", constant=constant)

    assert run(model, FRAUD).accuracy == pytest.approx(HIGH[100:].mean())


def test_a_setting_that_names_no_class_is_refused_at_the_start():
    search = GridSearchCV(LogisticRegression(), {"class_weight": [None, {"frod": 2}]})

    with pytest.raises(EliseError, match="class_weight has the class 'frod'"):
        rehearsal_of(search, FRAME, FRAUD)


def test_scale_pos_weight_never_weighs_the_negative_class():
    scoring = make_scorer(lambda true, predicted: (true == predicted).mean())
    search = GridSearchCV(LGBMClassifier(), {"scale_pos_weight": [1, 9]}, scoring=scoring)

    with pytest.raises(EliseError, match="would weigh 'legit' and not the positive class 'fraud'"):
        run(search, FRAUD)


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(max_features=2, max_depth=4),
        RandomForestClassifier(2),
        KNeighborsClassifier(2),
        HistGradientBoostingClassifier(max_iter=2),
        LGBMClassifier(n_estimators=3, colsample_bytree=0.5, min_data_per_group=2, n_jobs=1),
        tree.HoeffdingTreeClassifier(grace_period=20, delta=0.1, leaf_prediction="mc"),
        forest.ARFClassifier(2),
        forest.AMFClassifier(1),
        naive_bayes.GaussianNB(),
    ],
    ids=lambda model: type(model).__name__,
)
def test_renaming_three_classes_the_values_and_the_columns_moves_nothing(model):
    rng = np.random.default_rng(1)
    shop, size = rng.integers(0, 4, (2, 300))
    kind = (shop + size + rng.integers(0, 2, 300)) % 3

    def answers(columns, shops, kinds):
        values = [np.array(list(shops))[shop], size, FRAME.noise.round(1)]
        frame = pd.DataFrame(dict(zip(columns, values, strict=True)))
        rehearsal = trained(model, frame, np.array(list(kinds))[kind])
        chances = rehearsal.answers()[:, [1 + sorted(kinds).index(name) for name in kinds]]
        return [kinds.index(name) for name in said(rehearsal)], chances.tolist()

    assert answers("abc", "pqrs", "ABC") == answers("zam", "sqpr", "CAB")


class Shares(TransformerMixin, BaseEstimator):
    def __init__(self, label):
        self.label = label

    def fit(self, frame, classes):
        self.shares_ = pd.Series(classes == self.label).groupby(frame.x.to_numpy()).mean()
        return self

    def transform(self, frame):
        return frame.x.map(self.shares_).to_frame()


def caught(label):
    return make_scorer(lambda true, said: np.sum((true == label) & (said == label)))


@pytest.mark.parametrize("label", ["fraud", 1])
def test_a_transformer_of_ones_own_gets_the_labels_that_it_looks_for(label):
    assert run(make_pipeline(Shares(label), DecisionTreeClassifier()), FRAUD).accuracy == 1


@pytest.mark.parametrize("label", ["fraud", 1])
def test_so_does_a_scorer(label):
    grid = {"constant": ["legit", "fraud"]}
    search = GridSearchCV(DummyClassifier(strategy="constant"), grid, scoring=caught(label), cv=2)

    assert run(search, FRAUD).accuracy == pytest.approx(HIGH[100:].mean())


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(Shares("fraud"), XGBClassifier()),
        TunedThresholdClassifierCV(frozen_on(FRAUD), scoring=caught(1)),
        TunedThresholdClassifierCV(frozen_on(HIGH), scoring=caught("fraud")),
        TunedThresholdClassifierCV(make_pipeline(Shares("fraud"), GaussianNB()), scoring=caught(1)),
    ],
    ids=["xgboost", "frozen on names", "frozen on flags", "each its own"],
)
def test_code_that_cannot_get_the_labels_that_it_looks_for_is_refused(model):
    with pytest.raises(EliseError, match="of your own looks for the classes"):
        run(model, FRAUD)


WEIGHED = LogisticRegression(class_weight={0: 1, 1: 9})


@pytest.mark.parametrize(
    "model",
    [
        OneVsRestClassifier(WEIGHED),
        OneVsOneClassifier(WEIGHED),
        GridSearchCV(
            OneVsRestClassifier(LogisticRegression()),
            {"estimator__class_weight": [{0: 1, 1: 9}]},
            cv=2,
        ),
        RadiusNeighborsClassifier(1e-6, outlier_label=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_settings_mean_what_they_do_anywhere_among_three_classes(model):
    grades = np.r_[1, 2, 0, np.digitize(FRAME.x + 8 * FRAME.noise, [7, 12])[3:]]
    plain = clone(model).fit(FRAME[:270], grades[:270]).predict(FRAME[270:])

    assert said(trained(model, FRAME, grades)) == plain.astype(str).tolist()
