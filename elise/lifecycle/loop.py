"""The loop for learners and strategies that can change between any two examples."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from elise.active.protocol import SelectorSteps
from elise.core.arrays import Floats, Ints
from elise.core.compiling import Compiled
from elise.learners.steps import COLD, Steps, Stretch

NOT_BOUGHT = -1
_COLUMN_TYPES = (np.int64, np.float64, np.int64, np.int64, np.int64)


class Calendar(NamedTuple):
    """The time steps of a stretch, and which labels might be due before each."""

    bounds: Ints  # step i classifies the rows bounds[i] to bounds[i + 1]
    times: Floats
    n_due: Ints  # labels of the stretch that are due before each step
    # A label is real only if its example took its path. Labels that were in flight before the
    # stretch point to a spare row after the last, which holds path 0.
    label_rows: Ints
    label_paths: Ints
    certain: bool  # every label is real


def play_stretch(
    stretch: Stretch,
    calendar: Calendar,
    learner: Steps,
    selector: SelectorSteps | None,
    observes: bool,
    cold: bool,
) -> list[int] | Ints:
    """Play a stretch, and return how many labels had been learned by each step.

    The loop runs compiled if its parts are (`elise.core.parts.Part`), and otherwise as Python.
    """
    n_steps, n_rows = len(calendar.times), len(stretch.times)
    *columns, certain = calendar
    paths: Any
    n_taken_by: Any
    if all(part is None or isinstance(part, Compiled) for part in (learner, selector)):
        loop = _compiled_loop()
        columns = [np.array(c, dtype=t) for c, t in zip(columns, _COLUMN_TYPES, strict=True)]
        path_of_class: Any = np.array(stretch.path_of_class, dtype=np.int64)
        paths, n_taken_by = np.zeros(n_rows + 1, dtype=np.int64), np.zeros(n_steps, dtype=np.int64)
    else:  # Python reads a list several times faster than an array
        loop, columns = _loop, [np.asarray(column).tolist() for column in columns]
        path_of_class = stretch.path_of_class.tolist()
        paths, n_taken_by = [0] * (n_rows + 1), [0] * n_steps
    loop(
        Calendar._make([*columns, bool(certain)]), learner, selector, bool(observes), bool(cold),
        stretch.predicted, path_of_class, stretch.taken, paths, n_taken_by,
    )  # fmt: skip
    return n_taken_by


@cache
def _compiled_loop() -> Any:
    from elise.core.compiled import kernel

    return kernel(_loop)


def _loop(
    calendar: Calendar,
    learner: Steps,
    selector: SelectorSteps | None,
    observes: bool,
    cold: bool,
    predicted: Ints,
    path_of_class: Ints,
    taken: Ints,
    paths: Any,
    n_taken_by: Any,
) -> None:
    """Release what is due, classify, decide. `taken` starts as 0, 1, 2, ..."""
    bounds, times, n_due, label_rows, label_paths, certain = calendar
    n_seen = n_taken = 0
    for step in range(len(times)):
        start, stop, first = bounds[step], bounds[step + 1], n_taken
        if certain:
            n_taken = n_due[step]
        else:
            for label in range(n_seen, n_due[step]):
                if paths[label_rows[label]] == label_paths[label]:
                    taken[n_taken] = label
                    n_taken += 1
            n_seen = n_due[step]
        n_taken_by[step] = n_taken

        if n_taken > first:
            learner.learn(times[step], first, n_taken)
            if selector is not None:
                selector.learn(times[step], first, n_taken)
        learner.classify(start, stop)
        if cold and n_taken == 0:
            predicted[start:stop] = COLD
        if not certain:
            for row in range(start, stop):
                path = path_of_class[predicted[row]]
                bought = selector is None or selector.query(row, path)
                paths[row] = path if bought else NOT_BOUGHT
        if observes:
            learner.observe(start, stop)
