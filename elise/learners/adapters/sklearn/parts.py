"""The parts of a scikit-learn model, however they are nested."""

import copy
import inspect
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator
from sklearn.ensemble import StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.pipeline import Pipeline

from elise.core.seeds import library_seed

BOOSTERS = ("lightgbm", "xgboost", "catboost")
LIBRARIES = ("sklearn", "imblearn", *BOOSTERS)
GRIDS = ("param_grid", "param_distributions")
_MAKE_TWO_CLASSES = (OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier)
_PASS_ON_A_FRAME = (
    "SearchCV",
    "CalibratedClassifierCV",
    "FixedThresholdClassifier",
    "TunedThresholdClassifierCV",
    "OneVsRestClassifier",
    "VotingClassifier",
    "StackingClassifier",
)


def parameters(model: Any) -> dict[str, Any]:
    return model.get_params(deep=False) if hasattr(model, "get_params") else {}


def setting_names(model: Any) -> list[str]:
    if library(model) == "catboost":  # it lists only those that were given
        return list(inspect.signature(type(model)).parameters)
    return list(model.get_params()) if hasattr(model, "get_params") else []


def children(model: Any) -> list[Any]:
    """Return the estimators among a model's settings, a grid's too. A frozen model has none."""
    return [] if is_frozen(model) else list(_estimators_in(parameters(model)))


def all_parts(model: Any) -> list[Any]:
    return [model, *(part for child in children(model) for part in all_parts(child))]


def first_parts(model: Any) -> list[Any]:
    """Return the parts that get the model's DataFrame just as it is."""
    given = parameters(model)
    if isinstance(model, Pipeline):
        inner = children(model)[:1]
    elif type(model).__name__.endswith(_PASS_ON_A_FRAME) and not given.get("passthrough"):
        inner = [part for part in children(model) if part is not given.get("final_estimator")]
    else:
        inner = []
    return [part for child in inner for part in first_parts(child)] or [model]


def binary_parts(model: Any) -> list[Any]:
    """Return the parts to which a wrapper gives two classes of its own making, 0 and 1."""
    wrappers = [part for part in all_parts(model) if isinstance(part, _MAKE_TWO_CLASSES)]
    return [part for wrapper in wrappers for part in all_parts(wrapper.estimator)]


def fitted_parts(model: Any) -> list[Any]:
    """Return a fitted model and the estimators that it holds, which are copies of its parts."""
    found, waiting = {}, [model]
    while waiting:
        thing = waiting.pop()
        if isinstance(thing, list | tuple):
            waiting.extend(thing)
        elif isinstance(thing, BaseEstimator) and id(thing) not in found:
            found[id(thing)] = thing
            waiting.extend(vars(thing).values())
    return list(found.values())


def grids(part: Any) -> list[dict[str, Any]]:
    """Return the dicts from which a search takes its candidates."""
    grid: Any = next((value for key, value in parameters(part).items() if key in GRIDS), [])
    return [grid] if isinstance(grid, dict) else list(grid)


def owner_of(key: str, search: Any) -> Any:
    """Return the part whose setting is named by a key of a search's grid."""
    path = key.rpartition("__")[0]
    return search.estimator.get_params().get(path) if path else search.estimator


def settings(model: Any) -> Iterator[tuple[str, Any]]:
    """Yield the settings of all parts, and the candidates of their grids."""
    for part in all_parts(model):
        yield from parameters(part).items()
        for grid in grids(part):
            for key, values in grid.items():
                yield from ((key, value) for value in (values if np.iterable(values) else [values]))


def code_in(model: Any) -> list[Any]:
    """Return the classes of a model's parts, and the functions among their settings."""
    functions = [value for _, value in settings(model) if inspect.isfunction(value)]
    return [*map(type, all_parts(model)), *functions]


def is_frozen(part: Any) -> bool:
    return isinstance(part, FrozenEstimator)


def frozen_classifiers(model: Any) -> list[Any]:
    frozen = [part for part in all_parts(model) if is_frozen(part)]
    return [part for part in frozen if hasattr(part, "predict") and hasattr(part, "classes_")]


def library(part: Any) -> str | None:
    """Return the library that a part's class comes from or builds on. None is the user's own."""
    for kind in type(part).__mro__:
        if "fit" in vars(kind) and (name := package(kind)) in LIBRARIES:
            return name
    return None


def package(thing: Any) -> str:
    return (getattr(thing, "__module__", None) or "").partition(".")[0]


def tags(model: Any) -> Any:
    try:
        return sklearn.utils.get_tags(model)
    except AttributeError:  # it has fit and predict, but is not built on scikit-learn
        return None


def unfitted_copy(model: Any) -> Any:
    """Return a copy that shares nothing with the user's model, not even a frozen part."""
    # Left to itself, a frozen part would pass `__deepcopy__` on to its model, and so thaw.
    frozen = filter(is_frozen, all_parts(model))
    model = copy.deepcopy(
        model, {id(p): FrozenEstimator(copy.deepcopy(p.estimator)) for p in frozen}
    )
    for part in all_parts(model):
        if package(type(part)) == "catboost" and hasattr(part, "predict_proba"):
            from elise.learners.adapters.sklearn.catboost import CatBoostClassifier

            part.__class__ = CatBoostClassifier
        if isinstance(part, StackingClassifier) and part.final_estimator is None:
            part.final_estimator = LogisticRegression()  # its default, which hides its methods
    return sklearn.clone(model, safe=False)


def prepare(model: Any, rng: np.random.Generator) -> None:
    """Seed what the user has left unseeded, and keep boosters quiet and within their threads."""
    threads = os.environ.get("OMP_NUM_THREADS", "")
    for part in all_parts(model):
        given = parameters(part)
        if "random_state" in given and given["random_state"] is None:
            part.set_params(random_state=library_seed(rng))
        splitter = given.get("cv")
        if getattr(splitter, "shuffle", True) and getattr(splitter, "random_state", 0) is None:
            given["cv"].random_state = library_seed(rng)
        if library(part) == "lightgbm":
            if not given.keys() & {"verbose", "verbosity"}:
                part.set_params(verbose=-1)
            if given.get("n_jobs") is None and threads:
                part.set_params(n_jobs=0)  # follow the limit; None takes every core in each worker
        if library(part) == "catboost":
            if not given.keys() & {"verbose", "verbose_eval", "silent", "logging_level"}:
                part.set_params(verbose=False)
            if not given.keys() & {"allow_writing_files", "train_dir"}:
                part.set_params(allow_writing_files=False)
            if not given.keys() & {"random_seed", "random_state"}:
                part.set_params(random_seed=library_seed(rng))
            if "thread_count" not in given and threads.isdigit():
                part.set_params(thread_count=int(threads))


def _estimators_in(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _estimators_in(item)
    elif hasattr(value, "fit") and not isinstance(value, type):
        yield value
