"""Making a fresh learner out of whatever the user brought."""

import copy
import inspect
from collections.abc import Callable, Collection
from typing import Any

from elise.core.errors import EliseError
from elise.core.parameters import made, parameters_of, refuse_unknown
from elise.core.plugins import is_from

_ADAPTER_OPTIONS = ("encode", "partial_fit", "frozen_classes")


def adapt(thing: Any, options: dict[str, Any]) -> Any:
    """Return a new learner from a class, a function that returns one, or an instance.

    The instance is never changed. `options` are keyword arguments of the class or function, or
    parameters to set on a scikit-learn or River instance.
    """
    name = getattr(thing, "__name__", type(thing).__name__)
    if is_from("capymoa", thing) or _wants_schema(thing, options):
        from elise.learners.adapters.capymoa.learner import capymoa_learner

        return capymoa_learner(thing, name, options)
    is_maker = isinstance(thing, type) or (callable(thing) and _library(thing) is None)
    parameters = parameters_of(thing) if is_maker else {}
    ours = {key: options[key] for key in _ADAPTER_OPTIONS if key in options.keys() - parameters}
    theirs = {key: value for key, value in options.items() if key not in ours}
    model = _made(thing, name, theirs) if is_maker else thing
    library = _library(model)
    if library is None:
        raise EliseError(_not_a_learner(name, model))
    if library == "elise":
        if unused := ours if is_maker else options:
            advice = "Remove it." if is_maker else "Set it where the instance is made."
            raise EliseError(f"learner.{next(iter(unused))} cannot be given to {name}. {advice}")
        return model if isinstance(thing, type) else _copied(model, name, must=not is_maker)
    for key, value in ours.items():
        if key == "frozen_classes":
            if isinstance(value, str | dict) or not isinstance(value, Collection):
                raise EliseError(f"learner.{key} is {value!r}. Give a list of classes.")
        elif not isinstance(value, bool):
            raise EliseError(f"learner.{key} is {value!r}. Give true or false.")
    if library == "river":
        from elise.learners.adapters.river.learner import river_learner

        refuse_unknown(ours, ["encode"], name, "learner")
        return river_learner(model, {} if is_maker else theirs, ours.get("encode"))
    from elise.learners.adapters.sklearn.learner import sklearn_learner

    return sklearn_learner(model, {} if is_maker else theirs, **ours)


def _wants_schema(thing: Any, options: dict[str, Any]) -> bool:
    """A function that returns a CapyMOA classifier needs the stream's schema to make it."""
    return inspect.isfunction(thing) and "schema" in parameters_of(thing).keys() - options


def _library(model: Any) -> str | None:
    methods = {
        "elise": ("learn", "classify"),
        "river": ("learn_one", "predict_one"),
        "sklearn": ("fit", "predict"),
    }
    for library, names in methods.items():
        # A scikit-learn wrapper may hide `predict` until it is fitted, so its class counts too.
        if all(callable(getattr(model, n, None) or getattr(type(model), n, None)) for n in names):
            return None if isinstance(model, type) else library
    return None


def _made(maker: Callable[..., Any], name: str, options: dict[str, Any]) -> Any:
    if isinstance(maker, type) and not any(
        hasattr(maker, method) for method in ("learn", "learn_one", "fit")
    ):
        raise EliseError(_not_a_learner(name, maker))
    return made(maker, options, name, "learner")


def _copied(learner: Any, name: str, must: bool) -> Any:
    """Even a function's learner is copied if it can be, in case it is the same one each time."""
    try:
        return copy.deepcopy(learner)
    except Exception as error:
        if not must:
            return learner
        raise EliseError(
            f"The learner {name} cannot be copied ({error}), and each run needs its own. "
            "Give its class instead."
        ) from error


def _not_a_learner(name: str, model: Any) -> str:
    lacking = " and ".join(method for method in ("learn", "classify") if not hasattr(model, method))
    found = f"it lacks {lacking}" if lacking else "it returns a class, and not an instance"
    if model is None:
        found = "it gives None"
    return (
        f"{name} is not a learner: {found}. Give something with the methods learn and classify, "
        "a classifier of scikit-learn, River or CapyMOA, or a function that returns one of these."
    )
