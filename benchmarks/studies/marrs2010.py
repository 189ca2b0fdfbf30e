"""The claims of Marrs, Hickey and Black (2010), on 10 triples of universes times 10 streams.

python -m benchmarks.studies.marrs2010 prints the tables of docs/marrs2010.md.
"""

from collections.abc import Callable
from functools import cache
from math import inf
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.studies.repeated import curves, over_triples, print_table

TRIPLES = range(1, 11)
SCENARIOS = ("no-drift", "one-drift", "two-drifts")
LATENCIES = {
    "zero": {"mean": 0},
    "constant 500": {"mean": 500},
    "constant 2000": {"mean": 2000},
    "normal 500": {"distribution": "normal", "mean": 500, "sd": 96},
    "normal 2000": {"distribution": "normal", "mean": 2000, "sd": 516},
    "exponential 500": {"distribution": "exponential", "mean": 500},
    "exponential 2000": {"distribution": "exponential", "mean": 2000},
}
HARDEST = 2, "exponential 2000"
TABLE_8 = """
    select concept, count(*) as n from examples
    where arrived_at >= ? and arrived_at < ? group by concept
"""


@cache
def results(n_drifts, latency):
    changes = {"verification": LATENCIES[latency] | {"round": True}, "until": 22001}
    if (n_drifts, latency) == HARDEST:
        changes["record"] = "examples"
    return over_triples(SCENARIOS[n_drifts], changes, TRIPLES)


@cache
def curve(n_drifts, latency):
    return curves(results(n_drifts, latency)).mean()


def gap(latency, to, times):
    """Return how far one drift's curve is above that of another latency, on average."""
    return (curve(1, latency) - curve(1, to)).loc[times].mean()


def shift_error(latency):
    """Return the largest difference from the recovery without latency, played that much later."""
    late = curve(1, f"constant {latency}").loc[4501 + latency : 9001 + latency]
    return abs(late.to_numpy() - curve(1, "zero").loc[4501:9001].to_numpy()).max()


def plateau_error(latency):
    return (curve(1, f"constant {latency}").loc[4501 : 4501 + latency] - 32.1).abs().max()


def latency_cost():
    return max(abs(curve(0, latency)[22001] - curve(0, "zero")[22001]) for latency in LATENCIES)


def false_purges(latency="zero"):
    return pd.concat([result.runs["purged"] for result in results(0, latency)])


def median_last_arrival():
    """A run that stops at 22001 does not record later arrivals, so these run to the end."""
    changes = {"learner": "majority", "until": 10**6, "record": "examples"}
    ended = over_triples("two-drifts", changes | {"episodes": {"every": 5000, "test": 0}}, TRIPLES)
    query = "select max(arrived_at) as last from examples group by run_id"
    return pd.concat([result.sql(query) for result in ended])["last"].median()


def batch_shares(since, before):
    """Return the percentages of a batch that come from each universe."""
    counts = pd.concat([result.sql(TABLE_8, (since, before)) for result in results(*HARDEST)])
    return 100 * counts.groupby("concept")["n"].sum().to_numpy() / counts["n"].sum()


def expected_batch_shares(since, before, mean=2000):
    times = np.arange(1, 9001)
    still_out = [np.exp(-np.maximum(end - times, 0) / mean) for end in (since, before)]
    counts = (still_out[0] - still_out[1]).reshape(3, 3000).sum(axis=1)
    return 100 * counts / counts.sum()


def table_8_error(since):
    return abs(batch_shares(since, since + 500) - expected_batch_shares(since, since + 500)).max()


class Claim(NamedTuple):
    quantity: str
    measure: Callable[[], float]
    low: float = -inf
    high: float = inf


def accuracy(n_drifts, latency, at, low=-inf, high=inf):
    quantity = f"{SCENARIOS[n_drifts]}, {latency}: accuracy at {at}"
    return Claim(quantity, lambda: curve(n_drifts, latency)[at], low, high)


SLOW = "exponential 2000", "constant 2000"
# These need five of the experiments, and the tests check them.
MAIN_CLAIMS = [
    accuracy(0, "zero", 9001, low=76.3),
    Claim("no-drift, zero: examples purged", lambda: false_purges().mean(), 1, 600),
    accuracy(1, "zero", 4501, 31.1, 33.1),
    accuracy(1, "zero", 5001, low=42),
    accuracy(1, "zero", 9001, low=72.5),
    Claim("constant 2000: plateau's distance from the XCR", lambda: plateau_error(2000), high=1),
    Claim("constant 2000: distance from zero latency, shifted", lambda: shift_error(2000), high=0),
    Claim("exponential above constant 2000 at 6501", lambda: gap(*SLOW, [6501]), low=2),
    Claim("exponential below constant 2000 at 9001", lambda: -gap(*SLOW, [9001]), low=8),
    accuracy(1, "exponential 2000", 22001, high=70),
    accuracy(*HARDEST, 5501, high=46),
    accuracy(*HARDEST, 17001, 50.5, 57.5),
    Claim("its change after 17001", lambda: np.ptp(curve(*HARDEST).loc[17001:]), high=1),
    Claim("Table 8, 6001 to 6501: distance from theory", lambda: table_8_error(6001), high=1),
    Claim("Table 8, 6501 to 7001: distance from theory", lambda: table_8_error(6501), high=1),
]
FURTHER_CLAIMS = [
    accuracy(2, "zero", 6001, 25.8, 27.8),
    accuracy(2, "zero", 9001, 65.9, 70.9),
    Claim("two-drifts, exponential 2000: median last arrival", median_last_arrival, low=22001),
    Claim("no-drift: most that a latency changes the final accuracy", latency_cost, high=1.5),
    Claim("constant 500: plateau's distance from the XCR", lambda: plateau_error(500), high=1),
    Claim("constant 500: distance from zero latency, shifted", lambda: shift_error(500), high=0),
    Claim(
        "normal behind constant 500, 5501 to 9001",
        lambda: gap("constant 500", "normal 500", slice(5501, 9001)),
        0.5,
        2.5,
    ),
    Claim(
        "normal behind constant 2000, 7001 to 9001",
        lambda: gap("constant 2000", "normal 2000", slice(7001, 9001)),
        5,
        9.5,
    ),
]


def main():
    def verdict(claim):
        value = float(claim.measure())
        return claim.quantity, value, claim.low, claim.high, claim.low <= value <= claim.high

    print_table(
        ["quantity", "ours", "least", "most", "met"], map(verdict, MAIN_CLAIMS + FURTHER_CLAIMS)
    )
    print_table(
        ["one drift", "at 9001", "at 22001"],
        ((latency, *curve(1, latency)[[9001, 22001]]) for latency in LATENCIES),
    )
    print_table(
        ["batch from", "u1", "u2", "u3", "u1 in theory", "u2", "u3"],
        ((t, *batch_shares(t, t + 500), *expected_batch_shares(t, t + 500)) for t in (6001, 6501)),
    )
    by_triple = curves(results(*HARDEST))[17001].groupby(level=0).mean()
    print(f"At 17001, single triples give {by_triple.min():.1f} to {by_triple.max():.1f}.")
    print(f"Without drift, {(false_purges() > 0).mean():.0%} of runs purge.")


if __name__ == "__main__":
    main()
