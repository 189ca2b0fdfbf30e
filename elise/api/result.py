"""Stored runs, as DataFrames."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from elise.base.store import Store
from elise.base.tables import failures_frame, table_frame

if TYPE_CHECKING:
    import pandas as pd


class Result:
    """Some runs of a base, or all of them. Tables are read when they are first asked for."""

    def __init__(self, store: Store, run_ids: Sequence[int] | None = None) -> None:
        self.store, self.run_ids = store, run_ids

    @cached_property
    def runs(self) -> pd.DataFrame:
        return self._table("runs")

    @cached_property
    def examples(self) -> pd.DataFrame:
        """One row for each example. Runs that were recorded as a summary have none."""
        return self._table("examples")

    @cached_property
    def episodes(self) -> pd.DataFrame:
        return self._table("episodes")

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self._table("curves")

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self._table("metrics")

    @cached_property
    def deliveries(self) -> pd.DataFrame:
        return self._table("deliveries")

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        return self._table("probabilities")

    @property
    def failures(self) -> pd.DataFrame:
        return failures_frame(self.store)

    def sql(self, query: str, parameters: Any = ()) -> pd.DataFrame:
        """Query the whole base, other runs included. The query cannot write."""
        return self.store.frame(query, parameters)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _table(self, name: str) -> pd.DataFrame:
        with self.store:
            return table_frame(self.store, name, self.run_ids)
