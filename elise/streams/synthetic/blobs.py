"""Gaussian blobs that drift once: D0 to D2 of Pham, Kottke, Krempl and Sick (2021).

The two samples are mixed as in Shaker and Hüllermeier (2013).
"""

from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Floats, Ints, read_only
from elise.core.limits import refuse_above
from elise.streams.schema import Attribute, Schema
from elise.streams.static_drift import MIXING_WIDTH, merge_order
from elise.streams.stream import Examples, Stream

MOST_VALUES = 200_000_000  # the rows are shuffled, so all of them are held in memory


@dataclass(frozen=True)
class BlobShape:
    classes: int = 2
    attributes: int = 2
    centres: int = 10  # of each class
    spread: float = 1.0
    drift_width: float = MIXING_WIDTH


class Blobs(Stream):
    """One sample of blobs, which gives way to a second halfway through the stream."""

    def __init__(
        self,
        name: str,
        n_rows: int,
        n_initial: int,
        shape: BlobShape,
        seed: int,
        sample_seeds: tuple[int, int] = (0, 1),
    ) -> None:
        refuse_above(
            MOST_VALUES,
            max(n_rows, shape.classes * shape.centres) * shape.attributes,
            f"stream {name}, examples (or centres) times attributes",
            "Ask for fewer, or use 'moving', 'loans' or 'payments', which can have any length.",
        )
        self.name, self.n_rows, self.n_initial, self.seed = name, n_rows, n_initial, seed
        attributes = tuple(Attribute(f"x{index}") for index in range(shape.attributes))
        self.schema = Schema(attributes, numbered_classes(shape.classes))

        n_old, n_new = n_rows // 2, n_rows - n_rows // 2
        old, new = _sample(n_old, shape, sample_seeds[0]), _sample(n_new, shape, sample_seeds[1])
        order = merge_order(n_old, n_new, np.random.RandomState(seed), shape.drift_width)
        self._codes = read_only(np.concatenate([old[0], new[0]])[order])
        self._classes = read_only(np.concatenate([old[1], new[1]])[order])
        self._concepts = read_only(1 + (order >= n_old))
        self.drift_rows = (n_old,)

    def examples(self, start: int, times: Floats) -> Examples:
        rows = slice(start, start + len(times))
        return Examples(self._codes[rows], self._classes[rows], self._concepts[rows])


def numbered_classes(count: int) -> tuple[str, ...]:
    """Return class names that sort as their numbers do.

    >>> numbered_classes(2), numbered_classes(11)[-2:]
    (('0', '1'), ('09', '10'))
    """
    return tuple(str(index).zfill(len(str(count - 1))) for index in range(count))


def _sample(n_rows: int, shape: BlobShape, seed: int) -> tuple[Floats, Ints]:
    # The draws of scikit-learn's make_blobs, whose import takes longer than a hundred runs.
    random = np.random.RandomState(seed)
    n_centres = shape.classes * shape.centres
    centres = random.uniform(-10, 10, (n_centres, shape.attributes))
    blobs = np.sort(np.arange(n_rows) % n_centres)
    points = random.normal(centres[blobs], shape.spread)
    order = random.permutation(n_rows)
    return points[order], blobs[order] % shape.classes
