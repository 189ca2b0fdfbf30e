"""The parts of a River model, however they are nested, and what a trial shows of them."""

import contextlib
import copy
import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
from river import base, compose

_TRIAL_ROWS = 500  # some trees learn nothing from the first few hundred
_weighted_kinds: set[tuple[type, ...]] = set()  # a run with refits makes thousands of copies


def last_step(model: Any) -> Any:
    return last_step(model[len(model) - 1]) if isinstance(model, compose.Pipeline) else model


def settings(part: Any) -> dict[str, Any]:
    return {name: getattr(part, name, None) for name in inspect.signature(type(part)).parameters}


def all_parts(thing: Any) -> Iterator[Any]:
    """Yield a model and the River objects among its settings, however deep."""
    inner: Any = ()
    if isinstance(thing, compose.Pipeline):
        inner = thing.steps.values()
    elif isinstance(thing, compose.TransformerUnion):
        inner = thing.transformers.values()
    elif isinstance(thing, base.Base):
        inner = settings(thing).values()
    elif isinstance(thing, list | tuple):
        inner = thing
    if isinstance(thing, base.Base):
        yield thing
    for part in list(inner):
        yield from all_parts(part)


def classifiers(model: Any) -> list[Any]:
    return [
        part
        for part in all_parts(model)
        if isinstance(part, base.Classifier) and not isinstance(part, compose.Pipeline)
    ]


def transformers(model: Any) -> list[Any]:
    return [
        part
        for part in all_parts(model)
        if hasattr(part, "transform_one") and not isinstance(part, compose.Pipeline)
    ]


def members(model: Any) -> list[Any]:
    """Return the classifiers that hold no other."""
    return [part for part in classifiers(model) if len(classifiers(part)) == 1]


def gives_probabilities(model: Any) -> bool:
    try:
        model.clone().predict_proba_one({})
    except Exception as error:  # any other error is about the empty row
        return not isinstance(error, NotImplementedError | AttributeError)
    return True


def uses_weights(model: Any) -> bool:
    """Tell whether weights reach every part that learns from the classes.

    River's forests accept a weight and discard it, so only a trial can tell.
    """
    kinds = tuple(map(type, all_parts(model)))
    if kinds not in _weighted_kinds:
        supervised = [part for part in transformers(model) if part._supervised]
        if not all(map(_takes_weights, supervised)):
            return False
        learners = [
            part for part in all_parts(model) if isinstance(last_step(part), base.Classifier)
        ]
        if not all(map(_weights_matter, learners)):
            return False
        _weighted_kinds.add(kinds)
    return True


def _takes_weights(part: Any) -> bool:
    arguments = inspect.signature(part.learn_one).parameters.values()
    return any(p.name == "w" or p.kind == p.VAR_KEYWORD for p in arguments)


def _weights_matter(classifier: Any) -> bool:
    if not _takes_weights(classifier):
        return False
    model = copy.deepcopy(classifier)
    for part in all_parts(model):
        if hasattr(part, "seed"):
            part.seed = 0
        if hasattr(part, "desired_dist"):
            part.desired_dist = {False: 0.5, True: 0.5}
    plain, weighted = model.clone(), model.clone()
    ask = "predict_proba_one" if gives_probabilities(model) else "predict_one"
    rng = np.random.default_rng(0)
    with contextlib.suppress(Exception):  # it needs the real columns; its parts have their trials
        for values in rng.random((_TRIAL_ROWS, 4)).tolist():
            row, label = dict(zip("abc", values, strict=False)), values[3] < 0.4
            plain.learn_one(row, label)
            try:
                weighted.learn_one(row, label, w=9.0 if label else 1.0)
            except TypeError:  # it passes w to a member that takes none
                return False
            if getattr(plain, ask)(row) != getattr(weighted, ask)(row):
                return True
        return False
    return True


def runs_users_code(part: Any) -> bool:
    is_own = not type(part).__module__.startswith("river.")
    return is_own or isinstance(part, compose.FuncTransformer)
