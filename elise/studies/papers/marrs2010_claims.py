"""The claims of Marrs, Hickey and Black (2010), in our words, read off mean test accuracies.

A `Curves` has a row for each test time and a column for each latency, in percent.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import pandas as pd

from elise.studies.papers.findings import Claim, verdict

Curves: TypeAlias = pd.DataFrame


class PublishedAccuracy(NamedTuple):
    at: int
    accuracy: float


DRIFT_POINTS: tuple[list[int], ...] = ([], [4501], [3001, 6001])
END_OF_RUN = 22001
HARDEST = "exponential 2000"
# Under HARDEST; the only measured accuracy in the paper's text
LEVELS_OFF = PublishedAccuracy(17001, 54.0)

_EVERY, _END_OF_STREAM = 500, 9001
_TIMES = range(1, END_OF_RUN + 1, _EVERY)
_MEANS = (500, 2000)
_KINDS = ("constant", "normal", "exponential")
_LATE = [f"{kind} {mean}" for kind in _KINDS for mean in _MEANS]
_NEAR, _FAR = 2.0, 5.0  # points
_BAYES = "Bayes rate"

HOW_JUDGED = (
    f"The paper judges its curves by eye. We read 'near' and 'slightly' as within {_NEAR:g} "
    f"points, and 'far' as more than {_FAR:g}. A wait or plateau lasts while accuracy stays near "
    "its low. A recovery of less than half counts as hardly any. Two numbers with a slash are "
    "for the mean latencies 500 and 2000."
)


def judge(table: pd.DataFrame, xcrs: Sequence[float], pending: Sequence[int]) -> list[Claim]:
    """Judge the claims whose curves are all in `table`.

    `pending` has the labels that each run of the hardest experiment still had out at its end.
    """
    none, one, two = (_whole_curves(table[table["drifts"] == n]) for n in range(3))
    has_none, has_one, has_two = ({"zero", *_LATE} <= set(each) for each in (none, one, two))
    claims: list[Claim] = []
    if "zero" in none:
        claims.append(_learning(none))
    if has_none:
        claims.append(_mere_delay(none))
    if has_one:
        claims += [_crash("One drift", one, xcrs[:1]), *_recovery(one), *_random_latency(one)]
    if has_two:
        claims += [_crash("Two drifts", two, xcrs), *_two_drifts(two)]
    if has_one and has_two:
        claims += _larger_lags(one, two)
    if has_two:
        claims += _hardest(two, pending)
    return claims


def _whole_curves(table: pd.DataFrame) -> Curves:
    curves = table.pivot(index="at", columns="latency", values="accuracy")
    curves[_BAYES] = table.groupby("at")["bayes_rate"].mean()
    return 100 * curves.reindex(_TIMES).dropna(axis="columns")


def _claim(words: str, ours: str, holds: bool | Sequence[bool], published: str = "-") -> Claim:
    """`holds` is one answer, or one for each mean latency."""
    if isinstance(holds, Sequence):
        by_mean = {f"mean {mean}": held for mean, held in zip(_MEANS, holds, strict=True)}
        return Claim(words, ours, published, verdict(by_mean))
    return Claim(words, ours, published, verdict(holds))


def _pair(values: Sequence[float], digits: int = 1) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in values)


def _shortfall(curves: Curves, latency: str, at: int = _END_OF_STREAM) -> float:
    return curves[_BAYES][at] - curves[latency][at]


def _wait(curves: Curves, latency: str) -> float:
    """Return how long accuracy stays near the level to which the only drift has brought it."""
    after = curves[latency].loc[DRIFT_POINTS[1][0] :]
    risen = after.index[after > after.iloc[0] + _NEAR]
    return (risen[0] - _EVERY if len(risen) else END_OF_RUN) - after.index[0]


def _learning(curves: Curves) -> Claim:
    gap = _shortfall(curves, "zero")
    words = "No drift: accuracy comes near the Bayes rate"
    return _claim(words, f"{gap:.1f} short at {_END_OF_STREAM}", gap <= _NEAR)


def _mere_delay(curves: Curves) -> Claim:
    last = curves.loc[END_OF_RUN]
    gap = (last[_LATE] - last["zero"]).abs().max()
    words = "No drift: latency only delays learning"
    return _claim(words, f"all end within {gap:.1f} of zero latency", gap <= _NEAR)


def _crash(drifts: str, curves: Curves, xcrs: Sequence[float]) -> Claim:
    """A classifier that mixes two old universes can fall anywhere between their XCRs."""
    lowest = curves[["zero", *_LATE]].min()
    holds = bool(lowest.between(min(xcrs) - _NEAR, max(xcrs) + _NEAR).all())
    ours = f"lows of {lowest.min():.1f} to {lowest.max():.1f}"
    return _claim(f"{drifts}: every curve falls to the level of the XCR", ours, holds)


def _recovery(curves: Curves) -> Iterator[Claim]:
    drift = DRIFT_POINTS[1][0]
    yield _claim(
        "One drift: zero latency starts to recover at once",
        f"{curves['zero'][drift + _EVERY]:.1f} at {drift + _EVERY}",
        _wait(curves, "zero") == 0,
    )
    medium, high = ([_wait(curves, f"{kind} {mean}") for kind in _KINDS] for mean in _MEANS)
    yield _claim(
        "One drift: any latency delays that, and a high one more",
        f"waits of at least {_pair([min(medium), min(high)], 0)}",
        all(0 < short < long for short, long in zip(medium, high, strict=True)),
    )
    plateaus = [_wait(curves, f"constant {mean}") for mean in _MEANS]
    yield _claim(
        "One drift: constant latency gives a plateau of its length",
        _pair(plateaus, 0),
        [plateau == mean for plateau, mean in zip(plateaus, _MEANS, strict=True)],
    )
    for kind in ("constant", "normal"):
        gaps = [_shortfall(curves, f"{kind} {mean}") for mean in _MEANS]
        yield _claim(
            f"One drift: {kind} is near the Bayes rate by {_END_OF_STREAM}",
            f"{_pair(gaps)} short",
            [gap <= _NEAR for gap in gaps],
        )


def _random_latency(curves: Curves) -> Iterator[Claim]:
    lags, head_starts, gaps, shortfalls = [], [], [], []
    for mean in _MEANS:
        constant, normal, exponential = (curves[f"{kind} {mean}"] for kind in _KINDS)
        plateau_ends = DRIFT_POINTS[1][0] + mean
        lags.append((constant - normal).loc[plateau_ends + _EVERY : _END_OF_STREAM].mean())
        head_starts.append((exponential - constant)[plateau_ends])
        gaps.append(
            min(constant[_END_OF_STREAM], normal[_END_OF_STREAM]) - exponential[_END_OF_STREAM]
        )
        shortfalls.append(_shortfall(curves, f"exponential {mean}", END_OF_RUN))
    yield _claim(
        "One drift: normal recovers slightly behind constant",
        f"{_pair(lags)} behind on average",
        [0 < lag <= _NEAR for lag in lags],
    )
    yield _claim(
        "One drift: exponential starts sooner than constant",
        f"{_pair(head_starts)} ahead as the plateau ends",
        [ahead > 0 for ahead in head_starts],
    )
    yield _claim(
        "One drift: exponential then falls far behind both",
        f"{_pair(gaps)} behind at {_END_OF_STREAM}",
        [gap > _FAR for gap in gaps],
    )
    yield _claim(
        "One drift: exponential ends far from the Bayes rate",
        f"{_pair(shortfalls)} short; zero latency {_shortfall(curves, 'zero', END_OF_RUN):.1f}",
        [gap > _FAR for gap in shortfalls],
    )


def _two_drifts(curves: Curves) -> Iterator[Claim]:
    for words, at in (
        ("the second comes before full recovery", DRIFT_POINTS[2][1] - _EVERY),
        ("even zero latency is not near the Bayes rate", _END_OF_STREAM),
    ):
        gap = _shortfall(curves, "zero", at)
        yield _claim(f"Two drifts: {words}", f"zero latency {gap:.1f} short at {at}", gap > _NEAR)


def _larger_lags(one: Curves, two: Curves) -> Iterator[Claim]:
    for kind in ("constant", "normal"):
        names = [f"{kind} {mean}" for mean in _MEANS]
        ends = (curves.loc[_END_OF_STREAM] for curves in (one, two))
        lags_of_one, lags_of_two = ((end["zero"] - end[names]).to_numpy() for end in ends)
        yield _claim(
            f"Two drifts: {kind} lags zero latency more than with one",
            f"{_pair(lags_of_two)} against {_pair(lags_of_one)} at {_END_OF_STREAM}",
            (lags_of_two > lags_of_one).tolist(),
        )


def _hardest(curves: Curves, pending: Sequence[int]) -> Iterator[Claim]:
    curve, (first, second) = curves[HARDEST], DRIFT_POINTS[2]
    low, reached = curve[first], curve[second - _EVERY]
    yield _claim(
        f"Two drifts: {HARDEST} hardly recovers between them",
        f"from {low:.1f} to {reached:.1f}",
        reached - low < _shortfall(curves, HARDEST, second - _EVERY),  # less than halfway
    )
    level = curve.loc[LEVELS_OFF.at :]
    yield _claim(
        f"Two drifts: {HARDEST} levels off",
        f"{level.iloc[0]:.1f} at {LEVELS_OFF.at}, {level.iloc[-1]:.1f} at {END_OF_RUN}",
        (level - LEVELS_OFF.accuracy).abs().max() <= _NEAR,
        published="54 near 17000",
    )
    n_late = sum(count > 0 for count in pending)
    yield _claim(
        f"Two drifts: its last labels come after {END_OF_RUN}",
        f"in {n_late} of {len(pending)} runs",
        n_late > len(pending) / 2,
    )
