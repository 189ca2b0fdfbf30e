"""Getting the weights of rows to every part of a scikit-learn model that fits."""

import inspect
from collections.abc import Iterator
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
from elise.learners.adapters.trials import TRIAL_ROWS, attempt


class Weighing:
    """Fits copies of one model with weights.

    A part that learns from the classes must use them. A scaler, or another part that never sees
    the classes, gets them if it takes them.
    """

    def __init__(self, model: Any, method: str) -> None:
        self._model, self._method = model, method
        self._tried = False  # on the real columns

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
        if not self.obstacle and not self._tried:
            self._try_own_parts(model, rows, labels)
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

    def _try_own_parts(self, model: Any, rows: Any, labels: Array) -> None:
        """Try the user's own parts on real rows, since they may have failed on made-up columns."""
        if len(np.unique(labels)) < 2:
            return
        self._tried = len(labels) >= TRIAL_ROWS
        if any(_needs_a_trial(part, self._method) for part in parts.all_parts(model)):
            rng = np.random.default_rng(0)
            # Rows come twice, with any class, so that weights decide even in a full-grown tree.
            some = np.tile(rng.integers(0, len(labels), TRIAL_ROWS // 2), 2)
            rows = rows.iloc[some] if isinstance(rows, pd.DataFrame) else rows[some]
            labels = rng.choice(np.unique(labels), TRIAL_ROWS)
            for part, given in attempt(list, _with_their_rows(model, rows, labels)) or ():
                if (
                    _needs_a_trial(part, self._method)
                    and attempt(_heeds_weights, part, self._method, given, labels) is False
                ):
                    self.obstacle = f"{type(part).__name__} does not use sample_weight"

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


def _needs_a_trial(part: Any, method: str) -> bool:
    """Libraries are taken at their word."""
    is_own = parts.package(getattr(part, method, part.fit)) not in parts.LIBRARIES
    return is_own and _learns_from_classes(part)


def _uses_weights(part: Any, method: str) -> bool:
    if _needs_a_trial(part, method):
        rng = np.random.default_rng(0)
        rows = pd.DataFrame(np.tile(rng.random((TRIAL_ROWS // 2, 2)), (2, 1)), columns=["a", "b"])
        heeds = attempt(_heeds_weights, part, method, rows, rng.integers(0, 2, TRIAL_ROWS))
        if heeds is not None:  # otherwise it takes no weights, or needs the real columns
            return heeds
    return _takes_weights(getattr(part, method, part.fit))


def _heeds_weights(part: Any, method: str, rows: Any, labels: Array) -> bool:
    """Tell whether weights change what a part learns."""
    mostly = np.random.default_rng(1).random(len(labels)) > 0.2
    uneven = np.where((labels == labels[0]) == mostly, 20.0, 1.0)
    method = method if hasattr(part, method) else "fit"
    others = {"classes": np.unique(labels)} if method == "partial_fit" else {}
    answers = []
    for weights in (uneven, 21 - uneven):
        model = clone(part, safe=False)
        parts.prepare(model, np.random.default_rng(0))
        getattr(model, method)(rows.copy(), labels, sample_weight=weights, **others)
        answer = next(m for m in ("predict_proba", "predict", "transform") if hasattr(model, m))
        answers.append(getattr(model, answer)(rows.copy()))
    return not np.array_equal(*answers)


def _with_their_rows(model: Any, rows: Any, labels: Array) -> Iterator[tuple[Any, Any]]:
    """Yield each part, and the rows as the steps before it leave them."""
    yield model, rows
    children = parts.children(model)
    for child in children:
        yield from _with_their_rows(child, rows, labels)
        if (
            isinstance(model, Pipeline)
            and child is not children[-1]
            and hasattr(child, "transform")
        ):
            rows = clone(child, safe=False).fit(rows, labels).transform(rows.copy())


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
