"""A variant's accuracy over time, averaged over its repeats, with a 95% band."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from elise.base.reading.aggregates import curve_columns, tested_episodes
from elise.base.store import Store
from elise.core.arrays import Floats, Ints
from elise.report.variant import StoredVariant
from elise.scenario.planning import TEST_EXAMPLES_BY_DEFAULT
from elise.studies.statistics.paired import FEWEST_FOR_INTERVAL

_MOST_POINTS = 300
_ENOUGH_SCORED = 200  # for one point, so that noise does not look like drift
_FEWEST_SCORED = 20
_FEWEST_POINTS = 20
_USUAL_POINTS = 55  # of a stored curve's 100, which joins even intervals in pairs
_Z = float(special.ndtri(0.975))

OVER_REPEATS = "Bands are 95% intervals of the mean over repeats."
WITHIN_RUN = "Bands are 95% Wilson intervals for the examples behind each point."


class MeanCurve(NamedTuple):
    at: Floats
    mean: Floats
    low: Floats
    high: Floats
    bayes_rate: Floats
    band: str  # a sentence on what the band is, or "" if there is none


def held_out(store: Store, variant: StoredVariant) -> MeanCurve:
    """A run that ends before the others keeps its last classifier, and so its last accuracy."""
    runs = tested_episodes(store, variant.ids)
    at, _, bayes_rate = max(runs, key=lambda run: run.shape[1])
    accuracy = np.array([np.interp(at, times, values) for times, values, _ in runs])
    bayes_rate = np.mean([np.interp(at, times, rates) for times, _, rates in runs], axis=0)
    starts = np.arange(0, len(at), -(-len(at) // _MOST_POINTS))
    sizes = np.diff(starts, append=len(at))
    at, accuracy, bayes_rate = (_sums(v, starts) / sizes for v in (at, accuracy, bayes_rate))
    size = variant.settings.get("episodes.test", TEST_EXAMPLES_BY_DEFAULT)
    known_size = np.nan if variant.has("stream.file") else float(size)
    course = _course(at, accuracy, np.full(len(at), known_size), bayes_rate)
    sudden = sizes.max() == 1 and not variant.has("stream.drift_width")
    return held_until(course, variant.drift_points) if sudden else course


def held_until(course: MeanCurve, drift_points: Sequence[float]) -> MeanCurve:
    """Let the last test hold up to each sudden drift. A sloping line would foresee the drift."""
    drifts = [point for point in drift_points if course.at[0] < point <= course.at[-1]]
    if len(drifts) > len(course.at) / 4:  # so many steps would look like noise
        return course
    at = np.sort(np.concatenate([course.at, np.nextafter(drifts, -np.inf)]))
    rows = course.at.searchsorted(at, "right") - 1
    mean, low, high, bayes_rate = (values[rows] for values in course[1:5])
    return MeanCurve(at, mean, low, high, bayes_rate, course.band)


def prequential(store: Store, variant: StoredVariant, observed: bool = False) -> MeanCurve:
    """Intervals are joined until each holds enough examples. One with none is left out."""
    names = ("observed_correct", "observed") if observed else ("correct", "scored")
    columns = curve_columns(store, variant.ids, (*names, "since", "at", "bayes_rate"))
    right, scored = (np.nan_to_num(columns[name]) for name in names)
    weights = scored.mean(axis=0)
    starts = _starts(weights)
    middles = np.nanmean((columns["since"] + columns["at"]) / 2, axis=0)
    rates = columns["bayes_rate"].mean(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        at, bayes_rate = (
            _sums(weights * v, starts) / _sums(weights, starts) for v in (middles, rates)
        )
        accuracy = (_sums(right, starts) / _sums(scored, starts)).clip(0, 1)
    sizes = _sums(weights, starts)
    accuracy[~(_sums(scored, starts) > 0)] = np.nan
    used = sizes > 0
    return _course(at[used], accuracy[:, used], sizes[used], bayes_rate[used])


def mean_curve(store: Store, variant: StoredVariant, *names: str) -> list[Floats]:
    """Return the end of each interval, and the means of some counts there."""
    columns = curve_columns(store, variant.ids, ("at", *names))
    return [np.nanmean(table, axis=0) for table in columns.values()]


def wilson(share: Floats, size: Floats) -> tuple[Floats, Floats]:
    """Return Wilson's (1927) 95% interval.

    >>> np.round(wilson(np.array(81 / 263), np.array(263)), 4).tolist()
    [0.2553, 0.3662]
    """
    centre = share + _Z**2 / (2 * size)
    margin = _Z * np.sqrt(share * (1 - share) / size + (_Z / (2 * size)) ** 2)
    scale = 1 + _Z**2 / size
    return (centre - margin) / scale, (centre + margin) / scale


def _course(at: Floats, accuracy: Floats, sizes: Floats, bayes_rate: Floats) -> MeanCurve:
    repeats = np.ma.masked_invalid(accuracy)
    mean, counts = repeats.mean(axis=0).filled(np.nan), repeats.count(axis=0)
    if len(accuracy) < FEWEST_FOR_INTERVAL or not (len(at) and repeats.ptp(axis=0).any()):
        band = WITHIN_RUN if np.isfinite(sizes).any() else ""
        return MeanCurve(at, mean, *wilson(mean, sizes), bayes_rate, band)
    errors = repeats.std(axis=0, ddof=1).filled(np.nan) / np.sqrt(counts)
    margins = special.stdtrit(counts - 1, 0.975) * errors
    margins[counts < FEWEST_FOR_INTERVAL] = np.nan
    low, high = (mean - margins).clip(0), (mean + margins).clip(max=1)
    return MeanCurve(at, mean, low, high, bayes_rate, OVER_REPEATS)


def _starts(counts: Floats) -> Ints:
    enough = np.clip(counts.sum() / _FEWEST_POINTS, _FEWEST_SCORED, _ENOUGH_SCORED)
    enough = max(enough, counts.sum() / _USUAL_POINTS)
    starts, held = [0], 0.0
    for index, count in enumerate(counts):
        if held >= enough and counts[index:].sum() >= enough / 2:
            starts.append(index)
            held = 0
        held += count
    return np.array(starts)


def _sums(values: Floats, starts: Ints) -> Floats:
    return np.add.reduceat(values, starts, axis=-1)
