"""Outputs of the program of Pham et al. (2021), played again through the engine."""

import numpy as np
import pandas as pd
import pytest

import elise
from elise.active.mcpal import McPal

N_TRACES = 21
STRATEGIES = {"rand": "random", "var_uncer": "var-uncertainty"}


def paper(algorithm, stream="d0", budget=0.08, latency=200, repeats=1):
    wrappers, _, strategy = algorithm.rpartition("+")
    verification = {"distribution": "uniform", "low": 50, "high": 300}
    if latency != "variable":
        verification = {"distribution": "constant", "mean": float(latency)}
    return {
        "draws": "pham2021",
        "repeats": repeats,
        "stream": {"synthetic": stream},
        "verification": verification,
        "learner": {"name": "parzen", "window": 500},
        "active": {
            "strategy": STRATEGIES.get(strategy, strategy),
            "budget": budget,
            "offered": 0.8,
            "forget": wrappers.startswith("F"),
            "simulate": {".B": "bagging", ".F": "fuzzy"}.get(wrappers[-2:], "none"),
        },
    }


@pytest.mark.parametrize("number", range(N_TRACES))
def test_every_decision_and_prediction_equals_the_authors_trace(shared, number):
    index = pd.read_csv(shared / "reference/fs/index.csv")
    assert len(index) == N_TRACES
    case = index.iloc[number]
    trace = pd.read_csv(shared / "reference/fs" / case.file)
    scenario = paper(
        case.algorithm, case.stream, case.budget, case.latency, int(case.repetition) + 1
    )

    played = elise.run(scenario, base=":memory:").sql(
        "SELECT offered, queried, utility, predicted_class FROM examples "
        "WHERE run_id = (SELECT max(run_id) FROM runs) ORDER BY example_id"
    )[: len(trace)]

    assert played.offered.tolist() == trace.offered.tolist()
    assert played.queried.tolist() == trace.queried.tolist()
    assert played.predicted_class.astype(int).tolist() == trace.prediction.tolist()
    uncertain = case.algorithm.endswith(("var_uncer", "split"))
    expected = 1 - trace.utility if uncertain else trace.utility
    np.testing.assert_allclose(played.utility, expected, rtol=0, atol=1e-12)


def test_mcpal_gains_equal_the_authors(shared):
    table = pd.read_csv(shared / "reference/fs/mcpal.csv")
    counts = [row[~np.isnan(row)] for row in table.iloc[:, 2:].to_numpy()]

    gains = [McPal(len(row), 0.001).gain(row) for row in counts]

    np.testing.assert_allclose(gains, table.gain, rtol=0, atol=1e-11)


def n_correct(algorithm, latency):
    scenario = paper(algorithm, latency=latency, repeats=5) | {"record": "summary"}
    return (elise.run(scenario, base=":memory:").runs.accuracy * 4000).round().astype(int)


@pytest.mark.parametrize(
    ("algorithm", "expected"),
    [
        ("rand", [2720, 2713, 2801, 2750, 2773]),
        ("pal", [2438, 2513, 2508, 2562, 2657]),
        ("FS.B+pal", [2874, 2916, 2891, 2911, 2943]),
        ("FS.F+pal", [2928, 2852, 2879, 2989, 2880]),
    ],
)
def test_five_repetitions_score_as_the_authors_program_does(algorithm, expected):
    assert n_correct(algorithm, 200).tolist() == expected


def test_latency_costs_pal_its_lead_and_forgetting_and_simulating_restore_it():
    assert n_correct("pal", 0).min() > n_correct("rand", 0).max()
    random = n_correct("rand", 200)
    assert n_correct("pal", 200).max() < random.min()
    assert min(n_correct(f"{w}+pal", 200).min() for w in ("FS.B", "FS.F")) > random.max()
