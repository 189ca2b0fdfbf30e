"""What a learner is, and what it is given."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from elise.streams.schema import Attribute, Schema

if TYPE_CHECKING:
    from elise.base.running.batch import Batch


@dataclass(frozen=True)
class Context:
    """What a learner may know before the first example."""

    schema: Schema
    rng: np.random.Generator
    tie_order: tuple[int, ...]  # class codes, in the order in which they win a tie
    window: float | None = None  # in time units
    window_examples: int | None = None  # the most labels kept, the latest classified first
    dated: bool = False  # times are Unix seconds
    mean_latency: float | None = None  # None where it has to be estimated from the past
    budget: float = 1.0  # the share of offered examples whose label is bought
    period: float | None = None  # between periodic episodes; None with one on every label
    n_initial: int = 0  # the ids up to this one are initial examples
    corrections: bool = False  # a label may be provisional, and be delivered again
    positive: int | None = None  # the code of the positive class
    score: int | None = None  # the attribute that holds the probabilities of a logged model
    horizon: float | None = None  # of a log, unless delays are added to its own
    silent: int | None = None  # the class that silence means at that horizon

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        return self.schema.attributes

    @property
    def classes(self) -> tuple[str, ...]:
        return self.schema.classes


class LearnerProtocol(Protocol):
    """Two methods make a learner. These are optional:

    - `start(context)`: called once, before anything else.
    - `probabilities(features)`: one column for each class, in the order of `context.classes`.
    - `classify_with_probabilities(features)`: both answers at once, where that saves work.
    - `can_classify()`: whether it can answer now. By default, it can once it has had a batch.
    - `observe(features, at)`: every example, unlabelled, once it has been classified.
    - `notes()`: a dict of numbers or text, stored with each episode.
    - `describe()`: the classifier as text, such as its rules.
    - `form`: "array" (the default), "frame", or "codes", which also makes classes integers.
    - `uses_sql = False`: promises not to call `batch.base.sql`, so the past need not be kept.
    - `uses_examples = False`: promises the same of `batch.base.examples`.
    - `incremental = True`: by default, there is an episode on every label.
    - `uses_weights`: whether it heeds `batch.weights`.
    - `counts(features)`: the weighted number of labels of each class near each row.

    `elise.learners.capabilities` reads them, and says how a learner brings its own `Steps`.
    """

    def learn(self, batch: Batch) -> Any:
        """Learn from a batch, which is never empty. May return the ids of examples to purge."""

    def classify(self, features: Any) -> Any:
        """Return one class for each row, and change no state."""
