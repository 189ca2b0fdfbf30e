"""How common each class is, whatever the attributes."""

import numpy as np

from elise.core.compiled import helper, kernel
from elise.core.parts import Matrix, Part, Vector

HALF_LIVES = (0.5, 64.0)  # of the recent rates, in examples classified
_MOST_HALF_LIFE = 4000  # of the overall rates, in labels
_MASS = 0.5  # of the even rates that counts start from


class Rates(Part):
    """Recent rates go by classification, and so favour the classes whose labels come quickly.

    The overall rates go by arrival instead. However slow a class is, its labels come in at the
    pace at which its examples did, once the first of them are back.
    """

    overall: Vector
    recent: Matrix
    newest: int
    n_labels: int

    def __init__(self, n_classes: int) -> None:
        self.overall, self.recent = np.zeros(n_classes), np.zeros((len(HALF_LIVES), n_classes))

    @kernel
    def count(self, id_: int, class_: int, weight: float) -> None:
        """Count an example. A negative weight takes it out again."""
        self.n_labels += 1
        kept = 0.5 ** (1 / min(_MOST_HALF_LIFE, 16 + self.n_labels))
        _fade_and_add(self.overall, kept, class_, weight)
        newest = max(self.newest, id_)
        for memory in range(len(HALF_LIVES)):
            kept = 0.5 ** ((newest - self.newest) / HALF_LIVES[memory])
            faded = weight * 0.5 ** ((newest - id_) / HALF_LIVES[memory])
            _fade_and_add(self.recent[memory], kept, class_, faded)
        self.newest = newest


@helper
def _fade_and_add(counts: Vector, kept: float, class_: int, weight: float) -> None:
    for other in range(len(counts)):
        counts[other] *= kept
    counts[class_] = max(counts[class_] + weight, 0.0)


@helper
def fill_rates(counts: Vector, rates: Vector) -> None:
    total = _MASS
    for count in counts:
        total += count
    for class_ in range(len(counts)):
        rates[class_] = (counts[class_] + _MASS / len(counts)) / total
