"""The examples of a stored run, read a column at a time. Nothing here imports pandas."""

# mypy takes a cached property for a read-only one.
# mypy: disable-error-code="override"

import heapq
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from elise.base.reading import aggregates
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.base.storing.attributes import column_names
from elise.base.storing.record import FATES
from elise.core.arrays import Floats, Ints, Mask
from elise.learners.steps import COLD
from elise.results.lives import Deliveries, Lives
from elise.streams.stream import UNKNOWN

# Read in one pass, since nearly every summary needs them
_USUAL = ("concept", "true_code", "fate_code", "classified_at", "arrived_at")
_ROWS_IN_A_PART = 250_000


class ByConcept(NamedTuple):
    """Examples counted for each stored episode. Concept 0 stands for an unknown one."""

    at: Floats
    concepts: list[int]
    counts: Ints  # [episode, concept]


class Waits(NamedTuple):
    """The latencies of some labels."""

    n_labels: int
    mean: float
    quantiles: Floats


class StoredLives(Lives):
    """All examples of one run, initial ones included. A summary has none.

    `lives["utility"]` is a column of the table `classifications`, with NaN for NULL.
    """

    def __init__(self, store: Store, run_id: int) -> None:
        self._store = store
        self.run = run = RunRow(store, run_id)
        self.scoring, self.true_until = run.scoring, run.true_until
        self.mature_after = run.mature_after
        self._columns: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._columns:
            names = _USUAL if name in _USUAL else (name,)
            self._columns.update(zip(names, self._read("classifications", *names), strict=True))
        return self._columns[name]

    @cached_property
    def classified_at(self) -> Floats:
        return self["classified_at"]

    @cached_property
    def predicted(self) -> Ints:
        return _codes(self["predicted_code"], COLD)

    @cached_property
    def probabilities(self) -> Floats | None:
        ids, codes, values = self._read("beliefs", "belief_id", "code", "probability")
        if not len(ids):
            return None
        beliefs = np.zeros((int(ids.max()) + 2, len(self.run.classes)))
        beliefs[ids.astype(int), codes.astype(int)] = values
        beliefs[-1] = np.nan
        return beliefs[_codes(self["belief_id"], -1)]

    @cached_property
    def true_classes(self) -> Ints:
        return _codes(self["true_code"])

    @cached_property
    def chance(self) -> Floats:
        return np.nan_to_num(self["chance"], nan=1)

    @cached_property
    def amounts(self) -> dict[str, Floats]:
        return {name: self._amounts(name) for name in self.scoring.cost_columns.values()}

    @cached_property
    def arrived_at(self) -> Floats:
        return _times(self["arrived_at"])

    @cached_property
    def oracle_classes(self) -> Ints:
        if not self.run.settings.get("noise"):
            return self.true_classes
        noisy = _codes(self["oracle_code"])
        return np.where(noisy == UNKNOWN, self.true_classes, noisy)

    @cached_property
    def interim(self) -> list[Deliveries]:
        parts = []
        if "provisional" in self.run.settings:
            times, classes = _times(self["provisional_at"]), _codes(self["provisional_code"])
            parts.append(Deliveries(np.arange(len(times)), times, classes))
        ids, times, codes = self._revisions
        if len(ids):
            parts.append(Deliveries(ids.astype(int) - 1, times, _codes(codes)))
        return parts

    def usable_at(self, rows: Ints | slice, arrived_at: Floats) -> Floats:
        return self.run.due_at(self.classified_at[rows], arrived_at, ~self.streamed[rows])

    @cached_property
    def streamed(self) -> Mask:
        """Which examples are not initial ones."""
        streamed = np.ones(len(self.classified_at), bool)
        streamed[: self.run["initial"]] = False
        return streamed

    @property
    def latency(self) -> Floats:
        """The wait for the verified label. It is NaN if none came, and for initial examples."""
        latency = self["arrived_at"] - self.classified_at
        latency[~self.streamed] = np.nan
        return latency

    @cached_property
    def episodes(self) -> dict[str, Floats]:
        names = ("at", "batch_size", "retained", "purged")
        return dict(zip(names, self._read("episodes", *names), strict=True))

    def parts(self) -> Iterator["StoredLives"]:
        """Yield the examples some at a time, so that working on them takes little room."""
        for first in range(0, max(1, len(self.classified_at)), _ROWS_IN_A_PART):
            yield _Part(self, slice(first, first + _ROWS_IN_A_PART))

    def fates(self) -> dict[str | None, dict[str, int]]:
        """Count fates by true class, without initial examples. None is an unknown class."""
        names = [*self.run.classes, None]
        counts = np.zeros((len(names), len(FATES)), int)
        for part in self.parts():
            codes = _codes(part["true_code"], len(self.run.classes))
            cells = (codes * len(FATES) + _codes(part["fate_code"]))[part.streamed]
            counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
        return {
            name: dict(zip(FATES, row, strict=True))
            for name, row in zip(names, counts.tolist(), strict=True)
            if any(row)
        }

    def latency_quantiles(self, shares: Sequence[float] | Floats) -> dict[str, Waits]:
        """Return each true class's latencies, over the labels that came before the run ended."""
        pieces: list[list[Floats]] = [[] for _ in self.run.classes]
        for part in self.parts():
            latency = part.latency
            came = ~np.isnan(latency)
            codes = part.true_classes[came].astype(np.int16)
            ends = np.bincount(codes, minlength=len(pieces)).cumsum()
            by_class = np.split(latency[came][codes.argsort(kind="stable")], ends[:-1])
            for own, piece in zip(pieces, by_class, strict=True):
                own.append(piece)
        return {
            name: Waits(len(own), float(own.mean()), np.quantile(own, shares, overwrite_input=True))
            for name, own in zip(self.run.classes, map(np.concatenate, pieces), strict=True)
            if len(own)
        }

    def batches(self) -> ByConcept:
        """Return the make-up of each batch. Each row adds up to the episode's `batch_size`."""
        at = self.episodes["at"]
        oldest = np.append(at - (self.run.span("learner", "window") or np.inf), np.inf)
        counts = np.zeros((len(at), len(self._concepts)), int)
        for part in self.parts():
            news = part.news
            episodes = at.searchsorted(news.usable_at, side="right")
            learned = part.classified_at[news.rows] >= oldest[episodes]
            concepts = part["concept"][news.rows[learned]]
            counts += self._by_concept(episodes[learned], concepts).counts
        return ByConcept(at, self._concepts.tolist(), counts)

    def mixture(self, edges: Floats) -> ByConcept:
        """Count the examples of each concept between times, without the initial ones."""
        counts = np.zeros((len(edges) - 1, len(self._concepts)), int)
        for part in self.parts():
            bins = edges[1:-1].searchsorted(part.classified_at[part.streamed], side="right")
            places = self._concepts.searchsorted(np.nan_to_num(part["concept"][part.streamed]))
            np.add.at(counts, (bins, places), 1)
        occurs = counts.any(axis=0)
        return ByConcept(edges[1:], self._concepts[occurs].tolist(), counts[:, occurs])

    def purges(self) -> ByConcept:
        """Return how many examples of each concept each episode purged."""
        rows, purged_at = self._purges
        return self._by_concept(self.episodes["at"].searchsorted(purged_at), self["concept"][rows])

    def left_at(self) -> Floats:
        """Return when each example was purged or fell out of the window, or else infinity."""
        left_at = self.classified_at + (self.run.span("learner", "window") or np.inf)
        rows, purged_at = self._purges
        left_at[rows] = np.minimum(left_at[rows], purged_at)
        most = self.run.setting("learner", "window_examples")
        if most is not None:  # it is pushed out once that many younger labels are in
            newest: list[int] = []
            arrived_at = self.arrived_at
            for row in arrived_at.argsort(kind="stable")[: np.isfinite(arrived_at).sum()].tolist():
                heapq.heappush(newest, row)
                if len(newest) > most:
                    oldest = heapq.heappop(newest)
                    left_at[oldest] = min(left_at[oldest], arrived_at[row])
        return left_at

    def attribute(self, column: str, n_rows: int) -> Floats:
        """Return the first values of a numeric attribute, by its name in the stream's view."""
        return aggregates.attribute_values(self._store, self.run, column, n_rows)

    def numeric_attributes(self) -> dict[str, str]:
        """Return the column in the stream's view of each numeric attribute."""
        named = zip(self.run.schema.attributes, column_names(self.run.schema), strict=True)
        return {attribute.name: column for attribute, column in named if not attribute.nominal}

    def _amounts(self, name: str) -> Floats:
        """Format 1 kept only the amounts that were attributes. The others are NaN."""
        n_rows = len(self.classified_at)
        if column := self.numeric_attributes().get(name):
            return self.attribute(column, n_rows)
        values = np.full(n_rows, np.nan)
        ids, amounts = aggregates.amounts(self._store, self.run.id, name)
        values[ids.astype(int) - 1] = amounts
        return values

    @cached_property
    def _revisions(self) -> list[Floats]:
        return self._read("revisions", "example_id", "arrived_at", "code")

    @cached_property
    def _purges(self) -> tuple[Ints, Floats]:
        ids, purged_at = self._read("purges", "example_id", "purged_at")
        return ids.astype(int) - 1, purged_at

    @cached_property
    def _concepts(self) -> Ints:
        found = [np.bincount(_codes(part["concept"], 0)).nonzero()[0] for part in self.parts()]
        return np.unique(np.concatenate(found))

    def _by_concept(self, episodes: Ints, concepts: Floats) -> ByConcept:
        at, known = self.episodes["at"], self._concepts
        cells = episodes * len(known) + known.searchsorted(np.nan_to_num(concepts))
        counts = np.bincount(cells, minlength=len(at) * len(known))
        return ByConcept(at, known.tolist(), counts.reshape(len(at), len(known)))

    def _read(self, table: str, *names: str) -> list[Floats]:
        return aggregates.run_columns(self._store, table, self.run.id, names)


class _Part(StoredLives):
    """Consecutive examples of a run, which share its columns."""

    def __init__(self, whole: StoredLives, rows: slice) -> None:
        self._whole, self._rows = whole, rows
        self.run, self.mature_after = whole.run, whole.mature_after
        self.streamed = whole.streamed[rows]
        ids, times, codes = whole._revisions
        own = slice(*ids.searchsorted([rows.start + 1, rows.stop + 1]))
        self._revisions = [ids[own] - rows.start, times[own], codes[own]]

    def __getitem__(self, name: str) -> Floats:
        return self._whole[name][self._rows]


def _codes(column: Floats, missing: int = UNKNOWN) -> Ints:
    return np.nan_to_num(column, nan=missing).astype(int)


def _times(column: Floats) -> Floats:
    return np.where(np.isnan(column), np.inf, column)
