"""Summing up stored runs: fates, latencies, batches and purges. Nothing here imports pandas."""

import heapq
import json
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.base.storing.attributes import quoted
from elise.base.storing.record import FATES
from elise.core.arrays import Floats, Ints, Mask

_CHOSEN = "run_id IN (SELECT value FROM json_each(?))"
# Read in one pass, since nearly every summary needs them
_USUAL = ("concept", "true_code", "fate_code", "classified_at", "arrived_at")


class ByConcept(NamedTuple):
    """Examples counted for each stored episode. Concept 0 stands for an unknown one."""

    at: Floats
    concepts: list[int]
    counts: Ints  # [episode, concept]


class Spread(NamedTuple):
    count: int  # type: ignore[assignment]
    mean: float
    quantiles: Floats


class Delivery(NamedTuple):
    """One label for each example of a run. The times are NaN where there was none."""

    classes: Floats
    arrived_at: Floats
    due_at: Floats
    corrects: Mask  # whether it replaces a provisional label


class Lives:
    """The examples of one run as arrays, in stream order, with NaN for NULL.

    `lives["arrived_at"]` is a column of the table `classifications`, initial examples included.
    A run that was recorded as a summary has no examples.
    """

    def __init__(self, store: Store, run_id: int) -> None:
        self._store, self._run_id = store, run_id
        self.run = RunRow(store, run_id)
        self.classes = self.run.classes
        self._columns: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._columns:
            names = _USUAL if name in _USUAL else (name,)
            query = f"SELECT {', '.join(names)} FROM classifications WHERE run_id = ?"
            columns = numbers(self._store, f"{query} ORDER BY example_id", (self._run_id,))
            self._columns.update(zip(names, columns, strict=True))
        return self._columns[name]

    @cached_property
    def streamed(self) -> Mask:
        """Which examples are not initial ones."""
        return np.arange(len(self["fate_code"])) >= self.run["initial"]

    @cached_property
    def latency(self) -> Floats:
        """The wait for the verified label. It is NaN if none came, and for initial examples."""
        return np.where(self.streamed, self["arrived_at"] - self["classified_at"], np.nan)

    @cached_property
    def episodes(self) -> dict[str, Floats]:
        names = ("at", "batch_size", "retained", "purged")
        query = f"SELECT {', '.join(names)} FROM episodes WHERE run_id = ? ORDER BY at"
        return dict(zip(names, numbers(self._store, query, (self._run_id,)), strict=True))

    def fates(self) -> dict[str | None, dict[str, int]]:
        """Count fates by true class, without initial examples. None is an unknown class."""
        names = [*self.classes, None]
        codes = np.nan_to_num(self["true_code"], nan=len(self.classes))
        cells = (codes * len(FATES) + self["fate_code"])[self.streamed].astype(int)
        counts = np.bincount(cells, minlength=len(names) * len(FATES)).reshape(len(names), -1)
        return {
            name: dict(zip(FATES, row, strict=True))
            for name, row in zip(names, counts.tolist(), strict=True)
            if any(row)
        }

    def latency_quantiles(self, shares: Sequence[float] | Floats) -> dict[str, Spread]:
        """Return each true class's latencies, over the labels that came before the run ended."""
        came = ~np.isnan(self.latency)
        codes = self["true_code"][came].astype(np.int16)
        ends = np.bincount(codes, minlength=len(self.classes)).cumsum()
        parts = np.split(self.latency[came][codes.argsort(kind="stable")], ends[:-1])
        return {
            name: Spread(len(part), float(part.mean()), np.quantile(part, shares))
            for name, part in zip(self.classes, parts, strict=True)
            if len(part)
        }

    def batches(self) -> ByConcept:
        """Return the make-up of each batch. Each row adds up to the episode's `batch_size`."""
        at, classified_at = self.episodes["at"], self["classified_at"]
        window = self.run.span("learner", "window") or np.inf
        counted = self._by_concept(np.empty(0, int), np.empty(0))
        for delivery in self.deliveries():
            episodes = at.searchsorted(delivery.due_at, side="right")  # NaN sorts last
            learned = classified_at >= np.append(at - window, np.inf)[episodes]
            more = self._by_concept(episodes[learned], self["concept"][learned])
            counted = more._replace(counts=counted.counts + more.counts)
        return counted

    def purges(self) -> ByConcept:
        """Return how many examples of each concept each episode purged."""
        rows, purged_at = self._purges
        return self._by_concept(self.episodes["at"].searchsorted(purged_at), self["concept"][rows])

    def left_at(self) -> Floats:
        """Return when each example was purged or fell out of the window, or else infinity."""
        left_at = self["classified_at"] + (self.run.span("learner", "window") or np.inf)
        rows, purged_at = self._purges
        left_at[rows] = np.minimum(left_at[rows], purged_at)
        most = self.run.setting("learner", "window_examples")
        if most is not None:  # it is pushed out once that many younger labels are in
            newest: list[int] = []
            arrived_at = self["arrived_at"]
            for row in arrived_at.argsort(kind="stable")[: np.isfinite(arrived_at).sum()].tolist():
                heapq.heappush(newest, row)
                if len(newest) > most:
                    oldest = heapq.heappop(newest)
                    left_at[oldest] = min(left_at[oldest], arrived_at[row])
        return left_at

    def attribute(self, column: str, n_rows: int) -> Floats:
        """Return the first values of a numeric attribute, by its name in the stream's view."""
        view = quoted(self.run["attributes_view"])
        query = f"SELECT {quoted(column)} FROM {view} ORDER BY example_id LIMIT ?"
        return numbers(self._store, query, (n_rows,))[0]

    def numeric_attributes(self) -> dict[str, str]:
        """Return the column in the stream's view of each numeric attribute."""
        query = "SELECT attributes FROM streams WHERE 'attributes_' || stream_id = ?"
        (stream,) = self._store.rows(query, (self.run["attributes_view"],))
        listed = json.loads(stream["attributes"])
        return {item["name"]: item["column"] for item in listed if not item["nominal"]}

    @cached_property
    def oracle_codes(self) -> Floats:
        """The class that the oracle gave, which is the true one unless there is noise."""
        if not self.run.settings.get("noise"):
            return self["true_code"]
        return np.where(np.isnan(self["oracle_code"]), self["true_code"], self["oracle_code"])

    def deliveries(self) -> list[Delivery]:
        """Return the labels for the learner: any provisional ones, and then the verified ones.

        A verified label that only confirms a provisional one is not delivered.
        """

        def delivery(classes: Floats, arrived_at: Floats, corrects: Mask) -> Delivery:
            due_at = self.run.due_at(self["classified_at"], arrived_at, ~self.streamed)
            return Delivery(classes, arrived_at, due_at, corrects)

        never = np.zeros_like(self.streamed)
        if not self.run.has_provisional_labels:
            return [delivery(self.oracle_codes, self["arrived_at"], never)]
        assumed, classes = ~np.isnan(self["provisional_at"]), self["provisional_code"]
        news_at = np.where(assumed & (self.oracle_codes == classes), np.nan, self["arrived_at"])
        return [
            delivery(classes, self["provisional_at"], never),
            delivery(self.oracle_codes, news_at, assumed),
        ]

    @cached_property
    def _purges(self) -> tuple[Ints, Floats]:
        query = "SELECT example_id, purged_at FROM purges WHERE run_id = ?"
        ids, purged_at = numbers(self._store, query, (self._run_id,))
        return ids.astype(int) - 1, purged_at

    @cached_property
    def _concepts(self) -> Ints:
        return np.bincount(np.nan_to_num(self["concept"]).astype(int)).nonzero()[0]

    def _by_concept(self, episodes: Ints, concepts: Floats) -> ByConcept:
        at, known = self.episodes["at"], self._concepts
        cells = episodes * len(known) + known.searchsorted(np.nan_to_num(concepts))
        counts = np.bincount(cells, minlength=len(at) * len(known))
        return ByConcept(at, known.tolist(), counts.reshape(len(at), len(known)))


