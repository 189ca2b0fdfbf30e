"""What a scikit-learn model needs, judged from its parts."""

import inspect
import os
import re
from typing import Any

import numpy as np
import sklearn
from sklearn.pipeline import Pipeline

from elise.core.errors import EliseError
from elise.learners.adapters.encoding import Nominal

_BOOSTERS = ("lightgbm", "xgboost")
_TAKES_RAW_COLUMNS = re.compile("ColumnTransformer|FunctionTransformer|Encoder|Vectorizer|Hasher")


def parameters(model: Any) -> dict[str, Any]:
    return model.get_params() if hasattr(model, "get_params") else {}


def nominal_form(model: Any, encode: bool | None) -> Nominal:
    """Return the form of nominal attributes: raw for a model that picks or encodes columns."""
    if encode is False or (encode is None and any(map(_takes_raw_columns, _parts(model)))):
        return "raw"
    native = _library(model) in _BOOSTERS or parameters(model).get("categorical_features")
    return "categories" if native else "one-hot"


def takes_missing(model: Any) -> bool:
    if any("Imputer" in type(part).__name__ for part in _parts(model)):
        return True
    return all(tags(part) and tags(part).input_tags.allow_nan for part in _parts(model))


def refused_characters(model: Any) -> str | None:
    """Return a pattern for what the model cannot have in the name of a column."""
    return r'[\[\]{}<":,\s]' if any(_library(p) in _BOOSTERS for p in _parts(model)) else None


def tags(model: Any) -> Any:
    try:
        return sklearn.utils.get_tags(model)
    except AttributeError:  # it has fit and predict, but is not built on scikit-learn
        return None


def prepare(model: Any, rng: np.random.Generator) -> None:
    """Seed what the user has left unseeded, and keep LightGBM's log off standard output."""
    for part in _parts(model):
        given = parameters(part)
        if "random_state" in given and given["random_state"] is None:
            part.set_params(random_state=int(rng.integers(2**31 - 1)))
        splitter = given.get("cv")
        if getattr(splitter, "shuffle", True) and getattr(splitter, "random_state", 0) is None:
            given["cv"].random_state = int(rng.integers(2**31 - 1))
        if _library(part) == "lightgbm" and not given.keys() & {"verbose", "verbosity"}:
            part.set_params(verbose=-1)
        if _library(part) == "lightgbm" and given.get("n_jobs") is None and _threads_are_limited():
            part.set_params(n_jobs=0)  # follow the limit; None would take every core in each worker
    if _library(model) == "xgboost":
        model.set_params(enable_categorical=True)


def with_class_codes(model: Any, names: list[str], all_names: tuple[str, ...]) -> Any:
    """Return a fresh copy whose settings say 0, 1, ... where the user's name the classes."""
    model = sklearn.clone(model, safe=False)
    for key, value in parameters(model).items():
        if key.endswith("class_weight") and isinstance(value, dict):
            weights = {str(name): weight for name, weight in value.items()}
            if unknown := weights.keys() - set(all_names):
                raise EliseError(
                    f"The learner's {key} names {min(unknown)!r}, but the classes are "
                    f"{', '.join(all_names)}. Use those."
                )
            model.set_params(**{key: {at: weights.get(name, 1) for at, name in enumerate(names)}})
        elif key.rpartition("__")[2] in ("constant", "pos_label") and str(value) in names:
            model.set_params(**{key: names.index(str(value))})
    return model


def weight_keyword(model: Any) -> str:
    """Return the argument of `fit` that takes the weights of rows."""
    if sklearn.get_config()["enable_metadata_routing"]:
        return "sample_weight"
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return f"{name}__{weight_keyword(last)}"
    accepted = inspect.signature(model.fit).parameters.values()
    if not any(p.name == "sample_weight" or p.kind == p.VAR_KEYWORD for p in accepted):
        raise EliseError(
            f"The examples have weights, but {type(model).__name__} takes no sample_weight. "
            "Choose a model that does, or leave the weights off."
        )
    if isinstance(inner := getattr(model, "estimator", None), Pipeline):
        return weight_keyword(inner)
    return "sample_weight"


def takes_weights(model: Any) -> bool:
    try:
        return bool(weight_keyword(model))
    except EliseError:
        return False


def _threads_are_limited() -> bool:
    return "OMP_NUM_THREADS" in os.environ


def _parts(model: Any) -> list[Any]:
    return [model, *(part for part in parameters(model).values() if hasattr(part, "fit"))]


def _library(part: Any) -> str:
    return type(part).__module__.partition(".")[0]


def _takes_raw_columns(part: Any) -> bool:
    if _library(part) == "sklearn":
        return bool(_TAKES_RAW_COLUMNS.search(type(part).__name__))
    return hasattr(part, "transform") and not hasattr(part, "predict")
