"""Comparing the runs of a base."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from elise.base.reading.aggregates import reevaluated
from elise.base.reading.study_queries import curves, unrepaired_failures
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.core.words import counted, listed
from elise.metrics.names import WITH_CLASS
from elise.results.runs import StoredRun, current, stored_runs
from elise.studies.statistics.comparison import Comparison
from elise.studies.statistics.design import Factors, data_set_of, read_design
from elise.studies.statistics.detectors import read_detections
from elise.studies.statistics.headline import headline, shared_metric
from elise.studies.statistics.pairing import Pairing
from elise.studies.statistics.scores import read_scores
from elise.studies.statistics.spending import read_spending
from elise.studies.stored_runs import matching


def compare_runs(
    store: Store,
    by: str | Sequence[str] = (),
    metric: str | None = None,
    where: Mapping[str, Any] | None = None,
    run_ids: Sequence[int] | None = None,
    against: str | None = None,
    alpha: float = 0.05,
) -> Comparison:
    """Compare the methods that the settings `by` make; by default, learners and strategies."""
    runs, factors, remarks = choose_runs(store, by, where, run_ids)
    metric = metric or headline(runs) or shared_metric(store, runs)
    scores = read_scores(store, runs, metric)
    table = factors.table.assign(score=factors.table["run_id"].map(scores.values))
    table = table.join(read_spending(store, runs), on="run_id")
    pairing = Pairing(runs, factors.conditions, scores.fixed)
    table = pairing.without_edited(table)
    if scores.of_scored_rows:
        table = pairing.on_shared_rows(table, metric, partial(curves, store))
    return Comparison(
        scores=table,
        metric=metric,
        by=factors.by,
        conditions=factors.conditions,
        lower_is_better=scores.lower_is_better,
        against=None if against is None else str(against),
        alpha=alpha,
        remarks=[*remarks, *pairing.remarks],
        caveats=scores.remarks,
        positive=scores.positive,
        lineages=pairing.lineages(table),
        fixed=pairing.fixed,
        unpaired=pairing.unpaired(table),
        runs=runs,
        run_detections=read_detections(store, runs),
        run_bins=_bins(store, runs, metric, scores.positive),
    )


def _bins(
    store: Store, runs: Sequence[StoredRun], metric: str, positive: str | None
) -> pd.DataFrame:
    name, _, class_name = metric.partition(":")
    of_class = (class_name or positive) if name in WITH_CLASS else None
    ids, bins, values = reevaluated(store, [run.id for run in runs], name, of_class)
    table = pd.DataFrame({"run_id": ids.astype(int), "bin": bins.astype(int), "value": values})
    return table.pivot(index="run_id", columns="bin", values="value")


def choose_runs(
    store: Store,
    by: str | Sequence[str],
    where: Mapping[str, Any] | None,
    run_ids: Sequence[int] | None,
) -> tuple[list[StoredRun], Factors, list[str]]:
    """Return the runs to compare and their factors, with sentences on what was left out."""
    by, where = [by] if isinstance(by, str) else list(by), where or {}
    found = matching(stored_runs(store, run_ids), where)
    if not found:
        raise EliseError("There are no runs to compare. Run a scenario first.")
    found = [run for run in found if run.row["replay_of"] is None] or found
    runs = found
    remarks: list[str] = []
    if not {"scenario", "run_id"} & {*by, *where}:
        runs, remarks = _one_study(found, by)

    real = [run for run in runs if not run.instant]
    if "instant" not in {*by, *where} and len(real) < len(runs) and (by or _vary(real)) and real:
        twins = counted(len(runs) - len(real), "twin")
        runs = real
        remarks.append(f"Left out {twins} with instant labels. To see them, compare by instant.")
    if run_ids is None and not {"scenario", "study", "run_id"} & {*by, *where}:
        runs, left_out = _latest_sweep(runs, by)
        remarks += left_out
    factors = read_design(runs, by)
    kept = current(runs, factors.table.set_index("run_id")["method"].to_dict())
    remarks += kept.remarks
    if len(kept.runs) < len(runs):
        runs = sorted(kept.runs, key=lambda run: run.id)
        factors = read_design(runs, by)
    if factors.confounded:
        remarks.append(
            f"The methods also differ in {listed(factors.confounded)}, "
            "whose effect cannot be told from theirs."
        )
    if changed := _changed_files(runs):
        remarks.append(f"Not all of these runs read the same contents of {listed(changed)}.")
    scenarios = {run.row["scenario"] for run in runs}
    if failed := [row for row in unrepaired_failures(store) if row["scenario"] in scenarios]:
        remarks.append(
            f"{counted(len(failed), 'run')} of this scenario failed (see the table failures): "
            f"{listed(dict.fromkeys(row['variant'] for row in failed), '; ')}."
        )
    return runs, factors, remarks


def _latest_sweep(runs: list[StoredRun], by: Sequence[str]) -> tuple[list[StoredRun], list[str]]:
    """A sweep that was run again with another setting is not pooled with what it replaced."""
    study = runs[-1].row["study"]
    own = [run for run in runs if run.row["study"] == study]
    if len(own) == len(runs) or not own[-1].labels or not _comparable(own, by):
        return runs, []
    others = dict.fromkeys(run.row["study"] for run in runs if run.row["study"] != study)
    return own, [
        f"These are the runs of the latest sweep, {study}. The base also holds {listed(others)}; "
        "pick one by a filter on study, or take them together by a filter on scenario."
    ]


def _changed_files(runs: Sequence[StoredRun]) -> list[str]:
    versions = {version for run in runs for version in run.files.items()}
    return sorted(path for path, n in Counter(path for path, _ in versions).items() if n > 1)


def _one_study(runs: list[StoredRun], by: Sequence[str]) -> tuple[list[StoredRun], list[str]]:
    """Of several scenarios, take the latest that holds something to compare."""
    names = list(dict.fromkeys(run.row["scenario"] for run in reversed(runs)))
    if len(names) == 1:
        return runs, []
    candidates = list(_candidates(runs, names))
    chosen = next((some for some in candidates if _comparable(some, by)), candidates[0])
    taken = list(dict.fromkeys(run.row["scenario"] for run in chosen))
    others = [name for name in names if name not in taken]
    remark = f"These are the runs of {listed(taken)}."
    if others:
        remark += f" The base also holds {listed(others)}; pick one by a filter on scenario."
    return chosen, [remark]


def _candidates(runs: list[StoredRun], names: list[str]) -> Iterator[list[StoredRun]]:
    for name in names:
        own = [run for run in runs if run.row["scenario"] == name]
        yield own
        if not _vary(own):  # perhaps each method has a scenario file of its own
            yield [run for run in runs if data_set_of(run) == data_set_of(own[0])]


def _comparable(runs: list[StoredRun], by: Sequence[str]) -> bool:
    try:
        return read_design(runs, by).table["method"].nunique() > 1
    except EliseError:  # these runs lack a setting of `by`
        return False


def _vary(runs: Sequence[StoredRun]) -> bool:
    return len({run.flat for run in runs}) > 1
