"""The form in which a scikit-learn model gets its attributes, judged from its parts."""

import re
from collections.abc import Callable
from typing import Any, Protocol

from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, MultinomialNB

from elise.core.arrays import Array, Floats, Ints
from elise.learners.adapters.sklearn import parts
from elise.learners.adapters.sklearn.encoding import Encoder, Needs
from elise.learners.adapters.sklearn.raw import RawColumns, columns_of_frozen
from elise.learners.adapters.source_columns import in_seconds
from elise.streams.schema import Schema

_TAKES_RAW_COLUMNS = re.compile("ColumnTransformer|FunctionTransformer|Encoder|Vectorizer|Hasher")
_COUNT_VALUES = (BernoulliNB, CategoricalNB, ComplementNB, MultinomialNB)
_HISTOGRAM_BINS = 255


class ModelInputs(Protocol):
    """Turns codes into what one fit of a model takes."""

    def learn(self, codes: Array, classes: Ints, weights: Floats | None) -> Any:
        """Take in training rows, and return them in that form."""

    def rows(self, codes: Array) -> Any: ...


def inputs_for(
    model: Any, schema: Schema, encode: bool | None, growing: bool = False
) -> Callable[[], ModelInputs]:
    """Return a maker of inputs for each fit.

    Boosters in the model are told which attributes are categories.
    """
    every_part, first_parts = parts.all_parts(model), parts.first_parts(model)
    if all(map(parts.is_frozen, first_parts)) and not encode:
        fitted = first_parts[0].estimator
        frozen = columns_of_frozen(
            fitted, schema if _may_read_times(fitted) else in_seconds(schema)
        )
        return lambda: frozen
    native = all(map(_takes_categories, first_parts)) and not _rules_out_categories(model)
    if native:
        for booster in first_parts:
            _declare_categories(booster, schema)
    if encode is False or (encode is None and any(map(_takes_raw_columns, every_part))):
        raw = RawColumns(schema)
        return lambda: raw
    libraries = {parts.library(part) for part in every_part}
    learners = [part for part in every_part if not parts.children(part)]
    bins = [getattr(part, "max_bins", _HISTOGRAM_BINS) for part in first_parts if _bins(part)]
    needs = Needs(
        categories=native,
        most_categories=min(bins, default=None),
        category_numbers=native and "catboost" in libraries,
        missing=any("Imputer" in type(part).__name__ for part in every_part)
        or all(_tag(part, "allow_nan") for part in (first_parts if native else every_part)),
        sparse=all(_tag(part, "sparse") and hasattr(part, "predict") for part in every_part),
        trees=all(map(_is_trees, [part for part in learners if hasattr(part, "predict")])),
        discrete=any(isinstance(part, _COUNT_VALUES) for part in learners),
        plain_names=bool(libraries & {"lightgbm", "xgboost"}),
    )
    return lambda: Encoder(schema, needs, growing)


def _takes_categories(part: Any) -> bool:
    return parts.library(part) in parts.BOOSTERS or _bins(part)


def _rules_out_categories(model: Any) -> bool:
    """XGBoost has none in its linear model, or in its exact method."""
    given = {(key.rpartition("__")[2], v) for key, v in parts.settings(model) if isinstance(v, str)}
    return bool(given & {("booster", "gblinear"), ("tree_method", "exact")})


def _bins(part: Any) -> bool:
    """Tell whether a part is scikit-learn's histogram boosting, with categories left on."""
    return parts.parameters(part).get("categorical_features") is not None


def _declare_categories(booster: Any, schema: Schema) -> None:
    if parts.library(booster) == "xgboost":
        booster.set_params(enable_categorical=True)
    if parts.library(booster) == "catboost":
        given = parts.parameters(booster)
        declared = [*given.get("cat_features", ()), *given.get("text_features", ())]
        others = [
            at
            for at, attribute in enumerate(schema.attributes)
            if attribute.nominal and at not in declared and attribute.name not in declared
        ]
        booster.set_params(cat_features=[*given.get("cat_features", ()), *others])


def _takes_raw_columns(part: Any) -> bool:
    if parts.is_frozen(part) or "text_features" in parts.parameters(part):
        return True
    if parts.package(type(part)) == "sklearn":
        return bool(_TAKES_RAW_COLUMNS.search(type(part).__name__))
    return hasattr(part, "transform") and not hasattr(part, "predict")


def _may_read_times(model: Any) -> bool:
    """Other models would take a date for a count of microseconds."""
    return any(
        _takes_raw_columns(p) or parts.library(p) in (None, "catboost")
        for p in parts.all_parts(model)
    )


def _is_trees(part: Any) -> bool:
    if parts.parameters(part).get("booster") == "gblinear":
        return False
    modules = [kind.__module__ for kind in type(part).__mro__]
    return any(m.startswith(("sklearn.tree", "sklearn.ensemble", *parts.BOOSTERS)) for m in modules)


def _tag(part: Any, name: str) -> bool:
    tags = parts.tags(part)
    return bool(tags and getattr(tags.input_tags, name))
