"""Sorting the runs of a base into studies, and a study's runs into variants and worlds."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from elise.base.reading.study_queries import metric_values
from elise.base.reading.tables import table_rows
from elise.base.store import Store
from elise.core.arrays import Floats
from elise.core.errors import EliseError
from elise.metrics.names import WITH_CLASS, direction
from elise.report.colours import Look, looks
from elise.report.measures import (
    LatencyCost,
    Recovery,
    Uncertain,
    latency_costs,
    recoveries,
    score_of,
)
from elise.report.naming import differences, distinct, method_names, stream_name, varying
from elise.report.variant import WORLD, StoredVariant, without_twins
from elise.results.repeats import Repeats
from elise.results.runs import StoredRun, Value, current, stored_runs, under
from elise.results.stored_lives import StoredLives
from elise.studies.statistics.comparison import Comparison
from elise.studies.statistics.design import data_set_of
from elise.studies.statistics.headline import headline, shared_metric
from elise.studies.statistics.spending import over_budget, read_spending
from elise.studies.statistics.stored import compare_runs
from elise.studies.statistics.wording import marked

T = TypeVar("T")

MOST_LINES = 7
MOST_WORLDS = 4
_MOST_RUNS_MEASURED = 3000


class NothingToShow(EliseError):
    """The runs do not hold what a figure needs. A report goes on without that figure."""


class Study:
    """The runs of one scenario. A run that was stored twice counts once."""

    def __init__(self, store: Store, runs: Sequence[StoredRun]) -> None:
        self.store, self.name = store, runs[0].row["scenario"]
        self.current = current(runs)
        self.runs = self.current.runs
        repeats = grouped(self.runs, lambda run: run.flat)
        self.variants = [
            StoredVariant(group, *named)
            for group, named in zip(repeats, method_names([g[0] for g in repeats]), strict=True)
        ]
        self._comparisons: dict[tuple[str, ...], Comparison | None] = {}
        self._lives: dict[int, StoredLives] = {}

    @cached_property
    def names(self) -> dict[StoredVariant, str]:
        """Names that can stand in a sentence."""
        return self.names_among(self.variants, with_method=True)

    def names_among(
        self, variants: Sequence[StoredVariant], with_method: bool = False
    ) -> dict[StoredVariant, str]:
        """Name variants by as little as tells them from each other."""
        keys = varying([variant.others for variant in variants])
        with_method |= not keys or len({variant.method for variant in variants}) > 1
        names = []
        for variant, parts in zip(
            variants, differences([v.runs[0] for v in variants], keys), strict=True
        ):
            stream = [p for p in parts if p == stream_name(variant.runs[0]) and with_method]
            parts = [part for part in parts if part not in stream]
            if variant.instant:
                parts.append("instant labels")
            method = variant.method if with_method else ""
            name = " with ".join(filter(None, [method, ", ".join(parts)]))
            name = " on ".join([name or "default", *stream])
            names.append(marked(name, variant in self.overspent))
        return dict(zip(variants, distinct(names), strict=True))

    @cached_property
    def worlds(self) -> dict[str, list[StoredVariant]]:
        """The variants that face the same stream, under its name. Most drifts come first."""
        worlds = grouped(self.variants, lambda variant: _part(variant.settings, WORLD))
        worlds.sort(key=lambda world: -len(world[0].drift_points))
        keys = [k for k in varying([world[0].settings for world in worlds]) if under(k, WORLD)]
        runs = [world[0].runs[0] for world in worlds]
        said = zip(differences(runs, keys), runs, strict=True)
        titles = (", ".join(parts) or stream_name(run) for parts, run in said)
        return dict(zip(distinct(titles), worlds, strict=True))

    def world(self, which: int | str = 0) -> tuple[str, list[StoredVariant]]:
        titles = list(self.worlds)
        if which not in (*titles, *range(len(titles))):
            raise EliseError(
                f"There is no world {which!r}. Give a number from 0 to {len(titles) - 1}, "
                f"or a title such as {titles[0]!r}."
            )
        title = which if isinstance(which, str) else titles[which]
        return title, self.worlds[title]

    def shown(self, world: int | str = 0) -> list[StoredVariant]:
        """Return as many of a world's variants as one plot can hold: the same in every world."""
        variants, chosen = self.world(world)[1], self.treatments
        if len(variants) <= MOST_LINES:
            return variants
        if not any(variant.treatment in chosen for variant in variants):
            chosen = self._representatives(variants)
        kept = [variant for variant in variants if variant.treatment in chosen]
        return sorted(kept, key=lambda variant: (chosen.index(variant.treatment), variant.instant))

    @cached_property
    def treatments(self) -> list[Hashable]:
        """The treatments that are drawn."""
        every: list[Hashable] = list(dict.fromkeys(variant.treatment for variant in self.variants))
        few = max(map(len, self.worlds.values())) <= MOST_LINES and len(every) <= MOST_LINES
        return every if few else self._representatives(self.variants)

    def first(self, wanted: Callable[[StoredVariant], Any], lacking: str) -> StoredVariant:
        """Return the most telling variant with some property: one with late labels, if any."""
        for variant in self._by_interest:
            if wanted(variant):
                return variant
        raise NothingToShow(f"No run of {self.name} {lacking}.")

    def repeats(self, variant: StoredVariant) -> Repeats:
        return Repeats(self.store, variant.ids)

    @cached_property
    def metric(self) -> str:
        """The metric that matters. Streams that would differ in it are all judged by accuracy."""
        asked = headline(self.runs)
        if (
            asked
            and asked not in WITH_CLASS
            and any(map(len, self.scores(self.variants, "true", asked)))
        ):
            return asked
        return shared_metric(self.store, self.runs)

    @cached_property
    def overspent(self) -> set[StoredVariant]:
        """The variants that cannot be called the best, as they went over budget."""
        real = without_twins(self.variants)
        spending = read_spending(self.store, [run for variant in real for run in variant.runs])
        if "budget" not in spending:
            return set()
        places = {run_id: place for place, variant in enumerate(real) for run_id in variant.ids}
        worlds = {v: title for title, world in self.worlds.items() for v in world}
        spending["method"] = spending.index.map(places)
        spending["data_set"] = [worlds[real[place]] for place in spending["method"]]
        over = over_budget(spending, ())
        return {real[place] for place in over["method"][over["unfair"]]}

    def look(self, run_id: int) -> Look:
        return self._looks[run_id]

    def method_looks(self, comparison: Comparison) -> dict[str, Look]:
        """Return the look of each method of a comparison: that of its first run."""
        firsts = comparison.scores.groupby("method")["run_id"].min()
        return {str(method): self.look(run_id) for method, run_id in firsts.items()}

    @cached_property
    def _looks(self) -> dict[int, Look]:
        return looks(stored_runs(self.store))

    @cached_property
    def values(self) -> dict[StoredVariant, Floats]:
        """That metric in each repeat, for the variants that have it in all."""
        found = zip(self.variants, self.scores(self.variants, "true", self.metric), strict=True)
        return {variant: values for variant, values in found if len(values) == len(variant.runs)}

    def ranked(self, variants: Iterable[StoredVariant]) -> list[StoredVariant]:
        """Return variants with the best first, and last those that overspent or have no score."""
        return sorted(
            variants,
            key=lambda v: (v not in self.values, v in self.overspent, self._badness(v)),
        )

    def score(self, variant: StoredVariant) -> Uncertain:
        if variant not in self.values:
            return Uncertain(np.nan, np.nan, np.nan, over_time=False)
        return score_of(self.store, variant, self.metric, self.values[variant])

    @property
    def lead(self) -> StoredVariant:
        return self._by_interest[0]

    def lives(
        self, wanted: Callable[[StoredVariant], Any], lacking: str
    ) -> tuple[StoredVariant, StoredLives]:
        """Return the examples of the first such run that has them recorded."""
        self.first(wanted, lacking)
        variant = self.first(
            lambda variant: wanted(variant) and variant.recorded,
            'that could show this has its examples stored. Run it with record = "examples"',
        )
        run_id = variant.recorded[0]
        if run_id not in self._lives:
            self._lives[run_id] = StoredLives(self.store, run_id)
        return variant, self._lives[run_id]

    def source(self, variant: StoredVariant, run_id: int | None = None) -> str:
        """Return a sentence for a caption, on which runs a figure shows."""
        runs = f"Run {run_id or variant.ids[0]}"
        if run_id is None and len(variant.runs) > 1:
            runs = f"Mean of {len(variant.runs):,} repeats"
        return f"{runs}: {self.names[variant]}." if len(self.variants) > 1 else f"{runs}."

    def scores(self, variants: Sequence[StoredVariant], reading: str, metric: str) -> list[Floats]:
        """Return a metric's values over the repeats of each variant."""
        ids = [run_id for variant in variants for run_id in variant.ids]
        rows = metric_values(self.store, ids, reading, metric)
        values = {row["run_id"]: row["value"] for row in rows if row["value"] is not None}
        return [np.array([values[i] for i in variant.ids if i in values]) for variant in variants]

    @cached_property
    def latency_costs(self) -> dict[StoredVariant, LatencyCost]:
        return latency_costs(self.store, self.variants, self.metric)

    @cached_property
    def recoveries(self) -> dict[StoredVariant, list[Recovery]]:
        """In a large study, only those of the variants that are drawn."""
        variants = self.variants
        if len(self.runs) > _MOST_RUNS_MEASURED:
            variants = [v for world in list(self.worlds)[:MOST_WORLDS] for v in self.shown(world)]
        return recoveries(self.store, variants)

    @property
    def comparison(self) -> Comparison | None:
        return self.compared(self.metric)

    def compared(self, metric: str, by: Sequence[str] = ()) -> Comparison | None:
        if (metric, *by) not in self._comparisons:
            self._comparisons[metric, *by] = self._compare(metric, by)
        return self._comparisons[metric, *by]

    def _compare(self, metric: str, by: Sequence[str]) -> Comparison | None:
        """Compare the methods, if there are several. Twins with instant labels take no part."""
        real = without_twins(self.variants)
        if len(real) < 2:
            return None
        try:
            # A replay stands here for the run that it repeats, and a comparison takes no replays.
            ids = [run.row["replay_of"] or run.id for variant in real for run in variant.runs]
            comparison = compare_runs(self.store, by, metric, run_ids=ids)
        except EliseError:  # no run has this metric
            return None
        return comparison if len(comparison.methods) > 1 and comparison.by != ["stream"] else None

    def _representatives(self, variants: Sequence[StoredVariant]) -> list[Hashable]:
        """Return the best treatments, a middling one and the worst, under a middling condition."""
        real = without_twins(variants)
        treatments = grouped(real, lambda variant: variant.treatment)
        conditions = grouped(treatments, lambda group: group[0].treatment[1])
        rivals = conditions[len(conditions) // 2]
        ranked = sorted(
            rivals if len(rivals) > 1 else treatments,
            key=lambda group: (
                not self.overspent.isdisjoint(group),
                np.mean([self._badness(variant) for variant in group]),
            ),
        )
        n_best = 1 if len(real) < len(variants) else 3  # twins take room too
        kept = [*ranked[:n_best], ranked[len(ranked) // 2], ranked[-1]]
        return list(dict.fromkeys(group[0].treatment for group in kept))

    def _badness(self, variant: StoredVariant) -> float:
        if variant not in self.values:
            return np.inf
        return -direction(self.metric) * float(self.values[variant].mean())

    @cached_property
    def _by_interest(self) -> list[StoredVariant]:
        shown = set(self.shown())
        return sorted([*self.shown(), *(v for v in self.variants if v not in shown)], key=_dullness)


def _dullness(variant: StoredVariant) -> tuple[bool, ...]:
    return variant.instant, variant.baseline, not len(variant.values("accuracy")), not variant.late


def read_studies(store: Store, run_ids: Sequence[int] | None = None) -> list[list[StoredRun]]:
    """Return the runs of each study, with their whole rows. The latest study comes last."""
    rows = {row["run_id"]: row for row in table_rows(store, "runs", run_ids)}
    runs = [replace(run, row=rows[run.id]) for run in stored_runs(store, list(rows))]
    named_alike = grouped(runs, lambda run: run.row["scenario"])
    studies = [study for group in named_alike for study in _related(group)]
    return sorted(studies, key=lambda study: study[-1].id)


def study_named(name: str, store: Store, studies: list[list[StoredRun]]) -> Study | None:
    named = [runs for runs in studies if runs[0].row["scenario"] == name]
    return Study(store, named[-1]) if named else None


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _related(runs: list[StoredRun]) -> Iterator[list[StoredRun]]:
    """Data sets belong together if they were swept, or if the same things were run on each."""
    if any(under(key, ["stream"]) for run in runs for key in json.loads(run.row["variant"])):
        yield runs
        return

    def design(data_set: list[StoredRun]) -> Hashable:
        flats = {run.flat for run in data_set}
        return frozenset(flat - _part(dict(flat), WORLD) for flat in flats)

    for data_sets in grouped(grouped(runs, data_set_of), design):
        yield sorted((run for data_set in data_sets for run in data_set), key=lambda run: run.id)


def _part(settings: Mapping[str, Value], tables: Sequence[str]) -> frozenset[tuple[str, Value]]:
    return frozenset(item for item in settings.items() if under(item[0], tables))
