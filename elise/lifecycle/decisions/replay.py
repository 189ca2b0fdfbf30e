"""Applying a decision rule to a run that is over, with no fit."""

import numpy as np

from elise.core.arrays import Ints
from elise.lifecycle.decisions.decider import Decider
from elise.lifecycle.decisions.rules import Rule
from elise.results.lives import Lives


def decided(rule: Rule, lives: Lives) -> Ints:
    """Return the predictions that a whole run would have made under a rule.

    It must have been played with no rule, and with no label that depends on a prediction.
    """
    times, predicted, probabilities = lives.classified_at, lives.predicted, lives.probabilities
    if probabilities is None:
        return predicted
    decider = Decider(rule, times)
    if rule.tuning is None:
        return decider.decide(predicted, probabilities, lives.amounts)

    # The decider never reads a row before its time, so it can be told all scores at once.
    decider.note_classified(slice(None), predicted, probabilities, lives.amounts)
    if lives.chance is not None:
        decider.note_chances(slice(None), lives.chance)
    news = lives.news
    order = news.arrived_at.argsort(kind="stable")
    rows, arrived_at, classes = news.rows[order], news.arrived_at[order], news.classes[order]

    decisions, n_told = np.array(predicted), 0
    start = int(times.searchsorted(rule.tuning.schedule.first))
    while start < len(times):
        now = float(times[start])
        back = slice(n_told, int(arrived_at.searchsorted(now)))
        decider.note_labels(rows[back], arrived_at[back], classes[back])
        decider.tune(now)
        batch = slice(start, int(times.searchsorted(decider.next_at)))
        decisions[batch] = decider.decide(predicted[batch], probabilities[batch], {})
        start, n_told = batch.stop, back.stop
    return decisions
