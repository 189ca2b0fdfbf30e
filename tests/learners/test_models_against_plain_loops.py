"""Each shape of model, under five spellings of the classes, against a loop that uses no ELISE."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from river import compose, forest, imblearn, linear_model, preprocessing, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import elise

# The negative class, then the positive one, which is also the rarer.
SPELLINGS = [(0, 1), ("legit", "fraud"), ("approved", "rejected"), (10, 2), (False, True)]
N_INITIAL, EVERY, N_ROWS = 200, 100, 400
SHOPS = ["north", "east", "west", "south"]  # in order of appearance

_rng = np.random.default_rng(0)
_shop = np.r_[0:4, _rng.integers(0, 4, N_ROWS - 4)]
X = pd.DataFrame(_rng.normal(size=(N_ROWS, 2)).round(1), columns=["a", "b"])
X["shop"] = np.array(SHOPS, dtype=object)[_shop]
Y = (X.a + X.b * X.a + _shop % 2 + _rng.normal(size=N_ROWS) > 1.4).to_numpy().astype(int)
CATEGORIES = X.assign(shop=pd.Categorical(_shop))
DUMMIES = pd.get_dummies(CATEGORIES, dtype=float)


def small_tree(**settings):
    return DecisionTreeClassifier(random_state=0, **settings)


def lightgbm(**settings):
    return LGBMClassifier(n_estimators=5, min_data_per_group=5, n_jobs=1, verbose=-1, **settings)


def with_encoder(model):
    columns = make_column_transformer((OneHotEncoder(), ["shop"]), remainder="passthrough")
    return make_pipeline(columns, model)


def deployed(no, yes):
    """A model from before the log, which knows the classes by their names."""
    classes = np.array([no, yes])[Y[:100]]
    return FrozenEstimator(with_encoder(LogisticRegression()).fit(X[:100], classes))


def caught(yes):
    return lambda model, rows, classes: np.mean(model.predict(rows)[classes == yes] == yes)


DEPTHS = {"max_depth": [1, 3, 6]}
# The columns that the model's owner would give it, and the model, given the names of the classes.
SHAPES = {
    "bare": (DUMMIES, lambda no, yes: LogisticRegression()),
    "tree": (DUMMIES, lambda no, yes: small_tree(max_features=2, min_samples_leaf=2)),
    "forest": (DUMMIES, lambda no, yes: RandomForestClassifier(4, random_state=0)),
    "neighbours": (DUMMIES, lambda no, yes: KNeighborsClassifier(2)),
    "class weights": (DUMMIES, lambda no, yes: LogisticRegression(class_weight={yes: 5})),
    "priors": (DUMMIES, lambda no, yes: GaussianNB(priors=[0.2, 0.8] if no < yes else [0.8, 0.2])),
    "pipeline": (DUMMIES, lambda no, yes: make_pipeline(StandardScaler(), LogisticRegression())),
    "own encoder": (X, lambda no, yes: with_encoder(LogisticRegression())),
    "search by f1": (
        DUMMIES,
        lambda no, yes: GridSearchCV(small_tree(), DEPTHS, scoring="f1", cv=2),
    ),
    "search with names": (
        DUMMIES,
        lambda no, yes: GridSearchCV(
            small_tree(max_depth=2),
            {"class_weight": [{no: 9}, {yes: 3}]},
            scoring=make_scorer(f1_score, pos_label=yes),
            cv=2,
        ),
    ),
    "search by a function": (
        DUMMIES,
        lambda no, yes: GridSearchCV(
            LogisticRegression(), {"C": [1e-4, 1]}, scoring=caught(yes), cv=2
        ),
    ),
    "calibrated": (CATEGORIES, lambda no, yes: CalibratedClassifierCV(lightgbm(), cv=2)),
    "threshold": (DUMMIES, lambda no, yes: FixedThresholdClassifier(GaussianNB(), threshold=0.2)),
    "tuned threshold": (
        DUMMIES,
        lambda no, yes: TunedThresholdClassifierCV(GaussianNB(), scoring="f1", thresholds=4, cv=2),
    ),
    "frozen": (X, deployed),
    "frozen, calibrated": (X, lambda no, yes: CalibratedClassifierCV(deployed(no, yes), cv=2)),
    "frozen, threshold": (
        X,
        lambda no, yes: FixedThresholdClassifier(deployed(no, yes), threshold=0.2),
    ),
    "bagging": (DUMMIES, lambda no, yes: BaggingClassifier(small_tree(), 2, random_state=0)),
    "voting": (
        DUMMIES,
        lambda no, yes: VotingClassifier(
            [("tree", small_tree(class_weight={yes: 2})), ("bayes", GaussianNB())], voting="soft"
        ),
    ),
    "one against rest": (DUMMIES, lambda no, yes: OneVsRestClassifier(LogisticRegression())),
    "histograms": (CATEGORIES, lambda no, yes: HistGradientBoostingClassifier(max_iter=3)),
    "lightgbm": (CATEGORIES, lambda no, yes: lightgbm(scale_pos_weight=3)),
    "xgboost": (
        CATEGORIES,
        lambda no, yes: XGBClassifier(
            n_estimators=3, scale_pos_weight=3, enable_categorical=True, n_jobs=1
        ),
    ),
    "catboost": (
        X.assign(shop=_shop),
        lambda no, yes: CatBoostClassifier(
            iterations=3,
            depth=2,
            random_seed=0,
            cat_features=["shop"],
            class_weights={no: 1, yes: 3},
            verbose=0,
        ),
    ),
}
NUMBERS = compose.Select("a", "b") | preprocessing.StandardScaler()
RIVER_SHAPES = {
    "tree": lambda no, yes: tree.HoeffdingTreeClassifier(
        20, delta=0.1, nominal_attributes=["shop"]
    ),
    "forest": lambda no, yes: forest.ARFClassifier(2, nominal_attributes=["shop"], seed=1),
    "sampler": lambda no, yes: imblearn.RandomOverSampler(
        tree.HoeffdingTreeClassifier(nominal_attributes=["shop"]), {no: 0.4, yes: 0.6}, seed=1
    ),
    "pipeline": lambda no, yes: (
        NUMBERS + (compose.Select("shop") | preprocessing.OneHotEncoder())
        | linear_model.LogisticRegression()
    ),
}


def played(model, no, yes, every):
    """Return whether each row was called positive, and its probability of being so."""
    log = X.assign(outcome=np.array([no, yes])[Y])
    stream = {"file": log, "class": "outcome", "initial": N_INITIAL}
    scenario = {"stream": stream, "episodes": {"every": every}}
    with elise.run(scenario, learner=model, base=":memory:") as result:
        said, chances = result.examples.predicted_class[N_INITIAL:], result.probabilities
        return (said == str(yes)).tolist(), chances[chances["class"] == str(yes)].probability


def refitted_in_a_plain_loop(make, rows):
    said, chances = [], []
    for start in range(N_INITIAL, N_ROWS, EVERY):
        model = make(0, 1).fit(rows[:start], Y[:start])
        said += (model.predict(rows[start : start + EVERY]) == 1).tolist()
        chances += model.predict_proba(rows[start : start + EVERY])[:, 1].tolist()
    return said, chances


def updated_in_a_plain_loop(model):
    said, chances = [], []
    for at, (row, positive) in enumerate(zip(X.to_dict("records"), Y.tolist(), strict=True)):
        if at >= N_INITIAL:
            said.append(model.predict_one(row))
            chances.append(model.predict_proba_one(row)[True])
        model.learn_one(row, bool(positive))
    return said, chances


@pytest.mark.parametrize("shape", SHAPES)
def test_a_refitted_model_answers_as_in_a_plain_loop_under_any_names(shape):
    rows, make = SHAPES[shape]
    said, chances = refitted_in_a_plain_loop(make, rows)
    assert len(set(said)) == 2 or len(set(chances)) > 5

    for no, yes in SPELLINGS:
        ours = played(make(no, yes), no, yes, EVERY)

        assert ours[0] == said, (no, yes)
        assert ours[1].tolist() == pytest.approx(chances, abs=1e-5), (no, yes)


@pytest.mark.parametrize("shape", RIVER_SHAPES)
def test_a_river_model_answers_as_in_a_plain_loop_under_any_names(shape):
    make = RIVER_SHAPES[shape]
    said, chances = updated_in_a_plain_loop(make(False, True).clone())

    for no, yes in SPELLINGS:
        ours = played(make(no, yes), no, yes, "label")

        assert ours[0] == said, (no, yes)
        assert ours[1].tolist() == pytest.approx(chances, abs=1e-5), (no, yes)
