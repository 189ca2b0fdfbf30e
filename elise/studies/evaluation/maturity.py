"""How long to wait until the labels that are back are a fair sample."""

import math
from copy import copy
from dataclasses import dataclass

import numpy as np

from elise.base.reading.tables import table_frame
from elise.base.store import IN_MEMORY, Store
from elise.core.arrays import Floats
from elise.scenario.playing import play
from elise.scenario.scenario import Scenario
from elise.streams.stream import UNKNOWN
from elise.streams.tables.class_delays import delays_differ
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.reading import Delays

SHARE_BACK = 0.95  # of each class, at the age of maturity
_RARE = 0.05  # among three classes or more, a rarer one does not set that age
_UNITS = {"d": 86_400, "h": 3_600, "min": 60, "s": 1}


@dataclass(frozen=True)
class Maturity:
    """Delays that differ by class. `mature_after` is None if the stream is too short to wait."""

    delays_by_class: dict[str, Delays]
    mature_after: float | str | None


def maturity(scenario: Scenario, stream: FileStream) -> Maturity | None:
    """Return None unless delays differ by class. Simulated delays are found by playing them."""
    simulated = [delay for delay in (scenario.verification, scenario.administration) if delay]
    if any(d.cases or callable(d.distribution) or ":" in str(d.distribution) for d in simulated):
        stream = _as_played(scenario, stream)
    if stream.times is None or stream.label_times is None or not delays_differ(stream):
        return None
    delays = stream.label_times - stream.times
    by_class = {
        name: delays[rows]
        for code, name in enumerate(stream.schema.classes)
        if (rows := stream.classes == code).any()
    }
    least = min(_RARE * sum(map(len, by_class.values())), max(map(len, by_class.values())))
    common = [spans for spans in by_class.values() if len(spans) >= least or len(by_class) == 2]
    age = max(float(np.quantile(spans, SHARE_BACK)) for spans in common)
    fits = 0 < age < stream.times[-1] - stream.times[0]
    quantiles = {name: found for name, spans in by_class.items() if (found := Delays.of(spans))}
    return Maturity(quantiles, rounded_up(age, stream.dated) if fits else None)


def rounded_up(span: float, dated: bool) -> float | str:
    """Return a length of time as a setting, rounded up to two figures.

    >>> rounded_up(361.2 * 86_400, dated=True), rounded_up(0.4321, dated=False)
    ('370d', 0.44)
    """
    unit = next((unit for unit, size in _UNITS.items() if span >= 2 * size), "s")
    number = span / _UNITS[unit] if dated else span
    digits = 1 - math.floor(math.log10(number))
    number = round(math.ceil(round(number * 10**digits, 9)) / 10**digits, digits)
    return f"{np.format_float_positional(number, trim='-')}{unit}" if dated else number


def _as_played(scenario: Scenario, stream: FileStream) -> FileStream:
    """Return the stream with the times that a run gives it. Lost labels become unknown."""
    with Store(IN_MEMORY, write=True) as store:
        run_ids = store.add_runs([play(scenario.changed({"record": "examples"}))])
        examples = table_frame(store, "examples", run_ids)
    examples = examples[examples["initial"] == 0]
    arrived_at: Floats = examples["arrived_at"].to_numpy()
    classes = stream.classes[examples["example_id"].to_numpy() - 1]
    played = copy(stream)
    played.times, played.label_times = examples["classified_at"].to_numpy(), arrived_at
    played.classes = np.where(np.isnan(arrived_at), UNKNOWN, classes)
    return played
