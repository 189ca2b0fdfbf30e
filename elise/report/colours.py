"""The colour of each method. It follows from the whole base, so every figure agrees on it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

from elise.learners.builtin import BASELINES
from elise.report.figures.canvas import COLOURS, MARKERS
from elise.report.naming import of_method
from elise.report.variant import WORLD
from elise.results.runs import StoredRun, under

# No more colours can be told apart by all readers, so these rely on their markers too.
_FOR_METHODS = (
    *COLOURS, "#332288", "#8c510a", "#44aa99", "#e7298a", "#117733", "#9467bd", "#b2182b",
    "#1b4f5c", "#66a61e", "#f4877a", "#7a8cf0",
)  # fmt: skip
_GREYS = ("#555555", "#aaaaaa")


class Look(NamedTuple):
    colour: str
    marker: str


def look_at(place: int) -> Look:
    return Look(_FOR_METHODS[place % len(_FOR_METHODS)], MARKERS[place % len(MARKERS)])


def looks(runs: Sequence[StoredRun]) -> dict[int, Look]:
    """Return how each run of a base is drawn, by its id.

    A method is a learner, a strategy and a detector with their settings. It keeps its look in a
    later scenario, unless another method there has that too. Where a scenario has one method, it is
    the other settings that are compared, so each set of them has a look. Baselines are grey.
    """
    scenarios = defaultdict(list)
    for run in runs:
        scenarios[run.row["scenario"]].append(run)
    found: dict[int, Look] = {}
    earlier: dict[Hashable, int] = {}
    for own in scenarios.values():
        variants = {run.flat: run for run in own}
        grey = {flat for flat, run in variants.items() if run.row["learner"] in BASELINES}
        if len(grey) == len(variants):
            grey = set()
        subjects = _subjects([run for flat, run in variants.items() if flat not in grey])
        places = _places(subjects.values(), earlier)
        earlier = places | earlier
        for run in own:
            if run.flat in grey:
                place = BASELINES.index(run.row["learner"])
                found[run.id] = Look(_GREYS[place], MARKERS[-1 - place])
            else:
                found[run.id] = look_at(places[subjects[run.flat]])
    return found


def _subjects(variants: Sequence[StoredRun]) -> dict[Hashable, Hashable]:
    """Return what each variant's colour stands for."""
    methods = {run.flat: frozenset(i for i in run.flat if of_method(i[0])) for run in variants}
    if len(set(methods.values())) > 1:
        return dict(methods.items())
    treatments = {
        run.flat: frozenset(i for i in run.flat if not under(i[0], (*WORLD, "instant")))
        for run in variants
    }
    first = treatments[variants[0].flat]
    return {flat: methods[flat] if own == first else own for flat, own in treatments.items()}


def _places(subjects: Iterable[Hashable], earlier: dict[Hashable, int]) -> dict[Hashable, int]:
    subjects = list(dict.fromkeys(subjects))
    holders: dict[int, Hashable] = {}
    for subject in subjects:
        if subject in earlier:
            holders.setdefault(earlier[subject], subject)
    places = {subject: place for place, subject in holders.items()}
    free = (place for place in count() if place not in holders)
    return places | {subject: next(free) for subject in subjects if subject not in places}
