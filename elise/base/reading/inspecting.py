"""What `elise inspect` reads from a base, beside the sums in `aggregates`."""

from typing import Any, TypeAlias

from elise.base.store import Store

Row: TypeAlias = dict[str, Any]


def studies(store: Store) -> list[Row]:
    """Return a row for each study, which is what one command or one resumed sweep stored."""
    return store.rows(
        """SELECT study, min(scenario) AS scenario, count(*) AS runs, min(run_id) AS first_run,
            max(run_id) AS last_run, count(DISTINCT variant) AS variants,
            sum(record = 'summary') AS summaries,
            min(accuracy) AS lowest_accuracy, max(accuracy) AS highest_accuracy
        FROM runs GROUP BY study ORDER BY first_run"""
    )


def latest_runs(store: Store, study: str | None, last_run: int, limit: int | None) -> list[Row]:
    return store.rows(
        """SELECT run_id, study, scenario, stream, learner, strategy, variant, seed, repeat, record,
            replay_of, examples, arrived, accuracy, observed_accuracy, test_accuracy
        FROM runs WHERE run_id <= :last AND (:study IS NULL OR study = :study)
        ORDER BY run_id DESC LIMIT :limit""",
        {"study": study, "last": last_run, "limit": -1 if limit is None else limit},
    )[::-1]


def metrics(store: Store, run_id: int) -> list[Row]:
    return store.rows("SELECT * FROM scores WHERE run_id = ? ORDER BY position", (run_id,))


def curve(store: Store, run_id: int) -> list[Row]:
    return store.rows("SELECT * FROM curve_counts WHERE run_id = ? ORDER BY point", (run_id,))


def example(store: Store, run_id: int, example_id: int) -> Row | None:
    """Return a row of `examples`, with its probabilities and its deliveries."""
    where, key = "WHERE run_id = ? AND example_id = ?", (run_id, example_id)
    for row in store.rows(f"SELECT * FROM examples {where}", key):
        chances = store.rows(f"SELECT class, probability FROM probabilities {where}", key)
        return row | {
            "probabilities": {chance["class"]: chance["probability"] for chance in chances},
            "deliveries": store.rows(f"SELECT * FROM deliveries {where} ORDER BY arrived_at", key),
        }
    return None


def episode_after(store: Store, run_id: int, time: float) -> float | None:
    query = "SELECT min(at) AS at FROM episodes WHERE run_id = ? AND at > ?"
    return store.rows(query, (run_id, time))[0]["at"]


def episodes_until(store: Store, run_id: int, time: float) -> int:
    """Count the episodes up to and including a time, which gives the last of them its number."""
    query = "SELECT count(*) AS count FROM episodes WHERE run_id = ? AND at <= ?"
    return store.rows(query, (run_id, time))[0]["count"]


def purged_ids(store: Store, run_id: int) -> dict[float, set[int]]:
    """Return the examples that were purged, by the time of the episode."""
    purged: dict[float, set[int]] = {}
    query = "SELECT purged_at, example_id FROM purges WHERE run_id = ?"
    with store.cursor(query, (run_id,)) as rows:
        for purged_at, example_id in rows:
            purged.setdefault(purged_at, set()).add(example_id)
    return purged
