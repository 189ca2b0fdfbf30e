"""Every metric of a stored run, window by window."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from elise.base.reading.run_row import RunRow
from elise.core.arrays import Floats, Ints
from elise.core.time import later
from elise.metrics.names import BOUNDS, RANKED
from elise.metrics.over_time import WindowScores, even_width, over_time, window_edges
from elise.metrics.tally import Extras, Score
from elise.results.readings import BY_LABEL_TIME, READINGS, CountedRows
from elise.results.stored_lives import StoredLives
from elise.results.wording import SHARES
from elise.streams.stream import UNKNOWN

if TYPE_CHECKING:
    from elise.results.estimated.scores import EstimatedRun

_OF_ORDER = ("kappa_temporal", *RANKED)  # no row can be taken back


class WindowReading(NamedTuple):
    """One reading in one window of time."""

    since: float
    at: float
    n_rows: int
    scores: list[Score]
    partial: bool  # the reading covers only a part of a whole window
    lows: Sequence[float | None] = ()  # of the 90% interval of each estimated score
    highs: Sequence[float | None] = ()


def windows_of(
    lives: StoredLives, reading: str, length: float | None = None, n_windows: int = 20
) -> Iterator[WindowReading]:
    """Yield the windows that have rows. They have this `length`, or else there are so many."""
    run = lives.run
    first, last = run["first_at"], run["last_at"]
    edges = _edges(run, length, n_windows)
    evidence = READINGS[reading](lives, last)
    if not evidence.counted.any():
        return
    if reading in BY_LABEL_TIME:
        windows = _by_label_time(lives, evidence, edges)
    else:
        rows = evidence.counted.nonzero()[0]
        times, weights = lives.classified_at[rows], _weights(evidence, rows)
        windows = _score(
            lives, edges, rows, times, evidence.classes[rows], weights, lives.scoring.extras
        )
        first, last = max(first, run.scoring.score_from), min(last, run.true_until)
    for window in windows:
        partial = _is_partial(run, window.since, window.at, length, first, last)
        yield WindowReading(*window, partial)


def estimated_windows_of(
    run: RunRow, estimate: "EstimatedRun", length: float | None, n_windows: int
) -> Iterator[WindowReading]:
    """Yield the same windows for the reading `estimated`, by the time of classification."""
    edges, view = _edges(run, length, n_windows), estimate.view
    places = edges[1:-1].searchsorted(view.times, side="right")
    first = max(run["first_at"], run.scoring.score_from)
    for place in np.unique(places[estimate.counted]).tolist():
        within, (since, at) = view.scored & (places == place), edges[place : place + 2].tolist()
        scores, lows, highs = zip(*estimate.scores(within), strict=True)
        partial = _is_partial(run, since, at, length, first, run["last_at"])
        n_rows = int(np.count_nonzero(within))
        yield WindowReading(since, at, n_rows, list(scores), partial, lows, highs)


def _edges(run: RunRow, length: float | None, n_windows: int) -> Floats:
    first, last = run["first_at"], run["last_at"]
    whole = even_width(first, last, run["examples"], 1)
    end = first + whole if length is None else last  # so that the edges are those of `curves`
    return window_edges(first, end, length, n_windows).clip(max=last)


def _is_partial(
    run: RunRow, since: float, at: float, length: float | None, first: float, last: float
) -> bool:
    """Return whether a window reaches beyond the times that a reading covers."""
    # Evenly spaced examples fill a window although the last comes one gap before its end.
    span = run["last_at"] - run["first_at"]
    gap = even_width(run["first_at"], run["last_at"], run["examples"], 1) - span
    end = at if length is None else since + length
    return bool(since < first or later(last, gap) < end)


def _by_label_time(lives: StoredLives, evidence: CountedRows, edges: Floats) -> list[WindowScores]:
    """Count each label when it comes. As in `curves`, it takes back the one that it replaces."""
    news = lives.news
    came = (evidence.counted[news.rows] & (news.usable_at <= edges[-1])).nonzero()[0]
    rows, at, classes, replaced = (
        column[came] for column in (news.rows, news.usable_at, news.classes, news.replaced)
    )
    places = edges[1:-1].searchsorted(at, side="right")
    # Of an example's labels within one window, only the last shows.
    repeated = (rows[1:] == rows[:-1]) & (places[1:] == places[:-1])
    firsts, lasts = np.ones((2, len(rows)), bool)
    firsts[1:], lasts[:-1] = ~repeated, ~repeated
    rows, at, classes, replaced = rows[lasts], at[lasts], classes[lasts], replaced[firsts]
    extras = lives.scoring.extras._replace(fading=None)  # which goes by the order of the stream
    windows = _score(lives, edges, rows, at, classes, _weights(evidence, rows), extras)

    if (corrects := replaced != UNKNOWN).any():
        weights = np.ones(len(rows)) if evidence.weights is None else evidence.weights[rows]
        both = [(rows, rows), (at, at), (classes, replaced), (weights, -weights)]
        with np.errstate(divide="ignore", invalid="ignore"):  # in rankings, which are not used
            rows, at, classes, weights = (np.append(new, old[corrects]) for new, old in both)
            net = _score(lives, edges, rows, at, classes, weights, extras._replace(own=()))
        windows = [_with_net_scores(*pair) for pair in zip(windows, net, strict=True)]

    n_new = np.bincount(places[lasts], ~corrects)[np.unique(places)].astype(int)
    counted_at = lives.classified_at[evidence.counted]
    found = []
    for window, n_rows, n_back in zip(windows, n_new.tolist(), n_new.cumsum(), strict=True):
        n_due = len(counted_at) if window.at == edges[-1] else counted_at.searchsorted(window.at)
        share = min(1.0, float(n_back / n_due))
        scores = [score for score in window.scores if score.metric not in BOUNDS]
        scores = [score._replace(coverage=score.coverage * share) for score in scores]
        found.append(window._replace(n_rows=n_rows, scores=scores))
    return found


def _with_net_scores(window: WindowScores, net: WindowScores) -> WindowScores:
    """More may be taken back than came, so a share is kept within its range."""
    scores = []
    for gross, score in zip(window.scores, net.scores, strict=False):
        if score.metric in SHARES and score.value is not None:
            score = score._replace(value=min(max(score.value, 0.0), 1.0))
        scores.append(gross if score.metric in _OF_ORDER else score)
    return window._replace(scores=scores + window.scores[len(scores) :])  # then the user's own


def _weights(evidence: CountedRows, rows: Ints) -> Floats | None:
    return None if evidence.weights is None else evidence.weights[rows]


def _score(
    lives: StoredLives,
    edges: Floats,
    rows: Ints,
    times: Floats,
    classes: Ints,
    weights: Floats | None,
    extras: Extras,
) -> list[WindowScores]:
    probabilities = None if lives.probabilities is None else lives.probabilities[rows]
    columns = classes, lives.predicted[rows], probabilities, weights, lives.costs(rows, classes)
    return over_time(lives.run.classes, edges, times, *columns, lives.scoring.positive, extras)
