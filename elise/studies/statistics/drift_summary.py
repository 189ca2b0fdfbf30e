"""The drift measures of a study, averaged over its repeats."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from elise.base.store import Store
from elise.core.errors import EliseError
from elise.results.drift import drift_measures
from elise.results.recovery import RECOVERED_SHARE
from elise.studies.statistics.stored import choose_runs

_AVERAGED = ("at", "before", "lowest", "recovery_time", "lost_to_twin", "lost_to_bayes")


class DriftSummary(NamedTuple):
    table: pd.DataFrame  # a row for each drift and each value of the `keys`
    keys: list[str]
    runs: pd.DataFrame  # a row for each drift of each run
    dated: bool
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        tables = {"drifts": self.table.to_dict("records"), "runs": self.runs.to_dict("records")}
        return tables | {"notes": self.notes}


def summarise_drifts(
    store: Store,
    by: str | Sequence[str] = (),
    where: Mapping[str, Any] | None = None,
    run_ids: Sequence[int] | None = None,
) -> DriftSummary:
    runs, factors, notes = choose_runs(store, by, where, run_ids)
    measures = drift_measures(store, [run.id for run in runs])
    if measures.empty:
        raise EliseError("These runs have no drift within their streams. See stream.drift_points.")
    measures = factors.table.merge(measures, on="run_id")
    keys = _telling(
        measures, ["data_set", *measures.filter(regex=r"^sweep\."), *factors.conditions]
    )
    groups = measures.groupby([*keys, "drift"], sort=False)
    table = groups[list(_AVERAGED)].mean()
    table["runs"] = groups.size()
    table["never_recovered"] = groups["recovered"].agg(lambda column: column.eq(False).sum())

    notes.append(
        f"Accuracy is {' or '.join(measures['basis'].unique())}. A run has recovered once it is "
        f"back at {RECOVERED_SHARE:.0%} of its accuracy before the first drift. The time is the "
        "mean over the runs that did so before the next drift or the end."
    )
    if (
        measures["recovered"].isna() & measures["before"].notna() & measures["lowest"].notna()
    ).any():
        notes.append("Recovery is left out where never naming a rare class would count as one.")
    if measures["lost_to_twin"].isna().all():
        notes.append("The base has no zero-latency twins. Run again with instant = true for them.")
    return DriftSummary(table.reset_index(), keys, measures, bool(runs[0].row["dated"]), notes)


def _telling(table: pd.DataFrame, columns: list[str]) -> list[str]:
    """Return the method, and each column that tells apart more rows than those before it."""
    keys = ["method"]
    for column in columns:
        if table.groupby([*keys, column]).ngroups > table.groupby(keys).ngroups:
            keys.append(column)
    return keys
