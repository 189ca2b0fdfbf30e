"""The example base while a run is going on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from elise.base.running.arrivals import ArrivingLabels
from elise.base.running.batch import Batch, Decoded
from elise.base.running.in_flight import InFlight
from elise.base.running.labels import Labels
from elise.base.running.past import Past
from elise.base.running.predictions import FirstPredictions
from elise.base.running.retained import LearnerWindow, Retained
from elise.core import limits
from elise.core.arrays import Array, Floats, Ints
from elise.core.errors import EliseError
from elise.streams.schema import Form, Schema

if TYPE_CHECKING:
    import pandas as pd


class LiveBase:
    """Holds a run's newest rows in arrays. Learners see it only through `view`."""

    def __init__(
        self,
        schema: Schema,
        no_labels: Labels,
        window: LearnerWindow,
        form: Form,
        uses_examples: bool,
        uses_sql: bool,
        refitted_examples: float = 0,
        n_initial: int = 0,
    ) -> None:
        self.schema, self.window, self.form = schema, window, form
        self.no_labels = no_labels
        self.in_flight = InFlight(no_labels)
        self.retained = Retained(no_labels, window, only_count=not uses_examples)
        self.past = Past(schema, n_initial) if uses_sql else None
        self.predictions: FirstPredictions | None = None  # where there is an engine to make any
        self.complete: Callable[[Labels], None] | None = None  # fills in what a run makes
        self._arrivals: list[ArrivingLabels] = []
        self.now = -np.inf
        self._taken_until = -np.inf
        self.purges: list[tuple[Ints, float]] = []  # until the recorder takes them
        # During a stretch, the base is only brought up to date when somebody looks.
        self.catch_up: Callable[[], None] | None = None
        self._batch_due_from = -np.inf
        self._uses_examples = uses_examples
        self._refitted_examples = refitted_examples

    @property
    def view(self) -> _View:
        return _View(self)

    def arrivals(self) -> ArrivingLabels:
        """Return a new line that gets every label as it arrives, mature or not."""
        self._arrivals.append(ArrivingLabels(self.no_labels))
        return self._arrivals[-1]

    def send(self, labels: Labels) -> None:
        """Put labels in flight, but for those whose turn has been dealt with."""
        self.in_flight.add(labels.where(labels.due_at >= self._taken_until))
        for arrivals in self._arrivals:
            arrivals.send(labels)

    def retract(self, ids: Ints) -> None:
        """Forget the labels in flight of some examples, which are about to be sent anew."""
        self.in_flight.retract(ids)
        for arrivals in self._arrivals:
            arrivals.in_flight.retract(ids)

    def line_up(self, until: float) -> None:
        """Note that every label due before a time is in flight by now, and will stay so."""
        self.in_flight.line_up(until)
        self._taken_until = until

    def take_due(self, now: float) -> Labels:
        self.now, self._taken_until = now, max(now, self._taken_until)
        return self.completed(self.in_flight.take_due(now))

    def completed(self, labels: Labels) -> Labels:
        if self.complete is not None:
            self.complete(labels)
        return labels

    def note_classified(self, ids: Ints, times: Floats, codes: Array, predicted: Ints) -> None:
        if self.past is not None:
            self.past.note_classified(ids, times, codes, predicted)

    def retain(self, labels: Labels, now: float, batch_due_from: float) -> None:
        """Keep labels that the learner is given. The latest batch starts at `batch_due_from`."""
        self.retained.add(labels, now)
        self._batch_due_from = batch_due_from
        if self.past is not None:
            self.past.note_learned(labels)

    def purge(self, ids: Ints, now: float) -> int:
        """Remove examples for good, and return how many were still retained."""
        self._require_examples()
        purged = self.retained.purge(ids, now)
        self.purges.append((purged, now))
        if self.past is not None:
            self.past.note_purged(purged, now)
        return len(purged)

    def decoded(self, labels: Labels) -> Decoded:
        return Decoded(labels, self.schema, self.form, self.view, self.predictions)

    def examples(self) -> Batch:
        self._require_examples()
        limits.refuse_above(
            limits.REFITTED_EXAMPLES,
            self._refitted_examples,
            "The examples that the learner would read from the base over all episodes",
            "Make episodes.every longer, or set learner.window.",
        )
        self.bring_up_to_date()
        labels = self.retained.current(self.now)
        n_old = int(np.searchsorted(labels.due_at, self._batch_due_from))
        return Batch(self.decoded(labels), slice(None), self.now, n_old)

    def sql(self, query: str, parameters: Any) -> pd.DataFrame:
        if self.past is None:
            raise EliseError("The learner sets uses_sql = False, but the base was sent a query.")
        self.bring_up_to_date()
        return self.past.sql(query, parameters)

    def _require_examples(self) -> None:
        if not self._uses_examples:
            raise EliseError("The learner sets uses_examples = False, but reads or purges them.")

    def bring_up_to_date(self) -> None:
        if self.catch_up is not None:
            self.catch_up()


class _View:
    """The only door through which plug-ins see the base."""

    def __init__(self, base: LiveBase) -> None:
        self._base = base

    def examples(self) -> Batch:
        return self._base.examples()

    def sql(self, query: str, parameters: Any = ()) -> pd.DataFrame:
        return self._base.sql(query, parameters)
