"""Showing the labels that arrive to those parts of a strategy that have a method `learn`."""

from typing import Any

from elise.active.plugins import name_of
from elise.active.strategy import ActiveSelector, Strategy
from elise.base.running.batch import Batch, Decoded
from elise.base.running.labels import Labels
from elise.base.running.live import LiveBase
from elise.core.errors import plugin_failed
from elise.learners.capabilities import form_of
from elise.learners.steps import Stretch


class ListeningSelector(ActiveSelector):
    """Each listener gets the batch that the learner has just been given, in its own form."""

    def __init__(self, strategy: Strategy, listeners: list[Any]) -> None:
        super().__init__(strategy)
        self._listeners = listeners

    def attach(self, base: LiveBase) -> None:
        self._base = base

    def learn(self, labels: Labels, now: float) -> None:
        super().learn(labels, now)
        if labels.size:
            self.tell(self.decoded(labels), slice(None), now)

    def steps(self, stretch: Stretch) -> Any:
        return _Steps(super().steps(stretch), self, stretch)

    def decoded(self, labels: Labels) -> list[Decoded]:
        base = self._base
        return [
            Decoded(labels, base.schema, form_of(listener), base.view, base.predictions)
            for listener in self._listeners
        ]

    def tell(self, decoded: list[Decoded], rows: Any, now: float) -> None:
        for listener, labels in zip(self._listeners, decoded, strict=True):
            try:
                listener.learn(Batch(labels, rows, now))
            except Exception as error:
                raise plugin_failed(f"{name_of(listener)}.learn", error) from error


class _Steps:
    def __init__(self, strategy: Strategy, selector: ListeningSelector, stretch: Stretch) -> None:
        self._strategy, self._selector, self._taken = strategy, selector, stretch.taken
        self._decoded = selector.decoded(stretch.labels)
        self.query = strategy.query

    def learn(self, now: float, first: int, last: int) -> None:
        self._strategy.learn(now, first, last)
        self._selector.tell(self._decoded, self._taken[first:last], now)
