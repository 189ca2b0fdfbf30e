"""Turning a scenario with a [sweep] into its variants."""

import math
from collections.abc import Sequence
from itertools import combinations, product
from typing import Any

from elise.core import limits
from elise.core.errors import EliseError
from elise.scenario.changes import apply_changes, dotted
from elise.scenario.scenario import Scenario
from elise.studies.identity.fingerprints import study_name
from elise.studies.sweeping.axes import Axis, SweptValue, read_axes
from elise.studies.sweeping.variant import Variant

_SMALLER = "Shorten a list or lower `repeats`, or split the sweep."


def variants_of(scenario: Scenario, typed: dict[str, Any] | None = None) -> list[Variant]:
    """Return every combination of the swept values, checked. The last list varies fastest.

    `typed` are the changes that the user made to the scenario, as by --set. They win over the
    sweep, and paths among them are relative to the working folder.

    >>> scenario = Scenario(sweep={"seed": [1, 2], "verification": [False, 50]})
    >>> [list(variant.values.values()) for variant in variants_of(scenario)]
    [[1, 'none'], [1, 50], [2, 'none'], [2, 50]]
    """
    if not scenario.sweep:
        return [Variant(scenario)]
    typed = typed or {}
    try:
        _refuse_long_lists(scenario.sweep)
        axes = [axis for axis in read_axes(scenario.sweep) if not _is_fixed(axis, typed)]
        _refuse_overlaps(axes)
        n_variants = math.prod(len(axis.choices) for axis in axes)
        repeats = 1 if any("repeats" in _keys(axis) for axis in axes) else scenario.repeats
        limits.refuse_above(limits.SWEEP_RUNS, n_variants * repeats, "sweep: runs", _SMALLER)
    except EliseError as error:
        raise EliseError(f"{scenario.file or scenario.name}: {error}") from None

    grid = _Grid(scenario, axes, typed)
    variants = [grid.variant(picks) for picks in product(*(range(len(a.choices)) for a in axes))]
    n_runs = sum(variant.scenario.repeats for variant in variants)
    limits.refuse_above(limits.SWEEP_RUNS, n_runs, "sweep: runs", _SMALLER)
    return variants


class _Grid:
    """Makes variants. A table is checked once, however many variants share it."""

    def __init__(self, scenario: Scenario, axes: list[Axis], typed: dict[str, Any]) -> None:
        self._axes, self._file = axes, scenario.file
        self._shared = scenario.changed({"sweep": None, "record": scenario.record or "summary"})
        self._study = study_name(self._shared, [axis.key for axis in axes])
        swept = set().union(*map(_keys, axes))
        self._fixed = {
            key: value
            for key, value in typed.items()
            if any(_within(key, other) for other in swept)
        }
        self._typed_axes = {
            key.removeprefix("sweep.").replace('"', "").replace("'", "") for key, _ in dotted(typed)
        }
        self._axes_of: dict[str, list[int]] = {}
        for number, axis in enumerate(axes):
            for table in sorted({key.partition(".")[0] for key in _keys(axis)}):
                self._axes_of.setdefault(table, []).append(number)
        self._checked: dict[tuple[Any, ...], Any] = {}
        self._given = {name: getattr(self._shared, name) for name in self._shared.as_table()}

    def variant(self, picks: tuple[int, ...]) -> Variant:
        choices = [axis.choices[pick] for axis, pick in zip(self._axes, picks, strict=True)]
        values = {axis.key: choice.name for axis, choice in zip(self._axes, choices, strict=True)}
        places = {t: (t, *(picks[n] for n in numbers)) for t, numbers in self._axes_of.items()}
        known = {t: self._checked[place] for t, place in places.items() if place in self._checked}
        try:
            scenario = self._scenario(choices, known)
        except EliseError as error:
            raise in_variant(error, values) from None
        for table in places.keys() - known.keys():
            given = table in scenario.model_fields_set
            self._checked[places[table]] = getattr(scenario, table) if given else None
        return Variant(scenario, values, self._study)

    def _scenario(self, choices: list[SweptValue], known: dict[str, Any]) -> Scenario:
        table = {key: value for key, value in (self._given | known).items() if value is not None}
        if len(known) == len(self._axes_of):
            return Scenario.from_table(table, self._file)
        changes = [pair for choice in choices for pair in choice.changes.items()]
        # Whole tables first, so that a key inside one holds for each of them.
        changes.sort(key=lambda pair: (pair[0].count("."), pair[0] != "learner.name"))
        table = apply_changes(table, _outside(dict(changes), known))
        typed = [
            choice.changes
            for axis, choice in zip(self._axes, choices, strict=True)
            if axis.key in self._typed_axes
        ]
        # Passing through `sweep`, which is then removed, marks their paths as typed.
        marks = {"sweep.typed": typed, "sweep": None}
        return Scenario.from_table(table, self._file, marks | _outside(self._fixed, known))


def in_variant(error: EliseError, values: dict[str, Any]) -> EliseError:
    """Return an error that also says which variant it is about."""
    where = f"\nThis is in the variant with {describe(values)}." if values else ""
    return type(error)(f"{error}{where}")


def describe(values: dict[str, Any]) -> str:
    return ", ".join(f"{key} = {value}" for key, value in values.items())


def _outside(changes: dict[str, Any], tables: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in changes.items() if key.partition(".")[0] not in tables}


def _keys(axis: Axis) -> set[str]:
    return {key for choice in axis.choices for key in choice.changes}


def _within(key: str, table: str) -> bool:
    return f"{key}.".startswith(f"{table}.")


def _is_fixed(axis: Axis, typed: dict[str, Any]) -> bool:
    learners = {"learner", "learner.name"}
    return axis.key in typed or (axis.key in learners and bool(learners & typed.keys()))


def _refuse_long_lists(sweep: dict[str, Any]) -> None:
    for key, values in dotted(sweep):
        if isinstance(values, Sequence):
            limits.refuse_above(limits.SWEEP_RUNS, len(values), f"sweep: values of {key}", _SMALLER)


def _refuse_overlaps(axes: list[Axis]) -> None:
    """A run must not be named for a value that another list has overwritten."""
    for (first, ours), (second, theirs) in combinations([(a.key, _keys(a)) for a in axes], 2):
        if both := ours & theirs:
            raise EliseError(
                f"sweep: both {first} and {second} set {min(both)}. Keep it in one of them."
            )
