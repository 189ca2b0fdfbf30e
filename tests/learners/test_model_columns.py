"""A model that takes raw columns gets them as its owner's DataFrame has them."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from river import compose, naive_bayes
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import elise
from elise.streams.schema import Attribute, SourceType

N_INITIAL = 80
GRADE = np.random.default_rng(0).integers(1, 5, 120)
DAYS = pd.Series(pd.Timestamp("2024-03-29 09:30") + pd.to_timedelta(GRADE, "D"))
ODD = GRADE % 2 == 1
CLASSES = np.where(ODD, "odd", "even")


def accuracy(model, log, **stream):
    stream |= {"file": log, "class": "y", "initial": N_INITIAL}
    scenario = {"stream": stream, "episodes": {"every": 1000}}
    with elise.run(scenario, learner=model, base=":memory:") as result:
        return result.runs.accuracy[0]


class Witness(DummyClassifier):
    frames: ClassVar = []

    def fit(self, frame, classes):
        self.frames.append(frame)
        return super().fit(frame, classes)


def fitted_on(log, **stream):
    accuracy({"name": Witness(), "encode": False}, log, time="at", **stream)
    return Witness.frames[-1]


def with_gaps(values):
    return pd.Series(values).where(GRADE != 2)


TYPED = pd.DataFrame(
    {
        "flag": GRADE > 2,
        "nullable flag": with_gaps(pd.array(ODD)),
        "object flag": with_gaps(ODD.astype(object)),
        "whole": GRADE,
        "byte": GRADE.astype(np.uint8),
        "nullable": with_gaps(pd.array(GRADE)),
        "arrow": with_gaps(pd.array(GRADE, "int32[pyarrow]")),
        "long": GRADE + 2**60,
        "whole float": GRADE * 1.0,
        "single": (GRADE / 10).astype(np.float32),
        "text": with_gaps(CLASSES),
        "digits": pd.Series(GRADE.astype(str), dtype=object),
        "ordered": pd.Categorical(
            np.where(GRADE > 1, "high", "low"), ["none", "low", "high"], True
        ),
        "grades": with_gaps(pd.Categorical(GRADE)),
        "bins": pd.cut(GRADE, [0, 2, 4]),
        "day": with_gaps(DAYS),
        "zoned": DAYS.dt.tz_localize("Europe/Paris"),
        "period": DAYS.dt.to_period("D"),
        "wait": with_gaps(pd.to_timedelta(GRADE, "min")),
    }
)


@pytest.mark.parametrize("stream", [{}, {"nominal": ["whole"], "timezone": "Asia/Tokyo"}])
def test_a_dataframe_keeps_its_types(stream):
    found = fitted_on(TYPED.assign(at=TYPED.index, y=CLASSES), **stream)

    pd.testing.assert_frame_equal(found, TYPED)


def test_a_file_has_the_types_that_pandas_reads(tmp_path):
    names = ["flag", "object flag", "whole", "nullable", "single", "text", "day"]
    TYPED[names].assign(at=TYPED.index, y=CLASSES).to_csv(path := tmp_path / "log.csv", index=False)
    read = pd.read_csv(path, parse_dates=["day"]).astype({"day": "M8[us]"})

    pd.testing.assert_frame_equal(fitted_on(path), read[names])


def test_a_parquet_file_keeps_the_types_of_its_dataframe(tmp_path):
    saved = TYPED[["flag", "nullable flag", "byte", "nullable", "ordered", "zoned", "period"]]
    saved.assign(at=TYPED.index, y=CLASSES).to_parquet(path := tmp_path / "log.parquet")

    pd.testing.assert_frame_equal(fitted_on(path), saved)


def test_a_frozen_model_that_cannot_read_dates_gets_seconds():
    seconds = pd.DataFrame({"x": (DAYS - pd.Timestamp(0)).dt.total_seconds()})
    frozen = FrozenEstimator(DecisionTreeClassifier().fit(seconds, CLASSES))

    assert accuracy(frozen, pd.DataFrame({"x": DAYS, "y": CLASSES})) == 1


def test_types_are_no_part_of_the_text_by_which_equal_streams_are_stored_once():
    typed = Attribute("n", source=SourceType(np.dtype(int)))

    assert (repr(typed), typed) == ("Attribute(name='n', values=None)", Attribute("n"))


def test_only_the_dates_that_a_pipeline_fails_on_come_as_seconds():
    def features(frame):
        return frame.assign(day=pd.to_datetime(frame.day).dt.day_of_week)

    model = make_pipeline(FunctionTransformer(features), DecisionTreeClassifier())
    log = pd.DataFrame({"day": DAYS, "opened": DAYS[0], "y": CLASSES})

    with pytest.warns(UserWarning, match="fails on the times in 'opened', so"):
        assert accuracy(model, log) == 1


@pytest.mark.parametrize(
    ("column", "model"),
    [
        (ODD, compose.SelectType(bool) | naive_bayes.BernoulliNB()),
        (DAYS, (lambda x: {x["x"].weekday(): 1}) | naive_bayes.MultinomialNB()),
        (pd.Categorical(GRADE), (lambda x: {x["x"] % 2: 1}) | naive_bayes.MultinomialNB()),
        (DAYS, compose.Select("x") | naive_bayes.GaussianNB()),
    ],
)
def test_a_river_pipeline_gets_those_types_too(column, model):
    classes = GRADE > 2 if isinstance(model[1], naive_bayes.GaussianNB) else CLASSES

    assert accuracy(model, pd.DataFrame({"x": column, "y": classes})) == 1


def encoding(*steps):
    picks = make_pipeline(*steps, OneHotEncoder(handle_unknown="ignore"))
    return make_pipeline(make_column_transformer((picks, ["x"])), DecisionTreeClassifier())


@pytest.mark.parametrize("model", [encoding(), encoding(SimpleImputer(strategy="most_frequent"))])
@pytest.mark.parametrize("spelling", ["0{}", " shop {}"])
def test_a_frozen_encoder_gets_values_as_pandas_read_them(model, spelling, tmp_path):
    log = pd.DataFrame({"x": [spelling.format(grade) for grade in GRADE], "y": CLASSES})
    log.to_csv(path := tmp_path / "log.csv", index=False)

    assert accuracy(FrozenEstimator(model.fit(pd.read_csv(path)[["x"]], CLASSES)), path) == 1


@pytest.mark.parametrize(
    "booster",
    [
        LGBMClassifier(
            n_estimators=9, min_child_samples=2, min_data_per_group=2, n_jobs=1, verbose=-1
        ),
        XGBClassifier(n_estimators=3, enable_categorical=True, n_jobs=1),
    ],
    ids=["lightgbm", "xgboost"],
)
@pytest.mark.parametrize(
    ("trained_on", "logged"),
    [(ODD, ODD), (pd.Categorical(GRADE, [4, 3, 2, 1]), GRADE), (GRADE, pd.Categorical(GRADE))],
)
def test_a_frozen_booster_gets_categories_where_it_learned_them(booster, trained_on, logged):
    frozen = FrozenEstimator(booster.fit(pd.DataFrame({"x": trained_on}), ODD * 1))

    assert accuracy(frozen, pd.DataFrame({"x": logged, "y": ODD * 1})) == 1


@pytest.mark.parametrize(
    ("model", "column"),
    [
        (CatBoostClassifier(iterations=5, cat_features=["x"]), GRADE),
        (XGBClassifier(n_estimators=5, booster="gblinear", n_jobs=1), pd.Categorical(GRADE)),
        (XGBClassifier(n_estimators=3, tree_method="exact", n_jobs=1), pd.Categorical(GRADE)),
    ],
    ids=["catboost", "linear", "exact"],
)
def test_a_booster_gets_values_in_a_form_that_its_settings_allow(model, column):
    assert accuracy(model, pd.DataFrame({"x": column, "y": CLASSES})) == 1
