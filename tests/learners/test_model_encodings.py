"""No value of a nominal attribute is lost on its way to a model."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from river import ensemble, linear_model, naive_bayes, preprocessing
from sklearn import config_context
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from elise.core.errors import EliseError
from elise.learners.adapters.sklearn.shares import class_shares
from tests.learners.rehearsing import last_tenth, said, trained

LIGHTGBM = LGBMClassifier(
    n_estimators=10, min_child_samples=2, min_data_per_group=2, cat_smooth=1, n_jobs=1
)
SCALED_LINE = preprocessing.StandardScaler() | linear_model.LogisticRegression()


def shops(n_shops, n_rows):
    """Return rows in which the shop alone decides the class. Some numbers are missing."""
    rng = np.random.default_rng(0)
    shop, x = rng.integers(0, n_shops, n_rows), rng.random(n_rows)
    frame = pd.DataFrame({"x": np.where(x < 0.05, np.nan, x), "shop": [f"s{n}" for n in shop]})
    return frame, np.where(shop % 2, "fraud", "ok")


def accuracy(model, frame, classes, **options):
    return np.mean(np.array(said(trained(model, frame, classes, **options))) == last_tenth(classes))


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(max_depth=2),
        LogisticRegression(),
        GaussianNB(),
        BernoulliNB(),
        CategoricalNB(),
        make_pipeline(StandardScaler(), LogisticRegression()),
        HistGradientBoostingClassifier(max_iter=5),
        GridSearchCV(LIGHTGBM, {"max_bin": [400], "max_cat_threshold": [300]}, cv=2),
        BaggingClassifier(LIGHTGBM, 2),
        VotingClassifier([("booster", LIGHTGBM), ("line", LogisticRegression())], voting="soft"),
        FixedThresholdClassifier(
            XGBClassifier(n_estimators=5, min_child_weight=0, max_cat_threshold=300, n_jobs=1)
        ),
        make_pipeline(CatBoostClassifier(iterations=5, depth=2)),
    ],
    ids=lambda model: type(model).__name__,
)
def test_three_hundred_values_that_decide_the_class_all_reach_the_model(model):
    assert accuracy(model, *shops(300, 4_000)) > 0.99


def test_so_they_do_with_partial_fit():
    frame, classes = shops(300, 4_000)

    assert accuracy(BernoulliNB(), frame[["shop"]], classes, partial_fit=True) > 0.99


@pytest.mark.parametrize(
    "model",
    [naive_bayes.BernoulliNB(), SCALED_LINE, ensemble.BaggingClassifier(SCALED_LINE, 2)],
    ids=["bayes", "scaled", "bagged"],
)
def test_a_river_model_learns_from_a_nominal_attribute(model):
    assert accuracy(model, *shops(4, 500)) == 1


def test_scikit_learn_may_be_set_to_give_frames():
    with config_context(transform_output="pandas"):
        assert accuracy(make_pipeline(MaxAbsScaler(), GaussianNB()), *shops(60, 600)) > 0.99
        assert accuracy(LogisticRegression(), *shops(61, 600)) > 0.99


def test_rivers_gaussian_bayes_is_shown_the_values_that_a_row_lacks():
    frame, classes = shops(4, 1_000)
    noisy = np.where(np.arange(1_000) % 9, classes, classes[::-1])

    assert said(trained(naive_bayes.GaussianNB(), frame, noisy)) == last_tenth(classes)


def test_a_river_model_gets_a_key_for_any_number_of_values():
    frame = pd.DataFrame({"id": [f"n{n}" for n in range(1_200)]})
    rehearsal = trained(linear_model.LogisticRegression(), frame, np.arange(1_200) % 2)

    assert len(rehearsal.learner.model.weights) == 1_080


def test_a_model_that_would_need_thousands_of_dense_columns_is_refused():
    with pytest.raises(EliseError, match="The values of 'shop', each of which needs a column"):
        trained(GaussianNB(), *shops(5_000, 4_000), partial_fit=True)


def test_shares_of_classes_are_weighted_and_never_hold_a_rows_own_class():
    values = np.r_[np.zeros(10, int), 1:11]
    classes, weights = np.arange(20) % 2, np.tile([3.0, 1.0], 10)

    plain = class_shares(values, 11, classes, None)
    weighted = class_shares(values, 11, classes, weights)

    # Five rows of the overall share, a half, are added. Weighted, they count as 7.5 of 10.
    assert plain.of_values[0, :3] == pytest.approx([0.5, 3.5 / 6, 2.5 / 6])
    assert weighted.of_values[0, :3] == pytest.approx([22.5 / 30, 10.5 / 13, 7.5 / 11])
    single = plain.of_rows[0, 10:]
    assert single[::2].mean() <= single[1::2].mean()
