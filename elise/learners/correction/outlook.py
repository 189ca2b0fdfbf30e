"""What the model of `elise.pending` expects of the rows that still wait for a label."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from elise.core.arrays import Array, Floats, Ints
from elise.core.time import WEEK
from elise.learners.correction.history import History
from elise.learners.protocol import Context
from elise.pending.horizon import fit_horizon
from elise.pending.log import Log
from elise.pending.model import TooLittleHistory, fit_pending
from elise.pending.scores import Standardiser
from elise.streams.schema import Schema
from elise.streams.stream import UNKNOWN

_MOST_SCORED_FROM = 20_000  # mature rows, for the regression that gives the scores
_MOST_VALUES = 10  # of a nominal attribute
_HORIZONS_OF_HISTORY = 4
_WINDOWS_IN_A_HORIZON = 4
_RIDGE = 10.0


class Chances(NamedTuple):
    """For some pending rows, as [row, class]."""

    prior: Floats  # p, before anything is heard
    silence: Floats  # S, the chance of no label by the row's age


def horizon_of(history: History, context: Context, now: float) -> float | None:
    """Return the log's horizon or, with simulated delays, one fitted to the labels so far."""
    if context.horizon is not None:
        return context.horizon
    rows = _rows_that_waited(history, context)
    times = history.times[rows], history.label_times[rows]
    return fit_horizon(*times, history.classes[rows], now, context.dated).horizon


def chances_of(
    pending: Ints, history: History, context: Context, horizon: float, now: float
) -> Chances:
    """Fit the model to the history, or raise `TooLittleHistory`."""
    rows = _rows_that_waited(history, context)
    is_mature = (history.times[rows] <= now - horizon) & (history.classes[rows] != UNKNOWN)
    mature = rows[is_mature][-_MOST_SCORED_FROM:]
    # Classes are numbered as they appeared, so that their names decide nothing.
    present = pd.unique(history.classes[mature])
    if len(present) < 2 or context.silent not in (None, *present):
        raise TooLittleHistory("the rows as old as the horizon do not yet hold two classes")
    numbers = pd.Index(present).get_indexer

    since = min(history.times[mature[0]], now - _HORIZONS_OF_HISTORY * horizon)
    rows = rows[history.times[rows] >= since]
    classes, label_times = numbers(history.classes[rows]), history.label_times[rows]
    silent = None
    if context.silent is not None:  # its labels only say that the horizon has passed
        silent = int(numbers([context.silent])[0])
        label_times[classes == silent] = np.inf
    sample = rows.searchsorted(mature)
    x = _numeric(history.codes[rows], sample, history.schema)
    scores = _scores(x, sample, classes[sample])
    week = WEEK if context.dated else None
    log = Log(history.times[rows], label_times, classes, scores, horizon, silent, x, week=week)
    seed = int(context.rng.integers(2**31))
    model = fit_pending(log, now, horizon / _WINDOWS_IN_A_HORIZON, seed)

    at, shape = rows.searchsorted(pending), (len(pending), len(context.classes))
    chances = Chances(prior=np.zeros(shape), silence=np.ones(shape))
    chances.prior[:, present], chances.silence[:, present] = model.prior(at), model.silence(at)
    return chances


def _rows_that_waited(history: History, context: Context) -> Ints:
    """Initial examples that are labelled at time 0 say nothing about delays."""
    return np.flatnonzero((history.ids > context.n_initial) | (history.label_times != 0))


def _numeric(codes: Array, sample: Ints, schema: Schema) -> Floats:
    """Return numeric attributes as normal scores, and a column for each common nominal value."""
    nominal = np.array([attribute.nominal for attribute in schema.attributes], bool)
    numbers = codes[:, ~nominal].astype(float)
    columns: list[Array] = [Standardiser(numbers[sample])(numbers)]
    for column in codes[:, nominal].T:
        counts = pd.Series(column[sample]).value_counts(sort=False)
        commonest = counts.sort_values(ascending=False, kind="stable").index[:_MOST_VALUES]
        columns.append(column[:, None] == commonest.to_numpy())
    return np.hstack(columns)


def _scores(x: Floats, sample: Ints, classes: Ints) -> Floats:
    """A plain regression is as sure of its training rows as of new ones. The learner may not be."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the scores are calibrated afterwards
        return LogisticRegression(C=1 / _RIDGE).fit(x[sample], classes).predict_proba(x)
