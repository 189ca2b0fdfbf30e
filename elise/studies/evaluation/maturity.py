"""How long to wait until the labels that are back are a fair sample."""

from dataclasses import dataclass

from elise.core.time import format_span
from elise.pending.horizon import fit_horizon
from elise.streams.tables.class_delays import differ_by_class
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
    if simulated:
        delays, classes = supply.delays, supply.classes
    elif stream.times is not None and stream.label_times is not None:
        delays, classes = stream.label_times - stream.times, stream.classes
    else:
        return None
    if not len(supply.classes) or not differ_by_class(delays, classes):
        return None
    age = stream.horizon
    if simulated:
        times = supply.classified_at, supply.arrived_at
        age = fit_horizon(*times, classes, supply.arrived_at.max(), stream.dated).horizon
    by_class = {
        name: found
        for code, name in enumerate(stream.schema.classes)
        if (found := DelayQuantiles.of(delays[classes == code]))
    }
    if age and stream.dated:
        return Maturity(by_class, format_span(age, dated=True).replace(",", ""))
    return Maturity(by_class, age or None)
