"""What comparisons, drift measures and the papers' tables read from a base."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from elise.base.store import Store

if TYPE_CHECKING:
    import pandas as pd

_CHOSEN = "run_id IN (SELECT value FROM json_each(:runs))"


def _chosen(run_ids: Sequence[int], **others: Any) -> dict[str, Any]:
    return {"runs": json.dumps(list(run_ids)), **others}


def run_rows(store: Store) -> list[dict[str, Any]]:
    return store.rows(
        """SELECT run_id, scenario, study, stream, learner, strategy, seed, repeat, settings,
            record, accuracy, test_accuracy, spent, drift_points, last_at, dated, variant,
            inputs, replay_of, positive, positives, classes, scored, data
        FROM runs ORDER BY run_id"""
    )


def unrepaired_failures(store: Store) -> list[dict[str, Any]]:
    """Return the scenario and variant of each run whose latest attempt failed."""
    return store.rows("SELECT scenario, variant, repeat FROM failures")


def metric_values(
    store: Store, run_ids: Sequence[int], reading: str, metric: str
) -> list[dict[str, Any]]:
    return store.rows(
        f"""SELECT run_id, class, value, reason FROM metrics
        WHERE {_CHOSEN} AND reading = :reading AND metric = :metric""",
        _chosen(run_ids, reading=reading, metric=metric),
    )


def metric_by_block(
    store: Store, run_ids: Sequence[int], reading: str, metric: str, class_name: str | None
) -> list[dict[str, Any]]:
    """Return each run's value of a metric, if it has one, with what it holds on blocks of time."""
    return store.rows(
        f"""SELECT run_id, value, by_block, blocks, data, dated FROM scores JOIN runs USING (run_id)
        WHERE {_CHOSEN} AND reading = :reading AND metric = :metric AND class IS :name
            AND value IS NOT NULL""",
        _chosen(run_ids, reading=reading, metric=metric, name=class_name),
    )


def tests(store: Store, run_ids: Sequence[int]) -> pd.DataFrame:
    """Return the episodes that were tested on held-out examples."""
    return store.frame(
        f"""SELECT run_id, at, test_accuracy AS accuracy, bayes_rate FROM episodes
        WHERE {_CHOSEN} AND test_accuracy IS NOT NULL ORDER BY run_id, at""",
        _chosen(run_ids),
    ).astype(float)


def curves(store: Store, run_ids: Sequence[int]) -> pd.DataFrame:
    """Return the intervals of the prequential curves in which something was scored."""
    return store.frame(
        f"""SELECT run_id, at, accuracy, bayes_rate, scored FROM curves
        WHERE {_CHOSEN} AND scored > 0 ORDER BY run_id, since""",
        _chosen(run_ids),
    ).astype(float)


def arrivals_by_concept(
    store: Store, run_ids: Sequence[int], since: float, before: float
) -> dict[int, int]:
    rows = store.rows(
        f"""SELECT concept, count(*) AS count FROM examples
        WHERE {_CHOSEN} AND arrived_at >= :since AND arrived_at < :before GROUP BY concept""",
        _chosen(run_ids, since=since, before=before),
    )
    return {row["concept"]: row["count"] for row in rows}


def pending_labels(store: Store, run_ids: Sequence[int]) -> list[int]:
    """Return how many labels each run still had out when it ended."""
    rows = store.rows(f"SELECT pending FROM runs WHERE {_CHOSEN}", _chosen(run_ids))
    return [row["pending"] for row in rows]


def scenario_names(store: Store) -> list[str]:
    return [row["scenario"] for row in store.rows("SELECT DISTINCT scenario FROM runs")]
