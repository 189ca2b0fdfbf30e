"""Marrs, Hickey and Black (2010): CD3 under drift and latency. See docs/marrs2010.md."""

import json
from collections.abc import Sequence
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
from elise.studies.papers import marrs2010_claims
from elise.studies.papers.findings import Exhibit, Findings, claims_table, of_one_setup, tally
from elise.studies.papers.marrs2010_claims import DRIFT_POINTS, END_OF_RUN, HARDEST, LEVELS_OFF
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


def variants(figures: Sequence[int], data: Path | None, changes: dict[str, Any]) -> list[Variant]:
    """Return the experiments that some figures need, or all."""
    if data is not None:
        raise EliseError("marrs2010 generates its examples, and takes no folder of data.")
    every = variants_of(load_scenario("marrs2010", changes), changes)
    return [each for each in every if not figures or any(_shown(each, f) for f in figures)]


def _shown(variant: Variant, figure: int) -> bool:
    drifts = _DRIFTS[FIGURES.index(figure)]
    if variant.values.get("drifts", drifts) != drifts:
        return False
    return figure != 2 or variant.values.get("latency", "zero") == "zero"


def findings(store: Store, runs: Sequence[StoredRun]) -> Findings | None:
    runs = [run for run in runs if "stream.universes" in run.settings and _drifts(run) < 3]
    if not runs:
        return None
    runs, notes = of_one_setup(runs, SCENARIOS, lambda run: ["verification"])
    runs = [run for run in runs if run.row["seed"] == runs[-1].row["seed"]]
    curves = _curves(store, runs)
    hardest = [run for run in runs if _drifts(run) == 2 and _latency(run) == HARDEST]
    exhibits = {
        "table-3": Exhibit("Table 3: the universes and their XCRs", _table_3(runs[-1])),
        "table-8": Exhibit(
            "Table 8: the make-up of two batches, under two drifts and exponential latency 2000",
            _table_8(store, hardest),
        ),
    }
    for n_drifts, figure in enumerate(FIGURES):
        table = curves[curves["drifts"] == n_drifts].drop(columns="drifts")
        title = f"Figure {figure}: test accuracy with {_DRIFTS[n_drifts]}"
        if figure == 2:
            table, title = table[table["latency"] == "zero"], f"{title} and zero latency"
        exhibits[f"figure-{figure}"] = Exhibit(title, table.reset_index(drop=True))
    exhibits = {name: exhibit for name, exhibit in exhibits.items() if len(exhibit.table)}

    claims = []
    if all(map(_has_the_papers_drifts, runs)):
        pending = study_queries.pending_labels(store, [run.id for run in hardest])
        claims = marrs2010_claims.judge(curves, list(_TABLE_3B.values()), pending)
    if claims:
        notes = [tally(claims), marrs2010_claims.HOW_JUDGED, *notes]
    else:
        notes.append(
            "No claim is judged. That takes the paper's universes, drift points and seven "
            f"latencies, and a test every 500 ticks up to {END_OF_RUN}."
        )
    notes.append(
        "The paper's universes are not published. Ours are generated to meet Table 3, and how "
        "hard they are to learn is calibrated to the 54%, as is the choice of the built-in three. "
        "So neither is an independent check."
    )
    return Findings("marrs2010", CITATION, exhibits, claims_table(claims), notes)


def _drifts(run: StoredRun) -> int:
    return len(json.loads(run.row["drift_points"]))


def _has_the_papers_drifts(run: StoredRun) -> bool:
    n_drifts = _drifts(run)
    in_order = run.row["stream"].split(", ") == list(NAMES[: n_drifts + 1])
    return in_order and json.loads(run.row["drift_points"]) == DRIFT_POINTS[n_drifts]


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
    published = {(2, HARDEST, LEVELS_OFF.at): LEVELS_OFF.accuracy / 100}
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
    ids = [run.id for run in runs]
    rows = []
    for (since, before), shares in _TABLE_8.items():
        counts = study_queries.arrivals_by_concept(store, ids, since, before)
        for concept, share in enumerate(shares if counts else (), 1):
            ours = 100 * counts.get(concept, 0) / sum(counts.values())
            rows.append((f"{since} to {before}: from u{concept}, %", ours, share))
    return pd.DataFrame(rows, columns=_QUANTITY_COLUMNS)
