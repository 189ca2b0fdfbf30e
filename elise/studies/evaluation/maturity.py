"""How long to wait until the labels that are back are a fair sample."""

from copy import copy
from dataclasses import dataclass

from elise.core.time import format_span
from elise.pending.horizon import fit_horizon
from elise.streams.tables.class_delays import delays_differ
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.reading import DelayQuantiles
from elise.studies.evaluation.supply import Supply


@dataclass(frozen=True)
class Maturity:
    """Delays that differ by class. `mature_after` is None if the log is too short to show it."""

    delays_by_class: dict[str, DelayQuantiles]
    mature_after: float | str | None


def maturity(stream: FileStream, supply: Supply, simulated: bool) -> Maturity | None:
    """Return None unless delays differ by class. `simulated` delays are not the log's alone."""
    age = stream.horizon
    if simulated:
        stream = copy(stream)
        stream.times, stream.label_times = supply.classified_at, supply.arrived_at
        stream.classes = supply.classes
    if not len(supply.classes) or not delays_differ(stream):
        return None
    if simulated:
        times = supply.classified_at, supply.arrived_at
        age = fit_horizon(*times, supply.classes, supply.arrived_at.max(), stream.dated).horizon
    assert stream.times is not None and stream.label_times is not None
    delays = stream.label_times - stream.times
    by_class = {
        name: found
        for code, name in enumerate(stream.schema.classes)
        if (found := DelayQuantiles.of(delays[stream.classes == code]))
    }
    if age and stream.dated:
        return Maturity(by_class, format_span(age, dated=True).replace(",", ""))
    return Maturity(by_class, age or None)
