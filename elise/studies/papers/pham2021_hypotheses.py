"""The four hypotheses of Pham et al. (2021), in our words, each as differences in accuracy.

A difference is averaged over a data set's budgets, latencies and repeats. The data sets are then
the independent units of Wilcoxon's test, with Holm's correction within a hypothesis.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from elise.studies.papers.findings import CLAIM_COLUMNS
from elise.studies.papers.pham2021_published import RANKS
from elise.studies.statistics.paired import Difference, holm, paired_difference

STRATEGIES = ("var-uncertainty", "split", "pal")
VARIABLE = -1  # in place of a constant latency

HYPOTHESES = {
    "H1": "latency erodes a strategy's lead over random selection",
    "H2": "under constant latency, forgetting and simulating (FS) improve a strategy",
    "H3": "FS is better than either of its halves",
    "H4": "FS improves a strategy under variable latency too",
}
_ALPHA = 0.05


class Claim(NamedTuple):
    words: str
    gains: pd.Series  # by data set; the claim is that they are above 0
    published: str = "-"


def judge(accuracies: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Return a row for each claim, and a sentence on each hypothesis that the runs bear on."""
    latency = accuracies.index.get_level_values("latency")
    late, variable = accuracies[latency > 0], accuracies[latency == VARIABLE]
    families = (
        _erosion(accuracies[latency != VARIABLE]),
        _improvement(late, figure=6),
        _halves(late),
        _improvement(variable, figure=9),
    )
    rows, sentences = [], []
    for (name, words), family in zip(HYPOTHESES.items(), families, strict=True):
        claims = [claim for claim in family if len(claim.gains)]
        if not claims:
            continue
        differences = [_difference(claim.gains.to_numpy()) for claim in claims]
        p_values = holm(np.array([difference.p for difference in differences]))
        for claim, difference, p in zip(claims, differences, p_values, strict=True):
            ours = f"on {difference.above} of {len(claim.gains)}, by {difference.mean:+.1%}"
            rows.append((f"{name}: {claim.words}", ours, claim.published, _verdict(difference, p)))
        sentences.append(f"{name}, {words}: {_overall(differences, p_values)}.")
    return pd.DataFrame(rows, columns=CLAIM_COLUMNS), sentences


def _erosion(constant: pd.DataFrame) -> Iterator[Claim]:
    latencies = sorted(constant.index.unique("latency"))
    for strategy in STRATEGIES if len(latencies) > 1 else ():
        leads = (constant[strategy] - constant["random"]).unstack("latency")
        first, last = latencies[0], latencies[-1]
        words = f"{strategy} leads more at latency {first:g} than at {last:g}"
        yield Claim(words, _by_data_set(leads[first] - leads[last]))


def _improvement(accuracies: pd.DataFrame, figure: int) -> Iterator[Claim]:
    for plain in STRATEGIES:
        for wrapped in (f"FS.B+{plain}", f"FS.F+{plain}"):
            gains = _by_data_set(accuracies[wrapped] - accuracies[plain])
            ranks = RANKS[figure]
            wins = sum(ranks[label, wrapped] < ranks[label, plain] for label in gains.index)
            published = f"on {wins} of {len(gains)} (Figure {figure})"
            yield Claim(f"{wrapped} beats {plain}", gains, published)


def _halves(accuracies: pd.DataFrame) -> Iterator[Claim]:
    for strategy in STRATEGIES:
        for simulation in ("S.B", "S.F"):
            whole = f"F{simulation}+{strategy}"
            for half in ("F", simulation):
                gains = accuracies[whole] - accuracies[f"{half}+{strategy}"]
                yield Claim(f"{whole} beats {half} alone", _by_data_set(gains))


def _by_data_set(gains: pd.Series) -> pd.Series:
    return gains.dropna().groupby("data_set").mean()


def _difference(gains: np.ndarray) -> Difference:
    return paired_difference(gains, np.zeros_like(gains), unit="data set")


def _shown(difference: Difference, p: float) -> bool:
    """Wilcoxon's test goes by ranks, so it says nothing for a mean that one outlier has turned."""
    return p < _ALPHA and difference.mean * (difference.above - difference.below) > 0


def _verdict(difference: Difference, p: float) -> str:
    if difference.reason:
        return f"no test: {difference.reason}"
    if not _shown(difference, p):
        return f"not shown (p {p:.3f})"
    return f"{'supported' if difference.mean > 0 else 'contradicted'} (p {p:.3f})"


def _overall(differences: list[Difference], p_values: np.ndarray) -> str:
    holds = np.array([difference.mean > 0 for difference in differences])
    on_average = f"{holds.sum()} of its {len(holds)} claims hold on average"
    if np.isnan(p_values).all():
        everywhere = sum(not (each.below or each.tied) for each in differences)
        return f"{on_average}, and {everywhere} on every data set; no test is possible"
    significant = np.array(list(map(_shown, differences, p_values)))
    contradicted = (significant & ~holds).sum()
    against = f", and {contradicted} fail significantly" if contradicted else ""
    return f"{on_average}, {(significant & holds).sum()} of them significantly{against}"
