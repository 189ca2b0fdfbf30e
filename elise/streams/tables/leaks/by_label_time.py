"""Finding attributes of a log that could only be known once the label was."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask
from elise.streams.tables.coding import Coded
from elise.streams.tables.ordering import Rows, at

_RUNS, _RUN_LENGTH = 4, 1_500  # consecutive rows, since labels overtake their neighbours
_UNITS = (1, 1e-3, 1e-6, 1e-9, 60, 3_600, 86_400, 604_800)  # in seconds
_NEARLY_ALL = 0.98
_CLOSE_CORRELATION = 0.995
_MANY_VALUES = 10  # fewer can be an ordinary attribute that decides the delay, as a loan's term
_MOST_INTERIM_VALUES = 5
_FEWEST_PEERS = 20


@dataclass(frozen=True)
class _Sample:
    """Some labelled rows in time order."""

    times: Floats
    label_times: Floats
    dated: bool

    @cached_property
    def delays(self) -> Floats:
        # Rounded, or the error of the subtraction would make a constant delay look varied.
        step = 2.0 ** np.ceil(np.log2(8 * np.spacing(np.abs(self.label_times).max() + 1e-9)))
        delays = self.label_times - self.times
        return delays if np.ptp(delays) > step else np.zeros(len(delays))

    @cached_property
    def scheduled(self) -> bool:
        """Whether labels come in batches, as each night, so that the event time tells when."""
        steps = np.diff(self.label_times)
        batched = np.count_nonzero(steps) < np.count_nonzero(np.diff(self.times)) / 2
        return bool(batched and (steps >= 0).all())

    @cached_property
    def by_label_time(self) -> Ints:
        return np.argsort(self.label_times, kind="stable")

    @cached_property
    def by_delay(self) -> Ints:
        return np.argsort(self.delays, kind="stable")

    @cached_property
    def delay_ranks(self) -> Floats:
        return _ranks(self.delays)

    @cached_property
    def surprise_ranks(self) -> Floats:
        return _ranks(_detrended(self.delays, self.times))

    @cached_property
    def spellings(self) -> list[tuple[str, Floats, Floats]]:
        """What a column could restate: its name, its values, and what they were at the event."""
        units = _UNITS if self.dated else (1,)
        found = [("the label time", self.label_times / u, self.times / u) for u in units]
        never = np.full(len(self.times), np.nan)
        found += [("the delay", self.delays / unit, never) for unit in units]
        if self.dated:
            label, event = _calendar(self.label_times), _calendar(self.times)
            found += [(f"the {key} of the label time", label[key], event[key]) for key in label]
            days = self.label_times // 86_400 - self.times // 86_400
            found.append(("the delay", days, never))
        return found


def find_leaks(
    attributes: list[Coded], rows: Rows, times: Floats, label_times: Floats, dated: bool
) -> dict[str, str]:
    """Return the attributes that leak, with the reason. Times are those of `rows`, in order."""
    labelled = np.isfinite(label_times)
    leaks = dict.fromkeys(
        _filled_with_the_label(attributes, rows, labelled), "it is filled only when the label is"
    )
    picked = np.flatnonzero(labelled)
    if len(picked) > _RUNS * _RUN_LENGTH:
        starts = np.linspace(0, len(picked) - _RUN_LENGTH, _RUNS).astype(int)
        picked = picked[(starts[:, None] + np.arange(_RUN_LENGTH)).ravel()]
    in_file = at(rows, picked)
    whole = _Sample(times[picked], label_times[picked], dated)
    for coded in attributes:
        values = coded.take(in_file).astype(float)
        filled = ~np.isnan(values)
        sample = whole
        if not filled.all():
            sample = _Sample(whole.times[filled], whole.label_times[filled], dated)
        if filled.sum() >= 3 and (what := _restated(values[filled], coded.codes is None, sample)):
            leaks[coded.attribute.name] = f"it restates {what}"
    return leaks


def find_stand_ins(attributes: list[Coded], rows: Rows, is_open: Mask) -> dict[str, str]:
    """Return the attributes that are only set when a case is closed, with the reason."""
    waiting, closed = _some(is_open), _some(~is_open)
    return {
        coded.attribute.name: "it holds a stand-in until the label is known"
        for coded in attributes
        if _has_stand_in(coded, rows, waiting, closed)
    }


def _filled_with_the_label(attributes: list[Coded], rows: Rows, labelled: Mask) -> list[str]:
    if labelled.all() or not attributes:
        return []
    positions = _some(~labelled)
    waiting = at(rows, positions)
    empty = np.array([np.isnan(coded.take(waiting)) for coded in attributes], bool)
    if len(attributes) > 1:
        empty = empty[:, ~empty.all(axis=0)]  # a row with nothing in it says nothing
    # A column that was dropped lately is empty in the waiting rows, but in their neighbours too.
    peers = labelled.copy()
    peers[: positions[0]] = False
    peers = peers if peers.any() else labelled
    found = []
    for coded, gaps in zip(attributes, empty, strict=True):
        if len(gaps) and gaps.mean() >= 0.995:
            usual = np.isnan(coded.take(rows)[peers]).mean()
            by_chance = usual ** gaps.sum()
            if by_chance == 0 if len(gaps) < 5 else by_chance < 1e-6:
                found.append(coded.attribute.name)
    # One row with several gaps is more likely a broken record than a sign of several leaks.
    return found if empty.shape[-1] > 1 or len(found) == 1 else []


def _has_stand_in(coded: Coded, rows: Rows, waiting: Ints, closed: Ints) -> bool:
    """Return whether the waiting rows hold an interim word, such as "open", or an amount of 0."""
    if len(waiting) < 5:
        return False
    values = coded.take(at(rows, waiting))
    if coded.codes is None and not (values[0] <= 0 and (values == values[0]).all()):
        return False
    interim = np.unique(values)
    if len(interim) > _MOST_INTERIM_VALUES or np.isnan(interim).any():
        return False
    final = coded.take(at(rows, closed))
    # Rows of the same time must differ, or a value that came in lately would look like a stand-in.
    peers = final[closed > waiting[0]]
    if np.count_nonzero(~np.isnan(peers)) < _FEWEST_PEERS:
        return False
    if not np.isin(final, interim).any():
        return True
    # A flag or a word that closed cases have too can be an attribute that decides the delay.
    amounts = coded.codes is None and len(np.unique(peers)) >= _MANY_VALUES
    return bool(amounts and max(np.isin(peers, interim).mean(), 0.5) ** len(waiting) < 1e-6)


def _some(rows: Mask) -> Ints:
    """Return the positions of up to 20,000 rows, evenly spread."""
    positions = np.flatnonzero(rows)
    return positions[:: 1 + len(positions) // 20_000]


def _restated(values: Floats, numeric: bool, sample: _Sample) -> str | None:
    distinct = len(np.unique(values))
    if distinct < 2:
        return None
    if numeric and (what := _same_in_some_unit(values, distinct, sample)):
        return what
    if sample.scheduled:
        return None
    if distinct >= 4 and _follows(values, sample.by_label_time, numeric):
        return "the label time"
    if distinct < _MANY_VALUES or not sample.delays.any():
        return None
    if _follows(values, sample.by_delay, numeric) and len(np.unique(sample.delays)) >= distinct:
        return "the delay"
    if numeric and _correlated(_ranks(values), sample.delay_ranks):
        # Delays that only grow with time match any column that does, so the trend must not be all.
        surprise = _ranks(_detrended(values, sample.times))
        if not _correlated(sample.delay_ranks, _ranks(sample.times)) or _correlated(
            surprise, sample.surprise_ranks
        ):
            return "the delay"
    if numeric and _correlated(_ranks(_detrended(values, sample.times)), sample.surprise_ranks):
        return "the label time"
    return None


def _same_in_some_unit(values: Floats, distinct: int, sample: _Sample) -> str | None:
    """Return what the values equal, exactly or rounded, where the event time would not."""
    for what, restated, at_event in sample.spellings:
        if distinct < 3 and what == "the delay":
            continue
        if np.median(np.abs(values[:50] - restated[:50])) > 1:
            continue
        for rounded in (np.asarray, np.floor, np.round, np.ceil):
            same = np.abs(values - rounded(restated)) <= 1e-6 + 1e-15 * np.abs(values)
            telling = rounded(restated) != rounded(at_event)
            if min(same.mean(), same[telling].mean() if telling.sum() >= 3 else 0) >= _NEARLY_ALL:
                return what
    return None


def _follows(values: Floats, order: Ints, numeric: bool) -> bool:
    """Return whether values are a step function of an order, and far from one of time."""

    def breaks(series: Floats) -> int:
        steps = np.diff(series)
        if numeric:
            return int(min((steps > 0).sum(), (steps < 0).sum()))
        return int(np.count_nonzero(steps)) + 1 - len(np.unique(series))

    in_time = breaks(values)
    return in_time >= 10 and breaks(values[order]) <= (1 - _NEARLY_ALL) * in_time


def _ranks(values: Floats) -> Floats:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[inverse]


def _detrended(values: Floats, times: Floats) -> Floats:
    """Return what is left of values after a straight line in time, or zeros if nothing is."""
    times, values = times - times.mean(), values / np.abs(values).max()
    left = values - values.mean()
    if times.any():
        left -= times * (times @ left) / (times @ times)
    return left if np.abs(left).max() > 1e-13 else np.zeros(len(left))


def _correlated(one: Floats, other: Floats) -> bool:
    if not (np.ptp(one) and np.ptp(other)):
        return False
    return bool(abs(np.corrcoef(one, other)[0, 1]) >= _CLOSE_CORRELATION)


def _calendar(seconds: Floats) -> dict[str, Array]:
    days = (seconds // 86_400).astype(np.int64)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    return {
        "year": 1970 + months.astype(np.int64) // 12,
        "month": 1 + months.astype(np.int64) % 12,
        "day": 1 + days - months.astype("datetime64[D]").astype(np.int64),
        "weekday": (days + 3) % 7,
        "day of the week": (days + 3) % 7 + 1,
        "hour": seconds // 3_600 % 24,
        "minute": seconds // 60 % 60,
    }
