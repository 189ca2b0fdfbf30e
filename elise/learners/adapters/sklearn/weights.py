"""Getting the weights of rows to every part of a scikit-learn model that fits."""

import inspect
import warnings
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn import clone, config_context, metrics
from sklearn.ensemble import AdaBoostClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from elise.core.arrays import Array, Floats
from elise.core.errors import EliseError
from elise.learners.adapters.sklearn import parts
from elise.learners.adapters.sklearn.classes import scorers_in

_TRIAL_ROWS = 200


class Weighing:
    """Fits copies of one model with weights.

    A part that learns from the classes must use them. A scaler, or another part that never sees
    the classes, gets them if it takes them.
    """

    def __init__(self, model: Any, method: str) -> None:
        self._model, self._method = model, method

    @cached_property
    def obstacle(self) -> str | None:
        """Why the model cannot be weighted, if it cannot."""
        for part in parts.all_parts(self._model):
            name = type(part).__name__
            if _learns_from_classes(part) and not _uses_weights(part, self._method):
                return f"{name} does not use sample_weight"
            if _is_wrapper(part) and not all(map(_scores_with_weights, _scorers(part).values())):
                return f"the scoring of {name} takes no sample_weight"
        if not self._routes and _keywords(self._model) is None:
            return f"{type(self._model).__name__} cannot pass sample_weight to all its parts"
        return None

    def fit(self, model: Any, rows: Any, labels: Array, weights: Floats, **others: Any) -> None:
        if self.obstacle:
            raise EliseError(
                f"The examples have weights, but {self.obstacle}. "
                "Choose another model, or leave the weights off."
            )
        keywords = ["sample_weight"] if self._routes else _keywords(model) or []
        with config_context(enable_metadata_routing=self._routes):
            if self._routes:
                _request_weights(model, self._method)
            arguments = {keyword: weights.copy() for keyword in keywords}
            getattr(model, self._method)(rows, labels, **arguments, **others)

    @cached_property
    def _routes(self) -> bool:
        """Whether scikit-learn's metadata routing is needed, and all parts have it."""
        every_part = parts.all_parts(self._model)
        return any(_is_wrapper(p) and not isinstance(p, Pipeline) for p in every_part) and all(
            hasattr(part, "get_metadata_routing") and not isinstance(part, AdaBoostClassifier)
            for part in every_part
        )


def _is_wrapper(part: Any) -> bool:
    """The user's own wrappers count as one part, since only a trial can tell what they pass on."""
    return parts.library(part) is not None and bool(parts.children(part))


def _learns_from_classes(part: Any) -> bool:
    if _is_wrapper(part) or parts.is_frozen(part):
        return False
    tags = parts.tags(part)
    supervised = bool(tags and tags.target_tags.required) or hasattr(part, "score_func")
    return supervised or not hasattr(part, "transform")


def _takes_weights(function: Any) -> bool:
    return "sample_weight" in inspect.signature(function).parameters


def _uses_weights(part: Any, method: str) -> bool:
    """Tell whether weights change what a part learns. Libraries are taken at their word."""
    fit = getattr(part, method, part.fit)
    if parts.package(fit) in parts.LIBRARIES:
        return _takes_weights(fit)
    rng = np.random.default_rng(0)
    rows, labels = rng.random((_TRIAL_ROWS, 2)), rng.integers(0, 2, _TRIAL_ROWS)
    uneven = np.where(labels == (rows[:, 0] > 0.2), 20.0, 1.0)
    try:
        answers = [_trial(part, fit.__name__, rows, labels, w) for w in (21 - uneven, uneven)]
    except Exception:  # it takes no weights, or needs the real columns
        return _takes_weights(fit)
    return not np.array_equal(*answers)


def _trial(part: Any, method: str, rows: Floats, labels: Array, weights: Floats) -> Any:
    model, frame = clone(part, safe=False), pd.DataFrame(rows, columns=["a", "b"])
    parts.prepare(model, np.random.default_rng(0))
    others = {"classes": np.arange(2)} if method == "partial_fit" else {}
    with warnings.catch_warnings(action="ignore"):
        getattr(model, method)(frame, labels, sample_weight=weights, **others)
        answer = next(m for m in ("predict_proba", "predict", "transform") if hasattr(model, m))
        return getattr(model, answer)(frame)


def _keywords(model: Any) -> list[str] | None:
    """Return the arguments of `fit` that reach all parts without routing, if any do."""
    if isinstance(model, Pipeline):
        steps = {name: _keywords(step) for name, step in model.steps if hasattr(step, "fit")}
        if None in steps.values():
            return None
        return [f"{name}__{key}" for name, keys in steps.items() for key in keys or []]
    if parts.is_frozen(model):
        return []
    if not _is_wrapper(model):
        return ["sample_weight"] if _learns_from_classes(model) or _takes_weights(model.fit) else []
    if not any(map(_learns_from_classes, parts.all_parts(model))):
        return []
    passes_on = _takes_weights(model.fit) or bool(parts.grids(model))
    if passes_on and all(_keywords(child) == ["sample_weight"] for child in parts.children(model)):
        return ["sample_weight"]
    return None


def _request_weights(model: Any, method: str) -> None:
    for part in parts.all_parts(model):
        setter = f"set_{method}_request"
        if not parts.is_frozen(part) and hasattr(part, setter):
            request = get_routing_for_object(part)
            own = getattr(request, "_self_request", request)  # a wrapper may use them itself
            if own is not None and getattr(own, method).requests.get("sample_weight", True) is None:
                getattr(part, setter)(sample_weight=True)
        if scorers := _scorers(part):
            asking = {n: s.set_score_request(sample_weight=True) for n, s in scorers.items()}
            part.set_params(scoring=asking.get(None, asking))


def _scorers(part: Any) -> dict[Any, Any]:
    """Return the scorers by which a part chooses among candidates."""
    given = parts.parameters(part)
    if "scoring" not in given or "cv" not in given:
        return {}
    scorers = scorers_in(given["scoring"] or "accuracy")
    return {name: metrics.get_scorer(scorer) for name, scorer in scorers.items()}


def _scores_with_weights(scorer: Any) -> bool:
    return hasattr(scorer, "_score_func") and _takes_weights(scorer._score_func)
