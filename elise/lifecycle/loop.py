"""The loop for learners and strategies that can change between any two examples."""

from typing import Any, NamedTuple

from elise.active.protocol import SelectorSteps
from elise.core.arrays import Floats, Ints
from elise.learners.steps import Steps, Stretch

NOT_BOUGHT = -1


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
) -> list[int] | Ints:
    """Play a stretch, and return how many labels had been learned by each step."""
    n_taken_by = [0] * len(calendar.times)
    paths = [0] * (len(stretch.times) + 1)
    listed = Calendar._make(c if isinstance(c, bool) else c.tolist() for c in calendar)
    _loop(
        listed, learner, selector, observes,
        stretch.predicted, stretch.path_of_class, stretch.taken, paths, n_taken_by,
    )  # fmt: skip
    return n_taken_by


def _loop(
    calendar: Calendar,
    learner: Steps,
    selector: SelectorSteps | None,
    observes: bool,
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
        if not certain:
            for row in range(start, stop):
                path = path_of_class[predicted[row]]
                bought = selector is None or selector.query(row, path)
                paths[row] = path if bought else NOT_BOUGHT
        if observes:
            learner.observe(start, stop)
