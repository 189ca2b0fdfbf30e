"""Marrs, Hickey and Black (2010): CD3 under drift and latency. See docs/marrs2010.md."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from elise.base.reading import study_queries
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.results.runs import StoredRun, under
from elise.scenario.loading import load_scenario
from elise.streams.universes.files import read_universe
from elise.streams.universes.rates import xcr
from elise.streams.universes.triple import NAMES, generate_triple
from elise.studies.papers.findings import CLAIM_COLUMNS, Exhibit, Findings, of_one_setup
from elise.studies.statistics.paired import mean_interval
from elise.studies.sweeping.sweep import variants_of
from elise.studies.sweeping.variant import Variant

CITATION = "Marrs, Hickey and Black (2010)"
SCENARIOS = ("marrs2010",)
FIGURES = (2, 3, 4)  # with no drift, one and two

_DRIFTS = ("no drift", "one drift", "two drifts")
_QUANTITY_COLUMNS = ["quantity", "ours", "published"]
_TABLE_3A = {"u1": (60, 4.2, 78.6), "u2": (88, 4.3, 80.5), "u3": (82, 4.3, 77.9)}
_TABLE_3B = {("u1", "u2"): 32.1, ("u2", "u3"): 26.8, ("u1", "u3"): 33.6}
_TABLE_8 = {(6001, 6501): (16.0, 72.0, 12.0), (6501, 7001): (12.7, 55.7, 31.6)}
_HARDEST = "exponential 2000"

# What the paper says, the drifts, the latency, the time, and the accuracy that it names
_CLAIMS = (
    ("accuracy nears the Bayes rate", 0, "zero", 9001, 78.6),
    ("latency only delays that", 0, _HARDEST, 22001, 78.6),
    ("accuracy crashes to the XCR", 1, "zero", 4501, 32.1),
    ("it stays there as long as the latency", 1, "constant 2000", 6501, 32.1),
    ("it nears the Bayes rate again", 1, "zero", 9001, 80.5),
    ("it nears the Bayes rate again", 1, "constant 500", 9001, 80.5),
    ("it nears the Bayes rate again", 1, "constant 2000", 9001, 80.5),
    ("it nears the Bayes rate again", 1, "normal 2000", 9001, 80.5),
    ("the second crash is to the XCR", 2, "zero", 6001, 26.8),
    ("accuracy levels off", 2, _HARDEST, 17001, 54.0),
)
_CLOSE = 2.0  # points


def variants(figures: Sequence[int], data: Path | None, changes: dict[str, Any]) -> list[Variant]:
    """Return the experiments that some figures need, or all."""
    if data is not None:
        raise EliseError("marrs2010 generates its examples, and takes no folder of data.")
    unwanted = [_DRIFTS[n] for n, figure in enumerate(FIGURES) if figures and figure not in figures]
    every = variants_of(load_scenario("marrs2010", changes), changes)
    return [variant for variant in every if variant.values.get("drifts") not in unwanted]


def findings(store: Store, runs: Sequence[StoredRun]) -> Findings | None:
    runs = [run for run in runs if "stream.universes" in run.settings and _drifts(run) < 3]
    if not runs:
        return None
    runs, notes = of_one_setup(runs, SCENARIOS, lambda run: ["verification"])
    runs = [run for run in runs if run.row["seed"] == runs[-1].row["seed"]]
    curves = _curves(store, runs)
    exhibits = {
        "table-3": Exhibit("Table 3: the universes and their XCRs", _table_3(runs[-1])),
        "table-8": Exhibit(
            "Table 8: the make-up of two batches, under two drifts and exponential latency 2000",
            _table_8(store, runs),
        ),
    }
    for n_drifts, figure in enumerate(FIGURES):
        table = curves[curves["drifts"] == n_drifts].drop(columns="drifts").reset_index(drop=True)
        title = f"Figure {figure}: test accuracy with {_DRIFTS[n_drifts]}"
        exhibits[f"figure-{figure}"] = Exhibit(title, table)
    notes.append(
        "The paper's universes are not published. Ours are generated to meet Table 3, and how "
        "hard they are to learn is calibrated to the 54%, as is the choice of the built-in three. "
        "So neither is an independent check."
    )
    exhibits = {name: exhibit for name, exhibit in exhibits.items() if len(exhibit.table)}
    claims = pd.DataFrame(_claims(curves), columns=CLAIM_COLUMNS)
    return Findings("marrs2010", CITATION, exhibits, claims, notes)


def _drifts(run: StoredRun) -> int:
    return len(json.loads(run.row["drift_points"]))


def _latency(run: StoredRun) -> str:
    """Name a latency. One that is not the paper's shows all its settings."""
    delay = {
        key.removeprefix("verification."): value
        for key, value in run.settings.items()
        if under(key, ["verification"]) and key != "verification.round"
    }
    kind, mean = delay.pop("distribution", "constant"), delay.pop("mean", 0)
    if (mean, delay.get("sd")) in ((500, 96), (2000, 516)):
        del delay["sd"]
    if not (mean or delay):
        return "zero"
    return " ".join([f"{kind} {mean}", *(f"{key}={value}" for key, value in delay.items())])


