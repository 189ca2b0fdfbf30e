"""The ways to judge a run's predictions. docs/metrics.md explains each.

A reading is a function from lives and a time to the rows that count, their classes and their
weights. To add one, write the function and name it in `READINGS` and `readings_of`.
"""

from collections.abc import Callable
from typing import NamedTuple

from elise.core.arrays import Floats, Ints, Mask
from elise.metrics.tally import Tally
from elise.results.lives import Lives

_LEAST_CHANCE = 2.0**-53  # no draw is smaller, but for zero
_NO_CHANCE = "some examples had no chance of being labelled, so no weight can stand in for them"


class CountedRows(NamedTuple):
    """What a reading makes of each row."""

    counted: Mask
    classes: Ints  # UNKNOWN lowers the coverage
    weights: Floats | None = None
    flaw: str | None = None  # why these rows can give no value


def true(lives: Lives, at: float) -> CountedRows:
    """Every known class of the cohorts that are old enough, whether or not its label came."""
    return CountedRows(lives.in_cohort, lives.true_classes)


def observed(lives: Lives, at: float) -> CountedRows:
    """The labels that the owner of the system has by then, mistakes included."""
    return CountedRows(lives.scored, lives.known_at(at))


def weighted(lives: Lives, at: float) -> CountedRows:
    """The same labels, each weighted by the inverse of its chance."""
    evidence = observed(lives, at)
    if lives.chance is None:
        return evidence
    flaw = None if lives.chance[evidence.counted].all() else _NO_CHANCE
    return evidence._replace(weights=1 / lives.chance.clip(min=_LEAST_CHANCE), flaw=flaw)


READINGS: dict[str, Callable[[Lives, float], CountedRows]] = {
    "true": true,
    "observed": observed,
    "weighted": weighted,
}
ESTIMATED = "estimated"  # takes a whole run at once, so it has a package of its own
EVERY_READING = (*READINGS, ESTIMATED)
BY_LABEL_TIME = ("observed", "weighted")  # over time, the others go by classification time
BY_BLOCK = ("true", "observed")  # on a log, these are also kept for each block of time


def readings_of(filtered_by_chance: bool) -> list[str]:
    """Return the readings that a run gets."""
    return [name for name in READINGS if name != "weighted" or filtered_by_chance]


def reading_and_metric(name: str) -> tuple[str, str]:
    """
    >>> reading_and_metric("estimated_roc_auc"), reading_and_metric("roc_auc")
    (('estimated', 'roc_auc'), ('true', 'roc_auc'))
    """
    prefix, _, metric = name.partition("_")
    return (prefix, metric) if prefix in ("observed", ESTIMATED) else ("true", name)


def add_to(tally: Tally, lives: Lives, evidence: CountedRows, blocks: Ints | None = None) -> None:
    """Add the rows that count. `blocks` gives each row's block of time, if the tally keeps any."""
    if not evidence.counted.any():
        return
    rows = slice(None) if evidence.counted.all() else evidence.counted.nonzero()[0]
    probabilities, weights = (
        None if column is None else column[rows]
        for column in (lives.probabilities, evidence.weights)
    )
    blocks = None if blocks is None else blocks[rows]
    classes = evidence.classes[rows]
    costs = lives.costs(rows, classes)
    tally.add(classes, lives.predicted[rows], probabilities, weights, costs, blocks)
