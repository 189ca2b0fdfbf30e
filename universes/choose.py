"""Rank triples by how typical CD3's results on them are: `python universes/choose.py`.

It runs CD3 on the triples of seeds 1 to 30, ten streams each, and ranks them by their distance from
the mean over 13 figures. It takes a few minutes. Five of the figures, as test accuracy in percent:

                                                     mean         range  seed 20
    No drift, no latency, t = 9001                   77.2  75.0 to 78.3     77.5
    One drift, no latency, t = 9001                  75.4  71.9 to 78.3     75.1
    One drift, exponential latency 2000, t = 22001   67.9  62.1 to 71.9     68.2
    Two drifts, no latency, t = 9001                 68.2  63.4 to 72.5     67.2
    Two drifts, exponential latency 2000, t = 17001  54.5  47.5 to 60.5     54.0

Seed 20 gives u1, u2 and u3, and ranks fourth. Of those above it, 7 and 24 are more than a point
from 54 in the last row, and 13 is near the top of the range in the third. So the built-in triple
meets the paper's 54% by choice, not as evidence.
"""

import pandas as pd

import elise

SEEDS = range(1, 31)
REPEATS = 10


def curve(triple: int, scenario: str, distribution: str = "constant", mean: int = 0) -> pd.Series:
    """Return CD3's mean test accuracy at each episode, in percent."""
    changes = {
        "stream.triple": triple,
        "repeats": REPEATS,
        "record": "summary",
        "verification": {"distribution": distribution, "mean": mean, "round": True},
    }
    episodes = elise.run(scenario, base=":memory:", set=changes).episodes
    return 100 * episodes.groupby("at")["test_accuracy"].mean()


def figures(triple: int) -> dict[str, float]:
    """Return one figure for each claim of Marrs, Hickey and Black (2010) that triples differ in."""
    one, two = curve(triple, "one-drift"), curve(triple, "two-drifts")
    constant = {mean: curve(triple, "one-drift", "constant", mean) for mean in (500, 2000)}
    normal = {mean: curve(triple, "one-drift", "normal", mean) for mean in (500, 2000)}
    one_late = curve(triple, "one-drift", "exponential", 2000)
    two_late = curve(triple, "two-drifts", "exponential", 2000)
    return {
        "no drift, t = 9001": curve(triple, "no-drift")[9001],
        "one drift, crash": one[4501],
        "one drift, t = 5001": one[5001],
        "one drift, t = 9001": one[9001],
        "constant over normal 500": (constant[500] - normal[500]).loc[5501:9001].mean(),
        "constant over normal 2000": (constant[2000] - normal[2000]).loc[7001:9001].mean(),
        "exponential over constant 2000, t = 6501": (one_late - constant[2000])[6501],
        "constant over exponential 2000, t = 9001": (constant[2000] - one_late)[9001],
        "one drift, exponential 2000, t = 22001": one_late[22001],
        "two drifts, second crash": two[6001],
        "two drifts, t = 9001": two[9001],
        "two drifts, exponential 2000, t = 5501": two_late[5501],
        "two drifts, exponential 2000, t = 17001": two_late[17001],
    }


if __name__ == "__main__":
    table = pd.DataFrame({seed: figures(seed) for seed in SEEDS}).T
    ranking = (((table - table.mean()) / table.std()) ** 2).mean(axis=1).pow(0.5).sort_values()
    print("Root mean square distance from the mean of all triples, in standard deviations:")
    print(ranking.round(2).to_string())
    summary = pd.concat([table.agg(["mean", "min", "max"]), table.loc[ranking.index[:5]]])
    print(summary.T.round(1).to_string())
