"""Distributions of delays. Each maps a uniform draw to a delay, so learners share their luck."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from elise.core.arrays import Floats


class Distribution(NamedTuple):
    quantile: Callable[[Floats], Floats] | None  # None for a constant, which needs no draw
    mean: float


def constant(value: float) -> Distribution:
    return Distribution(None, value)


def uniform(low: float, high: float) -> Distribution:
    return Distribution(lambda u: low + (high - low) * u, (low + high) / 2)


def exponential(mean: float) -> Distribution:
    return Distribution(lambda u: -mean * np.log(1 - u), mean)


def normal(mean: float, sd: float) -> Distribution:
    from scipy.special import ndtri

    return Distribution(lambda u: mean + sd * ndtri(u), mean) if sd else constant(mean)


def from_scipy(frozen: Any, loc: float = 0, scale: float = 1) -> Distribution:
    quantile = getattr(frozen, "ppf", None) or frozen.icdf
    return Distribution(lambda u: quantile(u) * scale + loc, float(frozen.mean()) * scale + loc)


def preset_sd(spread: str, mean: float) -> float:
    """Return the sd of a normal delay.

    Marrs, Hickey and Black (2010) give two: 96 at mean 500 and 516 at mean 2000. "narrow" and
    "wide" keep those shares of the mean. "marrs2010" moves from one to the other between them.

    >>> [preset_sd("marrs2010", mean) for mean in (500, 2000)]
    [96.0, 516.0]
    """
    narrow, wide = 96 / 500, 516 / 2000
    share = {"narrow": narrow, "wide": wide}.get(spread)
    return mean * (share or float(np.interp(mean, (500, 2000), (narrow, wide))))
