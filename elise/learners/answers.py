"""Checking what a learner returns, and turning it into codes."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.errors import EliseError, suggest
from elise.streams.schema import Form


class ClassCodes(dict[Any, int]):
    """The code of each answer that a learner may give."""

    def __init__(self, classes: tuple[str, ...], form: Form, learner: str) -> None:
        answers = range(len(classes)) if form == "codes" else classes
        super().__init__((answer, code) for code, answer in enumerate(answers))
        self._form, self._learner = form, learner

    def __missing__(self, answer: Any) -> int:
        if str(answer) in self:  # 1 for the class "1"
            return self[str(answer)]
        raise EliseError(
            f"{self._learner}.classify returned {answer!r:.60}, which is no class. "
            + suggest(str(answer), map(str, self))
        )

    def of(self, answers: Any, n_rows: int) -> Ints:
        """Return the codes of the answers for `n_rows` rows."""
        if not isinstance(answers, np.ndarray):
            answers = np.array(answers, dtype=object)
        if answers.shape != (n_rows,):
            found = f"{len(answers)} classes" if answers.ndim == 1 else _shape(answers)
            raise EliseError(
                f"{self._learner}.classify returned {found} for {n_rows} rows. "
                "Return a list or an array with one class for each row."
            )
        coded = self._form == "codes" and answers.dtype.kind in "iu"
        # On a few hundred rows, `min` and `max` take several times as long as these.
        if coded and answers[answers.argmin()] >= 0 and answers[answers.argmax()] < len(self):
            return answers
        try:
            return np.fromiter(map(self.__getitem__, answers.tolist()), np.int32, n_rows)
        except TypeError:  # a list or a dict among the answers
            return np.array([self[str(answer)] for answer in answers])


def _shape(answers: Any) -> str:
    return f"an array of shape {answers.shape}" if answers.ndim else f"{answers.item()!r:.60}"


def shaped_probabilities(answer: Any, shape: tuple[int, int], learner: str) -> Floats:
    probabilities = np.asarray(answer, dtype=float)
    if probabilities.shape != shape:
        raise EliseError(
            f"{learner}.probabilities returned the shape {probabilities.shape} for {shape[0]} rows "
            f"and {shape[1]} classes. Return a column for each of context.classes, in that order."
        )
    return probabilities


def check_probabilities(probabilities: Floats, learner: str) -> None:
    sums = probabilities @ np.ones(probabilities.shape[1])
    if not (probabilities.min() >= 0 and sums.min() > 0.999 and sums.max() < 1.001):
        wrong = ~(abs(sums - 1) < 0.001) | (probabilities < 0).any(axis=1)
        raise EliseError(
            f"{learner}.probabilities returned the row {probabilities[wrong][0].tolist()!s:.200}. "
            "Each row must be non-negative and add up to 1."
        )


def purged_ids(answer: Any, learner: str) -> Ints:
    """Return the ids that `learn` asks to purge."""
    try:
        ids = answer if isinstance(answer, np.ndarray) else np.array(list(answer))
    except (TypeError, ValueError):
        ids = np.array(None)
    if ids.ndim != 1 or (ids.size and ids.dtype.kind not in "iu"):
        raise EliseError(
            f"{learner}.learn returned {answer!r:.60}. Return None, or the ids to purge."
        )
    return ids


def notes_as_json(notes: Any, learner: str) -> str | None:
    """Return what `notes` gave as JSON, or None if that is empty.

    >>> notes_as_json({"weights": np.array([0.5, 2]), "seen": {np.int64(1): 3}}, "Mine")
    '{"weights": [0.5, 2.0], "seen": {"1": 3}}'
    """

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(key): plain(item) for key, item in value.items()}
        if hasattr(value, "tolist"):
            value = value.tolist()
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if value is None or isinstance(value, str | int | float):
            return value
        raise EliseError(
            f"{learner}.notes returned {value!r:.60}, which cannot be stored. "
            "Return a dict of numbers, text, lists or arrays."
        )

    found = plain(notes)
    return json.dumps(found) if found else None
