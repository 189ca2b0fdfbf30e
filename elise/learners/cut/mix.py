"""Restoring the mix of classes after a cut, where some classes' labels come sooner than others'.

Soon after a cut, most labels since are of the quickest class, and a learner would take that for
the class mix. The examples before the cut tell how quickly each class comes back.
"""

from typing import NamedTuple

import numpy as np

from elise.base.running.batch import Batch
from elise.core.arrays import Floats, Ints

_GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples fall evenly between whole numbers
_LARGEST_WEIGHT = 20  # of a slow class against the quickest
_STANDARD_ERRORS = 4  # a class is as quick as the others unless it differs by more than this
_NEGLIGIBLE = 0.9  # nothing is done while the slowest class has come back this well


class Mix(NamedTuple):
    """Rows to train on, and a factor for each one's weight."""

    rows: Ints
    factors: Floats


def fair_mix(examples: Batch, before: Ints, after: Ints, n_classes: int) -> Mix | None:
    """Return the rows `after` the cut with slow classes weighted up, or None if there is no need.

    Both sets of rows are in classification order. Where hardly any label of a class can have come
    back yet, its latest examples from `before` the cut stand in.
    """
    if not len(before) or not len(after):
        return None
    old_classes, new_classes = examples.classes.take(before), examples.classes.take(after)
    n_old = np.bincount(old_classes, minlength=n_classes)
    back = _by_class(_chances_of_being_back(examples, before, after), old_classes, n_old)
    quickest = int(np.where(n_old > 0, back, 0).argmax())
    if back.min() >= _NEGLIGIBLE * back[quickest]:
        return None
    back = np.minimum(back / back[quickest], 1)
    by_class = 1 / np.maximum(back, 1 / _LARGEST_WEIGHT)
    new_for_old = np.count_nonzero(new_classes == quickest) / n_old[quickest]
    lacking = ((1 - back * by_class) * n_old * new_for_old).astype(int)
    stand_ins = [before[old_classes == label][-lacking[label] :] for label in lacking.nonzero()[0]]
    factors = np.concatenate([np.ones(sum(map(len, stand_ins))), by_class[new_classes]])
    # Scaled to Kish's effective sample size, so that pruning is not misled about the evidence.
    return Mix(np.concatenate([*stand_ins, after]), factors * factors.sum() / (factors @ factors))


def lots(ids: Ints) -> Floats:
    """Return a number from 0 to 1 for each example, the same in every episode, for thinning."""
    return ids.astype(np.float64) * _GOLDEN_RATIO % 1


def _chances_of_being_back(examples: Batch, before: Ints, after: Ints) -> Floats:
    """Return, for each old example, the share of those since the cut back by now at its latency."""
    marks = after[np.linspace(0, len(after) - 1, 17).astype(np.intp)]
    ids = examples.ids[marks]
    shares = (ids - ids[0] + 1) / (ids[-1] - ids[0] + 1)
    latencies = examples.arrived_at.take(before) - examples.classified_at.take(before)
    return np.interp(examples.now - latencies, examples.classified_at[marks], shares, left=0)


def _by_class(chances: Floats, classes: Ints, counts: Ints) -> Floats:
    """Return each class's mean chance, or that of all where the difference may be luck."""
    overall, n = chances.mean(), np.maximum(counts, 1)
    means = np.bincount(classes, chances, len(counts)) / n
    differs = (counts > 0) & (abs(means - overall) > _STANDARD_ERRORS * chances.std() / np.sqrt(n))
    return np.where(differs, means, overall)
