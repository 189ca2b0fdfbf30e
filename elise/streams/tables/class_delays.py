"""Whether the labels of some classes come sooner, which makes early labels an unfair sample."""

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.streams.stream import UNKNOWN
from elise.streams.tables.file_stream import FileStream

SIGNIFICANCE = 0.001
MATERIAL_RATIO = 1.25
MATERIAL_GAP = 0.1
_MOST_CLASSES_TESTED = 20


def delays_differ(stream: FileStream) -> bool:
    if stream.times is None or stream.label_times is None:
        return False
    return differ_by_class(stream.label_times - stream.times, stream.classes)


def differ_by_class(delays: Floats, classes: Ints) -> bool:
    """Return whether the delays of some class differ from the rest, beyond chance and by much.

    A class differs by much if, at some age, the share of its labels that are back is ten points
    from that of the rest, and one of its quartiles or its 90% point is 1.25 times theirs, or
    the other way round. Chance is judged by the two-sample Kolmogorov-Smirnov test.
    """
    known = classes != UNKNOWN
    delays, classes = delays[known], classes[known]
    order = np.argsort(delays)
    delays, classes = delays[order], classes[order]
    counts = np.bincount(classes)
    tested = [code for code in np.argsort(-counts)[:_MOST_CLASSES_TESTED] if counts[code]]
    return len(tested) > 1 and any(
        _differ(delays[classes == code], delays[classes != code], SIGNIFICANCE / len(tested))
        for code in tested
    )


def _differ(one: Floats, rest: Floats, significance: float) -> bool:
    """Compare two sorted samples."""
    ages = np.concatenate([one, rest])
    back = [np.searchsorted(sample, ages, side="right") / len(sample) for sample in (one, rest)]
    gap = np.abs(back[0] - back[1]).max()
    by_chance = np.sqrt(-np.log(significance / 2) / 2 * (1 / len(one) + 1 / len(rest)))
    quantiles = np.array([np.quantile(sample, [0.25, 0.5, 0.75, 0.9]) for sample in (one, rest)])
    apart = quantiles.max(axis=0) > MATERIAL_RATIO * quantiles.min(axis=0)
    return bool(gap > max(by_chance, MATERIAL_GAP) and apart.any())
