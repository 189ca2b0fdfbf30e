"""The labels of a model with a frozen part or the user's own code, which cannot be renumbered."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.multiclass import OneVsOneClassifier

from elise.core.errors import EliseError
from elise.learners.adapters.names import codes_named
from elise.learners.adapters.sklearn import own_code, parts
from elise.learners.adapters.sklearn.classes import (
    Labelling,
    is_library_scorer,
    numbered,
    scorers_in,
)
from elise.learners.adapters.sklearn.inputs import ModelInputs
from elise.learners.adapters.trials import made_up_rows
from elise.learners.protocol import Context
from elise.streams.schema import as_written


def own_labelling(
    model: Any,
    context: Context,
    new_inputs: Callable[[], ModelInputs],
    frozen_classes: Sequence[Any] | None,
) -> Labelling | None:
    """Return the labels that a model's parts were made for, or None if any numbers will do."""
    labels = as_written(context.classes).tolist()
    wanted = _wanted_by_own_code(model, context, new_inputs)
    if frozen := parts.frozen_classifiers(model):
        for part in frozen:
            own = np.asarray(part.classes_).tolist()
            where = f"The frozen {type(part.estimator).__name__}"
            codes = _frozen_codes(own, frozen_classes, context, where)
            for code, label in zip(codes, own, strict=True):
                labels[code] = label
        _refuse_other_labels(wanted, labels, context)
    elif "numbers" in wanted or "xgboost" in map(parts.library, parts.all_parts(model)):
        labels = np.argsort(labels).argsort().tolist()  # XGBoost takes 0, 1, ... and nothing else
        _refuse_other_labels(wanted, labels, context)
        if len(labels) == 2 or not _may_read_labels(model, wanted, len(labels)):
            return None
    elif not _may_read_labels(model, wanted, len(labels)):
        return None
    has_text = any(isinstance(label, str) for label in labels)
    array = np.array(labels, dtype=object if has_text else None)
    return Labelling(np.arange(len(labels)), array, context, numbered=False)


def _refuse_other_labels(wanted: set[own_code.Wanted], labels: list[Any], context: Context) -> None:
    if "written" in wanted and labels != as_written(context.classes).tolist():
        looked_for = ", ".join(context.classes)
    elif "numbers" in wanted and set(labels) != set(range(len(labels))):
        looked_for = "0 and 1"
    else:
        return
    raise EliseError(
        f"A transformer or scorer of your own looks for the classes {looked_for}, but another "
        f"part of the model needs them as {sorted(labels, key=str)}. Write it for those."
    )


def _frozen_codes(
    own: list[Any], given: Sequence[Any] | None, context: Context, where: str
) -> list[int]:
    """Return the class of the stream for each of a fitted model's classes."""
    if given is not None:
        codes = codes_named(given, context, "learner.frozen_classes")
        if len(set(codes)) != len(codes) or len(codes) != len(own):
            raise EliseError(
                f"{where} has the classes {own}, but learner.frozen_classes is {list(given)}. "
                "Name a different class of the stream for each."
            )
        return codes
    try:
        codes = codes_named(own, context, where)
    except EliseError as error:
        raise EliseError(
            f"{error} Or say what {own} stand for in learner.frozen_classes."
        ) from None
    names = [context.classes[code] for code in codes]
    is_numbered = own == [0, 1] and not isinstance(own[0], bool)
    if is_numbered and as_written(names).argsort().tolist() != [0, 1]:
        raise EliseError(
            f"{where} has the classes 0 and 1, and its 1 could be the positive class {names[1]!r} "
            f"or, as LabelEncoder has it, {names[0]!r}. Name its 0 and then its 1: set "
            f"learner.frozen_classes to {names} or to {names[::-1]}."
        )
    return codes


def _may_read_labels(model: Any, wanted: set[own_code.Wanted], n_classes: int) -> bool:
    """Tell whether a model has code that may look for a certain label, or reckon with labels."""
    every_part = parts.all_parts(model)
    if wanted - {"neither"} or any(map(_scorer_reads_labels, _scorers(model))):
        return True
    if any(hasattr(part, "predict") and parts.library(part) is None for part in every_part):
        return True
    if n_classes == 2:
        return False
    has_pairs = any(isinstance(part, OneVsOneClassifier) for part in every_part)
    for key, value in parts.settings(model):
        if key.endswith("objective") and callable(value):
            return True
        if has_pairs and key.endswith("weight") and isinstance(value, dict | int | float):
            return True  # of each pair, the class that sorts later is 1
    return False


def _wanted_by_own_code(
    model: Any, context: Context, new_inputs: Callable[[], ModelInputs]
) -> set[own_code.Wanted]:
    scorers = [s for s in _scorers(model) if callable(s) and not is_library_scorer(s)]
    transformers = list(own_code.own_transformers(model))
    if not transformers and not scorers:
        return set()
    codes, classes = made_up_rows(context.schema)
    written = as_written(context.classes)[classes]
    numbers = numbered(np.arange(len(context.classes)), context).encode(classes)
    rows = new_inputs().learn(codes, classes, None)
    wanted = {own_code.wanted_by_scorer(scorer, rows, written, numbers) for scorer in scorers}
    wanted |= {own_code.wanted_by_transformer(t, rows, written, numbers) for t in transformers}
    return wanted


def _scorers(model: Any) -> list[Any]:
    scorings = [value for key, value in parts.settings(model) if key == "scoring"]
    return [scorer for scoring in scorings for scorer in scorers_in(scoring).values()]


def _scorer_reads_labels(scorer: Any) -> bool:
    if scorer in metrics.get_scorer_names():
        scorer = metrics.get_scorer(scorer)
    if not is_library_scorer(scorer):
        return callable(scorer)
    # An absolute error or a weighted kappa takes the classes for amounts.
    return "regression" in scorer._score_func.__module__ or bool(scorer._kwargs.get("weights"))