def _curves(store: Store, runs: Sequence[StoredRun]) -> pd.DataFrame:
    tests = study_queries.tests(store, [run.id for run in runs])
    tests["drifts"] = tests["run_id"].map({run.id: _drifts(run) for run in runs})
    tests["latency"] = tests["run_id"].map({run.id: _latency(run) for run in runs})
    points = {_drifts(run): json.loads(run.row["drift_points"]) for run in runs}
    accuracies, bayes_rates = tests["accuracy"].to_numpy(), tests["bayes_rate"].to_numpy()
    published = {claim[1:4]: claim[4] / 100 for claim in _CLAIMS}
    order = list(dict.fromkeys(map(_latency, runs)))
    rows = [
        (
            n_drifts,
            latency,
            at,
            1 + np.searchsorted(points[n_drifts], at, side="right"),
            *mean_interval(accuracies[rows]),
            bayes_rates[rows].mean(),
            published.get((n_drifts, latency, at), np.nan),
        )
        for (n_drifts, latency, at), rows in tests.groupby(
            ["drifts", "latency", "at"]
        ).indices.items()
    ]
    rows.sort(key=lambda row: (order.index(row[1]), row[2]))
    columns = ["drifts", "latency", "at", "concept", "accuracy", "low", "high", "bayes_rate"]
    columns += ["published"]
    return pd.DataFrame(rows, columns=columns)


def _table_3(run: StoredRun) -> pd.DataFrame:
    seed = run.settings.get("stream.triple")
    if seed == "fresh" or not set(run.row["stream"].split(", ")) <= set(NAMES):
        return pd.DataFrame(columns=_QUANTITY_COLUMNS)
    triple = map(read_universe, NAMES) if seed is None else generate_triple(seed)
    universes = dict(zip(NAMES, triple, strict=True))
    rows = []
    for name, (rules, length, bayes_rate) in _TABLE_3A.items():
        universe = universes[name]
        rows += [
            (f"{name}: rules", universe.n_rules, rules),
            (f"{name}: mean rule length", universe.tests.sum(axis=1).mean(), length),
            (f"{name}: Bayes rate, %", 100 * universe.bayes_rate, bayes_rate),
        ]
    for (old, new), rate in _TABLE_3B.items():
        rows.append(
            (f"XCR from {old} to {new}, %", 100 * xcr(universes[old], universes[new]), rate)
        )
    return pd.DataFrame(rows, columns=_QUANTITY_COLUMNS)


def _table_8(store: Store, runs: Sequence[StoredRun]) -> pd.DataFrame:
    ids = [run.id for run in runs if _drifts(run) == 2 and _latency(run) == _HARDEST]
    rows = []
    for (since, before), shares in _TABLE_8.items():
        counts = study_queries.arrivals_by_concept(store, ids, since, before)
        for concept, share in enumerate(shares if counts else (), 1):
            ours = 100 * counts.get(concept, 0) / sum(counts.values())
            rows.append((f"{since} to {before}: from u{concept}, %", ours, share))
    return pd.DataFrame(rows, columns=_QUANTITY_COLUMNS)


def _claims(curves: pd.DataFrame) -> Iterator[tuple[str, str, str, str]]:
    accuracies = curves.set_index(["drifts", "latency", "at"])["accuracy"].to_dict()
    for words, n_drifts, latency, at, published in _CLAIMS:
        if (n_drifts, latency, at) in accuracies:
            ours = 100 * accuracies[n_drifts, latency, at]
            gap = f"{abs(ours - published):.1f} {'above' if ours > published else 'below'}"
            verdict = f"{'close' if abs(ours - published) <= _CLOSE else 'differs'}: {gap}"
            claim = f"{_DRIFTS[n_drifts]}, latency {latency}, t = {at}: {words}"
            yield claim, f"{ours:.1f}%", f"{published:.1f}%", verdict