def curve_columns(store: Store, run_ids: Sequence[int], names: Sequence[str]) -> dict[str, Floats]:
    """Return columns of `curve_counts` as [run, point]. A shorter curve ends in NaN."""
    query = f"SELECT run_id, point, {', '.join(names)} FROM curve_counts WHERE {_CHOSEN}"
    runs, points, *columns = numbers(store, query, (json.dumps(list(run_ids)),))
    rows = np.unique(runs, return_inverse=True)[1]
    tables = np.full((len(names), rows.max() + 1, int(points.max()) + 1), np.nan)
    tables[:, rows, points.astype(int)] = columns
    return dict(zip(names, tables, strict=True))


def tested_episodes(store: Store, run_ids: Sequence[int]) -> list[Floats]:
    """Return, for each run, three rows: the time, the test accuracy and the Bayes rate."""
    query = f"""SELECT run_id, at, test_accuracy, bayes_rate FROM episodes
        WHERE {_CHOSEN} AND test_accuracy IS NOT NULL ORDER BY run_id, at"""
    table = numbers(store, query, (json.dumps(list(run_ids)),))
    return np.split(table[1:], np.unique(table[0], return_index=True)[1], axis=1)[1:]


def episode_note(store: Store, run_id: int, key: str) -> Floats:
    """Return two rows: the times of the episodes, and a number from their notes or NaN."""
    query = """SELECT at, CASE WHEN json_valid(notes) THEN
            CASE WHEN json_type(notes, :path) IN ('real', 'integer')
            THEN json_extract(notes, :path) END END
        FROM episodes WHERE run_id = :run ORDER BY at"""
    return numbers(store, query, {"run": run_id, "path": f"$.{key}"})


def runs_with_note(store: Store, run_ids: Sequence[int], key: str) -> set[int]:
    query = f"SELECT DISTINCT run_id FROM episodes WHERE {_CHOSEN} AND instr(notes, ?)"
    rows = store.rows(query, (json.dumps(list(run_ids)), f'"{key}":'))
    return {row["run_id"] for row in rows}


def failure_groups(store: Store) -> list[dict[str, Any]]:
    """Return the runs whose latest attempt failed, counted by scenario and error."""
    return store.rows(
        """SELECT scenario, error, min(variant) AS variant, count(*) AS runs FROM failures
        GROUP BY scenario, error ORDER BY min(failure_id)"""
    )


def numbers(store: Store, query: str, parameters: Any) -> Floats:
    """Return the result of a query as [column, row]."""
    with store.cursor(query, parameters) as rows:
        values = np.fromiter(chain.from_iterable(rows), float)
        return values.reshape(-1, len(rows.description)).T
