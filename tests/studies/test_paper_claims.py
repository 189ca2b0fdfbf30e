"""The verdicts of `reproduce`, on ranks and curves that are made up or published."""

import numpy as np
import pandas as pd

from elise.studies.papers import marrs2010_claims, pham2021_hypotheses
from elise.studies.papers.pham2021_published import RANKS


def judged(claims):
    return {claim.claim: (claim.ours, claim.verdict) for claim in claims}


def rank_curves(algorithms, points):
    rows = [
        (*point, algorithm, rank)
        for point, ranks in points.items()
        for algorithm, rank in zip(algorithms, ranks, strict=True)
    ]
    return pd.DataFrame(rows, columns=["budget", "latency", "algorithm", "mean_rank"])


def published_as_ours(figure, data_sets):
    rows = [(*key, rank, rank) for key, rank in RANKS[figure].items() if key[0] in data_sets]
    table = pd.DataFrame(rows, columns=["data_set", "algorithm", "mean_rank", "published"])
    average = table.groupby("algorithm", as_index=False)["mean_rank"].mean()
    return pd.concat([table, average.assign(data_set="average")])


def test_h1_is_judged_by_rank_at_each_budget():
    points = {
        (0.02, 0): [4, 2, 3, 1],
        (0.02, 300): [2, 1, 3, 4],
        (0.08, 0): [2, 4, 3, 1],
        (0.08, 300): [1, 3, 2, 4],
    }
    table = rank_curves(["random", "var-uncertainty", "split", "pal"], points)

    assert judged(pham2021_hypotheses.judge({4: table})) == {
        "H1: pal ranks best at latency 0": ("+1.00 +1.00", "reproduced"),
        "H1: pal ranks worst at latency 300": ("+1.00 +1.00", "reproduced"),
        "H1: random ranks best at latency 300": ("-1.00 +1.00", "in part: not at 2%"),
        "H1: pal loses most rank from 0 to 300": ("+3.00 +4.00", "reproduced"),
        "H1: var-uncertainty can beat random at budget 2%": ("true at 2 of 2 points", "reproduced"),
        "H1: var-uncertainty never does at 8% or 32%": ("true at 2 of 2 points", "reproduced"),
        "H1: split can beat random at budget 2%": ("true at 1 of 2 points", "reproduced"),
        "H1: split never does at 8% or 32%": ("true at 2 of 2 points", "reproduced"),
        "H1: split beats var-uncertainty at 2% and 8%": ("-1.50 +1.00", "in part: not at 2%"),
    }


def test_h2_names_the_better_simulation_for_each_strategy_and_leaves_out_latency_0():
    strategies = pham2021_hypotheses.STRATEGIES
    algorithms = [wrapper + name for name in strategies for wrapper in ("", "FS.B+", "FS.F+")]
    points = {(0.08, 0): [5] * 9, (0.08, 200): [8, 4, 3, 7, 5, 6, 9, 1, 2]}

    claims = judged(pham2021_hypotheses.judge({5: rank_curves(algorithms, points)}))

    assert claims["H2: FS.F+pal beats pal"] == ("+7.00", "reproduced")
    assert claims["H2: split gains least from FS"] == ("+3.00", "reproduced")  # 1.5 against 4.5
    assert claims["H2: for pal, FS.B beats FS.F"] == ("+1.00", "reproduced")
    assert claims["H2: for var-uncertainty, FS.F beats FS.B"] == ("+1.00", "reproduced")
    assert claims["H2: for split, FS.F beats FS.B"] == ("-1.00", "not reproduced")


def test_h3_sets_a_combination_against_the_other_simulation_too():
    algorithms = ["pal", "F+pal", "S.B+pal", "S.F+pal", "FS.B+pal", "FS.F+pal"]
    table = rank_curves(algorithms, {(0.08, 200): [6, 5, 2, 4, 1, 3]}).assign(strategy="pal")

    claims = judged(pham2021_hypotheses.judge({8: table}))

    assert claims["H3: for pal, FS.B beats F, S.B and S.F"] == ("+1.00", "reproduced")
    assert claims["H3: for pal, FS.F beats F, S.B and S.F"] == ("-1.00", "not reproduced")


def test_h3_for_an_uncertainty_strategy_allows_f_to_be_level_and_to_win_at_long_latency():
    algorithms = ["split", "F+split", "S.B+split", "S.F+split", "FS.B+split", "FS.F+split"]
    points = {
        (0.08, 50): [4, 2, 5, 4.6, 4.4, 1],
        (0.08, 150): [4, 2, 5, 4.4, 4.6, 1],
        (0.08, 300): [4, 1, 5, 6, 3, 2],
    }
    table = rank_curves(algorithms, points).assign(strategy="split")

    assert list(judged(pham2021_hypotheses.judge({8: table})).values()) == [
        ("-2.33", "not reproduced"),  # FS.B averages 4, and F 5/3
        ("+0.33", "reproduced"),
        ("true at 2 of 3 points", "not reproduced"),  # 4.6 is not level with 4
        ("true at 2 of 3 points", "reproduced"),
        ("+0.33", "reproduced"),
        ("+1.00", "reproduced"),
    ]


def test_the_papers_own_ranks_bear_out_every_claim_that_is_read_from_them():
    twelve = [f"D{number}" for number in range(12)]

    claims = pham2021_hypotheses.judge({f: published_as_ours(f, twelve) for f in (6, 9)})

    assert [claim.verdict for claim in claims] == ["reproduced"] * 12


def test_a_claim_that_fails_for_want_of_data_sets_says_so():
    claims = pham2021_hypotheses.judge({9: published_as_ours(9, ["D1"])})

    assert (
        "H4: FS.F+split beats random",
        "5.50 against 4.70",
        "5.08 against 5.33",
        "not reproduced, nor so in the paper on these data sets",
    ) in claims


def test_marrs_claims_are_read_off_the_curves():
    """After the drift each curve waits at 32%, and then climbs by so much at each test to 79%."""
    waits_and_steps = {
        "zero": (0, 10),
        "constant 500": (500, 10),
        "constant 2000": (2000, 8),
        "normal 500": (500, 10),
        "normal 2000": (2000, 7.5),
        "exponential 500": (500, 4),
        "exponential 2000": (1000, 3),
    }
    at = np.arange(1, 22002, 500)
    tables = []
    for latency, (wait, step) in waits_and_steps.items():
        recovery = np.clip(32 + step * (at - 4501 - wait) / 500, 32, 79)
        accuracy = np.where(at < 4501, 77, recovery) / 100
        tables.append(pd.DataFrame({"latency": latency, "at": at, "accuracy": accuracy}))
    table = pd.concat(tables).assign(drifts=1, bayes_rate=0.805)

    claims = marrs2010_claims.judge(table, xcrs=[32.1], pending=[])

    assert list(judged(claims).values()) == [
        ("lows of 32.0 to 32.0", "reproduced"),
        ("42.0 at 5001", "reproduced"),
        ("waits of at least 500 / 1000", "reproduced"),
        ("500 / 2000", "reproduced"),
        ("1.5 / 8.5 short", "in part: not at mean 2000"),
        ("1.5 / 11.0 short", "in part: not at mean 2000"),
        ("0.0 / 1.5 behind on average", "in part: not at mean 500"),
        ("0.0 / 6.0 ahead as the plateau ends", "in part: not at mean 500"),
        ("15.0 / 16.5 behind at 9001", "reproduced"),
        ("1.5 / 1.5 short; zero latency 1.5", "not reproduced"),
    ]
