"""Finding one run in a base, and reading its stream back as the codes that a learner saw."""

import json
from functools import cached_property
from typing import Any

import numpy as np

from elise.base import strict_json
from elise.base.running.labels import due_at
from elise.base.store import Store
from elise.base.storing.attributes import places_of
from elise.base.storing.costs import costs_from_json
from elise.core.arrays import Floats, Mask
from elise.core.errors import EliseError
from elise.core.time import parse_stored_duration
from elise.metrics.scoring import Scoring
from elise.metrics.tally import Extras
from elise.streams.schema import Attribute, Schema

_FIRST_OF_LATEST_STUDY = """SELECT min(run_id) AS run_id FROM runs
    WHERE study IS (SELECT study FROM runs ORDER BY run_id DESC LIMIT 1)"""


class RunRow:
    """A row of `runs`. Without an id, it is the first run of the latest study."""

    def __init__(self, store: Store, run_id: int | None = None) -> None:
        (last,) = store.rows("SELECT max(run_id) AS run_id FROM runs")
        if last["run_id"] is None:
            raise EliseError("The base holds no runs. `elise inspect` shows any that failed.")
        if run_id is None:
            run_id = store.rows(_FIRST_OF_LATEST_STUDY)[0]["run_id"]
        rows = []
        if isinstance(run_id, int | np.integer) and 0 < run_id <= last["run_id"]:
            rows = store.rows("SELECT * FROM runs WHERE run_id = ?", (int(run_id),))
        if not rows:
            raise EliseError(f"There is no run {run_id!r}. Give one from 1 to {last['run_id']}.")
        self._store, self._row = store, rows[0]
        self.id: int = self["run_id"]
        self.settings: dict[str, Any] = strict_json.loads(self["settings"])
        self.classes: tuple[str, ...] = tuple(json.loads(self["classes"]))
        self.positive = None if self["positive"] is None else self.classes.index(self["positive"])
        self.drift_points: list[float] = json.loads(self["drift_points"])
        self.has_examples: bool = self["record"] != "summary"
        self.mature_after: float | None = self["mature_after"]
        self.true_until: float = np.inf if self["true_until"] is None else self["true_until"]

    def __getitem__(self, column: str) -> Any:
        return self._row[column]

    @cached_property
    def scoring(self) -> Scoring:
        score_from = -np.inf if self["score_from"] is None else self["score_from"]
        fixed, by_row = (None, {}) if self["costs"] is None else costs_from_json(self["costs"])
        # A user's own metrics are left out, since reading a base runs no code.
        threshold, fading, rate = (
            self.setting("metrics", key) for key in ("threshold", "fading", "false_positive_rate")
        )
        return Scoring(
            self.positive, threshold, score_from, fixed, by_row, None, Extras(fading, rate)
        )

    def setting(self, table: str, key: str) -> Any:
        return self.settings.get(table, {}).get(key)

    def span(self, table: str, key: str) -> float | None:
        """Return a setting that is a length of time, in the stream's units."""
        span = self.setting(table, key)
        if span is None:
            return None
        return parse_stored_duration(span) if isinstance(span, str) else float(span)

    def due_at(self, classified_at: Floats, arrived_at: Floats, initial: Mask) -> Floats:
        """Return when labels became usable. Initial ones mature only if they have own times."""
        at_once = initial & (self.setting("stream", "time") is None)
        return np.where(at_once, arrived_at, due_at(classified_at, arrived_at, self.mature_after))

    def how_to_get_examples(self) -> str:
        if self["replayable"]:
            return f"`elise replay BASE {self.id}` plays it again and records every example."
        return 'It used a Python object, so run it again with record = "examples".'

    def require_examples(self) -> None:
        if not self.has_examples:
            raise EliseError(
                f"Run {self.id} was recorded as a summary, so the base lacks its examples. "
                + self.how_to_get_examples()
            )

    @cached_property
    def schema(self) -> Schema:
        values: dict[int, list[str]] = {}
        query = "SELECT attribute, value FROM nominal_values WHERE stream_id = ? ORDER BY 1, code"
        with self._store.cursor(query, (self._stream_id,)) as rows:
            for index, value in rows:
                values.setdefault(index, []).append(value)
        query = "SELECT attributes FROM streams WHERE stream_id = ?"
        listed = json.loads(self._store.rows(query, (self._stream_id,))[0]["attributes"])
        attributes = (
            Attribute(item["name"], tuple(values.get(index, ())) if item["nominal"] else None)
            for index, item in enumerate(listed)
        )
        return Schema(tuple(attributes), self.classes)

    def codes(self, first_id: int, last_id: int) -> Floats:
        """Return the attributes of some examples as [row, attribute], with NaN where missing."""
        stored = places_of(self.schema)
        names = list(dict.fromkeys(place.column for place in stored))
        query = f"""SELECT {", ".join(["example_id", *names])} FROM stream_{self._stream_id}
            WHERE example_id BETWEEN ? AND ? ORDER BY example_id"""
        kinds = [(name, int if name.startswith("codes") else float) for name in names]
        with self._store.cursor(query, (first_id, last_id)) as rows:
            table = np.fromiter(rows, [("example_id", int), *kinds])
        codes = np.empty((len(table), len(stored)))
        for index, place in enumerate(stored):
            values = table[place.column]
            if place.bits:
                missing = 2**place.bits - 1
                values = (values >> place.shift) & missing
                values = np.where(values == missing, np.nan, values)
            codes[:, index] = values
        return codes

    @property
    def _stream_id(self) -> int:
        self.require_examples()
        return int(self["attributes_view"].removeprefix("attributes_"))
