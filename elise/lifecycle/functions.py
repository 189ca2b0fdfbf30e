"""A user's function as a delay or a filter."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from elise.core.arrays import Floats
from elise.core.errors import EliseError, plugin_failed
from elise.lifecycle.block import Block
from elise.streams.schema import Schema


class Example(NamedTuple):
    """An example as a delay or filter function sees it. A class that is not known is None."""

    id: int
    classified_at: float
    true_class: str | None
    predicted_class: str | None
    attributes: dict[str, Any]


@dataclass(frozen=True, eq=False)
class UserFunction:
    """Calls `function(example, rng)` and insists on a number from 0 to `most`."""

    function: Callable[[Any, np.random.Generator], Any]
    key: str
    schema: Schema
    rng: np.random.Generator
    most: float = np.inf

    def __call__(self, block: Block, rows: slice, chosen: Any = slice(None)) -> Floats:
        examples = self._examples(block, np.arange(rows.start, rows.stop)[chosen])
        return np.array([self.ask(example, example.id) for example in examples], float)

    def ask(self, subject: Any, example_id: int) -> float:
        try:
            answer = self.function(subject, self.rng)
        except Exception as error:
            raise plugin_failed(f"The function for {self.key}", error) from error
        value = answer.total_seconds() if hasattr(answer, "total_seconds") else answer
        if not isinstance(value, int | float | np.number | np.bool_) or not 0 <= value <= self.most:
            wanted = "True, False or a chance" if self.most == 1 else "a delay of zero or more"
            raise EliseError(
                f"The function for {self.key} returned {answer!r:.60} for example {example_id}. "
                f"Return {wanted}."
            )
        return float(value)

    def _examples(self, block: Block, rows: Any) -> Iterator[Example]:
        schema, names = self.schema, self.schema.names
        features = schema.features(block.examples.codes[rows]).tolist()
        return map(
            Example,
            block.ids[rows].tolist(),
            block.times[rows].tolist(),
            schema.class_names(block.examples.classes[rows]),
            schema.class_names(block.predicted[rows]),
            (dict(zip(names, values, strict=True)) for values in features),
        )
