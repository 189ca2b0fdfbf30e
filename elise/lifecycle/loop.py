"""The one loop for learners and strategies that can change between any two examples."""

from functools import cache
from heapq import heapify, heappop, heappush
from math import inf
from typing import Any, NamedTuple

import numpy as np

from elise.active.protocol import SelectorSteps
from elise.core.arrays import Floats, Ints, pick
from elise.core.compiling import Compiled
from elise.learners.steps import COLD, Steps
from elise.lifecycle.decisions.rules import NO_THRESHOLD, Terms, by_least_cost, by_terms
from elise.lifecycle.unforeseen import FunctionSteps, ReviewerSteps
from elise.metrics.scoring import by_threshold


class TimeSteps(NamedTuple):
    """The times of a stretch. All rows of one step are classified by the same classifier."""

    times: Floats
    first_row: Ints  # of each step, and then the end of the last
    window_start: Floats  # a label of an example classified earlier is of no use at that step
    # Where every label is sure to come, they are sorted beforehand, and no heap is needed.
    certain: bool
    n_due: Ints  # before each step, if so


class Candidates(NamedTuple):
    """The labels that might come. Unless they are certain, they are ordered by example."""

    due_at: Floats  # inf until that is known, and again if it is withdrawn
    classified_at: Floats
    path: Ints  # it comes only if its example takes this path, and is bought
    first_of_row: Ints  # and then the end of the last row's. All before are already in flight.
    taken: Ints  # filled in: those that the learner is given, in order


class Predictions(NamedTuple):
    """What the learner says about each row, and what is made of it."""

    classes: Ints
    probabilities: Floats
    path_of_class: Ints
    cold: bool  # the learner has learned nothing before this stretch
    guesses: bool  # and yet its answers count


def _loop(
    steps: TimeSteps,
    labels: Candidates,
    predictions: Predictions,
    terms: Terms,
    learner: Steps,
    selector: SelectorSteps | None,
    functions: FunctionSteps | None,
    reviewers: ReviewerSteps | None,
    observes: bool,
) -> int:
    """At each time, learn the labels that are due, classify, and send for new labels.

    Return the number of labels that were learned.
    """
    times, first_row, window_start, certain, n_due = steps
    due_at, classified_at, path_of_label, first_of_row, taken = labels
    predicted, probabilities, path_of_class, cold, guesses = predictions
    decides = terms.threshold != NO_THRESHOLD or len(terms.costs) > 0
    # A heap. Labels are numbered by example, so those of one time come in classification order.
    in_flight = [(due_at[label], label) for label in range(first_of_row[0]) if due_at[label] < inf]
    heapify(in_flight)
    n_taken = 0
    for step in range(len(times)):
        now, start, stop, n_before = times[step], first_row[step], first_row[step + 1], n_taken

        if reviewers is not None:
            for label in reviewers.labels_found_before(now):
                heappush(in_flight, (due_at[label], label))
        if certain:
            n_taken = n_due[step]
        while in_flight and in_flight[0][0] < now:
            _, label = heappop(in_flight)
            if due_at[label] < inf and classified_at[label] >= window_start[step]:
                taken[n_taken] = label
                n_taken += 1
        if n_taken > n_before:
            cold = False
            learner.learn(now, n_before, n_taken)
            if selector is not None:
                selector.learn(now, n_before, n_taken)

        learner.classify(start, stop)
        if cold and not guesses:
            for row in range(start, stop):
                predicted[row] = COLD
        elif decides and not cold and predicted[start] != COLD:
            for row in range(start, stop):
                amounts = terms.amounts[row]
                predicted[row] = by_terms(predicted[row], probabilities[row], amounts, terms)

        if not certain:
            for row in range(start, stop):
                path, bought = path_of_class[predicted[row]], True
                if selector is not None:
                    if functions is not None:
                        functions.select(row)
                    bought = selector.query(row, path)
                if functions is not None:
                    functions.time_labels(row)
                if not bought:
                    continue
                for label in range(first_of_row[row], first_of_row[row + 1]):
                    if path_of_label[label] == path and due_at[label] < inf:
                        heappush(in_flight, (due_at[label], label))
                if reviewers is not None:
                    reviewers.submit(row, path, now)
        if observes:
            learner.observe(start, stop)
    return n_taken


def play_stretch(tables: tuple[Any, ...], parts: tuple[Any, ...], observes: bool) -> int:
    """Run `_loop` on its four tables and its four parts, and return what it returns.

    It runs compiled if its parts are (`elise.core.parts.Part`), and otherwise as Python.
    """
    compiled = all(part is None or isinstance(part, Compiled) for part in parts)
    loop: Any
    loop, convert = (_compiled_loop(), _for_numba) if compiled else (_loop, _for_python)
    converted = [table._make(map(convert, table)) for table in tables]
    return int(loop(*converted, *parts, observes))


def _for_python(value: Any) -> Any:
    """Python reads a memoryview several times faster than the array behind it."""
    return value.data if isinstance(value, np.ndarray) and value.ndim == 1 else value


def _for_numba(value: Any) -> Any:
    """Each other kind of array would have the loop compiled once more."""
    return np.require(value, None, ["C", "W"]) if isinstance(value, np.ndarray) else value


@cache
def _compiled_loop() -> Any:
    from numba.extending import overload

    from elise.core.compiled import allocating_kernel, helper

    @overload(pick)
    def pick_one(condition: Any, if_true: Any, if_false: Any) -> Any:
        def picked(condition: Any, if_true: Any, if_false: Any) -> Any:
            return if_true if condition else if_false

        return picked

    for rule in (by_threshold, by_least_cost, by_terms):
        helper(rule)
    return allocating_kernel(_loop)
