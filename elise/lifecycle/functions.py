"""A user's function as a delay or a filter."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple, NoReturn

import numpy as np

from elise.core.arrays import Floats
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
        picked = np.arange(rows.start, rows.stop)[chosen]
        examples = self._examples(block, picked)
        if not self.takes_prediction:
            return np.array([self.ask(example, example.id) for example in examples], float)
        pairs = zip(examples, self.schema.class_names(block.predicted[picked]), strict=True)
        return np.array([self.ask(x, x.id, predicted_class=name) for x, name in pairs], float)

    def ask(self, subject: Any, example_id: int, **more: Any) -> float:
        try:
            answer = self.function(subject, self.rng, **more)
        except Exception as error:
            raise plugin_failed(f"The function for {self.key}", error) from error
        value = answer.total_seconds() if hasattr(answer, "total_seconds") else answer
        if not isinstance(value, _NUMBERS) or not 0 <= value <= self.most:
            wanted = "True, False or a chance" if self.most == 1 else "a delay of zero or more"
            raise EliseError(
                f"The function for {self.key} returned {answer!r:.60} for example {example_id}. "
                f"Return {wanted}."
            )
        return float(value)

    def _examples(self, block: Block, rows: Any) -> Iterator[Example]:
        schema, names = self.schema, self.schema.names
        if block.features is None:
            block.features = schema.features(block.examples.codes)
        return map(
            Example,
            block.ids[rows].tolist(),
            block.times[rows].tolist(),
            schema.class_names(block.examples.classes[rows]),
            map(dict, map(zip, repeat(names), block.features[rows].tolist())),
        )


def predictions_of(
    conditions: Iterable[Condition], sources: Iterable[Any]
) -> frozenset[int] | None:
    """Return the predicted classes that a rule singles out, or None if they cannot be tried out.

    A function is called only once for an example, so it cannot be tried on several predictions.
    """
    named = frozenset().union(*(condition.predictions for condition in conditions))
    functions = [source for source in sources if isinstance(source, UserFunction)]
    return None if any(named or f.takes_prediction or f.asked_late for f in functions) else named
