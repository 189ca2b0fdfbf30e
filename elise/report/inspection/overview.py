"""What a base holds."""

import json
from dataclasses import dataclass

from elise.base.reading import inspecting
from elise.base.reading.aggregates import failure_groups
from elise.base.reading.inspecting import Row
from elise.base.store import Store
from elise.core.errors import EliseError, suggest


@dataclass(frozen=True)
class Overview:
    """The lists hold the latest studies and runs. The counts cover them all."""

    n_studies: int
    n_runs: int
    n_failed: int
    studies: list[Row]
    runs: list[Row]
    failures: list[Row]  # counted by scenario and error


def overview(store: Store, study: str | None, limit: int | None) -> Overview:
    studies = inspecting.studies(store)
    if study is not None:
        names = [row["study"] or "" for row in reversed(studies)]
        studies = [row for row in studies if row["study"] == study]
        if not studies:
            raise EliseError(f"The base has no study {study!r}. {suggest(study, names)}")
    last_run = max((row["last_run"] for row in studies), default=0)  # more may be coming in
    runs, failures = inspecting.latest_runs(store, study, last_run, limit), failure_groups(store)
    for row in (*runs, *failures):
        row["variant"] = json.loads(row["variant"] or "{}")
    latest = slice(None if limit is None else -limit, None)
    return Overview(
        n_studies=len(studies),
        n_runs=sum(row["runs"] for row in studies),
        n_failed=sum(row["runs"] for row in failures),
        studies=studies[latest],
        runs=runs,
        failures=failures[latest],
    )
