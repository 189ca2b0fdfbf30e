"""Which labels the user's own transformers and scorers were written for, found by trial.

Code looks for a label if its outcome changes when the labels are disguised.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, TypeAlias

import joblib
from sklearn import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

from elise.core.arrays import Array
from elise.learners.adapters.sklearn import parts
from elise.learners.adapters.trials import attempt

# Code that tests y == 1 reads "both" where a class is written as 1.
Wanted: TypeAlias = Literal["written", "numbers", "both", "neither", "unknown"]


def own_transformers(model: Any) -> Iterator[Any]:
    """Yield the steps before a classifier, wherever the user's own code is among them."""
    if not isinstance(model, Pipeline):
        for child in parts.children(model):
            yield from own_transformers(child)
        return
    if len(model) > 1 and any(map(_is_own, parts.all_parts(model[:-1]))):
        yield model[:-1]
    yield from own_transformers(model[-1])


def wanted_by_transformer(steps: Any, rows: Any, written: Array, numbers: Array) -> Wanted:
    return _wanted(lambda labels: clone(steps).fit_transform(rows.copy(), labels), written, numbers)


def wanted_by_scorer(scorer: Any, rows: Any, written: Array, numbers: Array) -> Wanted:
    return _wanted(partial(_score_of_guesses, scorer, rows), written, numbers)


def _is_own(part: Any) -> bool:
    chooses_by = getattr(part, "score_func", None)
    is_own_choice = chooses_by is not None and parts.package(chooses_by) != "sklearn"
    return is_own_choice or (parts.library(part) is None and not parts.is_frozen(part))


def _score_of_guesses(scorer: Any, rows: Any, labels: Array) -> Any:
    guesser = DummyClassifier(strategy="stratified", random_state=1).fit(rows, labels)
    return scorer(guesser, rows, labels)


def _wanted(trial: Callable[[Array], Any], written: Array, numbers: Array) -> Wanted:
    def outcome(labels: Array) -> str | None:
        return attempt(lambda: joblib.hash(trial(labels)))

    as_written, as_numbers = outcome(written), outcome(numbers)
    if as_written != outcome(written):  # it draws at random
        return "unknown"
    reads_numbers = as_numbers is not None and as_numbers != outcome(_disguised(numbers))
    if as_written is None:
        return "unknown" if as_numbers is None else "numbers"
    if as_written != outcome(_disguised(written)):
        return "both" if reads_numbers else "written"
    return "numbers" if reads_numbers else "neither"


def _disguised(labels: Array) -> Array:
    """Return other labels of the same kind, in the same order."""
    return "?" + labels if labels.dtype == object else labels + 1_000
