"""A user's function as a delay or a filter.

It is called once for each example that its case matches, in stream order, and well ahead of
classification. The exceptions are a function that depends on the prediction, and any function in a
scenario with processes. With an episode on every label, those are called as each example is
classified, at a few microseconds each. `when.predicted` is quicker, where it can say the same.
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np

from elise.core.arrays import Array, Floats
from elise.core.errors import EliseError, plugin_failed
from elise.lifecycle.block import Block
from elise.lifecycle.conditions import Condition
from elise.streams.schema import Schema

_NUMBERS = (float, int, np.number, np.bool_)


class Example(NamedTuple):
    """An example as a delay or filter function sees it. A class that is not known is None."""

    id: int
    classified_at: float
    true_class: str | None
    attributes: dict[str, Any]

    @property
    def predicted_class(self) -> NoReturn:
        raise EliseError(
            "A function that needs the prediction has to ask for it. "
            "Write it as function(example, rng, predicted_class)."
        )


@dataclass(frozen=True, eq=False)
class UserFunction:
    """Calls `function(example, rng)` and insists on a number from 0 to `most`.

    A function that has the parameter `predicted_class` is given that too. Any other can be asked
    ahead of classification.
    """

    function: Callable[..., Any]
    key: str
    schema: Schema
    rng: np.random.Generator
    most: float = np.inf
    asked_late: bool = False  # a user's process may change what it will say

    @cached_property
    def takes_prediction(self) -> bool:
        return "predicted_class" in inspect.signature(self.function).parameters

    def __call__(self, block: Block, rows: slice, chosen: Any = slice(None)) -> Floats:
        picked = np.arange(rows.start, rows.stop)[chosen].tolist()
        return np.array([self.about(block, row) for row in picked], float)

    def about(self, block: Block, row: int) -> float:
        """Return the function's answer for one example."""
        if block.listed is None:
            block.listed = _listed(block, self.schema)
        times, classes, features = block.listed
        attributes = dict(zip(self._names, features[row].tolist()))  # noqa: B905
        id_ = block.start + row + 1
        example = Example(id_, times[row], classes[row], attributes)
        return self.ask(example, id_, self._keywords[block.predicted.item(row)])

    def ask(self, subject: Any, example_id: int, keywords: dict[str, Any] | None = None) -> float:
        try:
            answer = self.function(subject, self.rng, **(keywords or {}))
        except Exception as error:
            raise plugin_failed(f"The function for {self.key}", error) from error
        if type(answer) is float and 0 <= answer <= self.most:
            return answer
        value = answer.total_seconds() if hasattr(answer, "total_seconds") else answer
        if not isinstance(value, _NUMBERS) or not 0 <= value <= self.most:
            wanted = "True, False or a chance" if self.most == 1 else "a delay of zero or more"
            raise EliseError(
                f"The function for {self.key} returned {answer!r:.60} for example {example_id}. "
                f"Return {wanted}."
            )
        return float(value)

    @cached_property
    def _names(self) -> list[str]:
        return self.schema.names

    @cached_property
    def _keywords(self) -> list[dict[str, Any]]:
        """What else the function is given, for each predicted class and lastly for COLD."""
        names = (*self.schema.classes, None)
        return [{"predicted_class": name} if self.takes_prediction else {} for name in names]


def _listed(block: Block, schema: Schema) -> tuple[list[float], list[str | None], Array]:
    classes = schema.class_names(block.examples.classes)
    return block.times.tolist(), classes.tolist(), schema.features(block.examples.codes)


def predictions_of(
    conditions: Iterable[Condition], sources: Iterable[Any]
) -> frozenset[int] | None:
    """Return the predicted classes that a rule singles out, or None if they cannot be tried out.

    A function is called only once for an example, so it cannot be tried on several predictions.
    """
    named = frozenset().union(*(condition.predictions for condition in conditions))
    functions = [source for source in sources if isinstance(source, UserFunction)]
    return None if any(named or f.takes_prediction or f.asked_late for f in functions) else named
