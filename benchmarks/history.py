"""What `--history` adds to a run of a million rows, beside DuckDB's window query on one thread."""

from collections.abc import Iterator

import duckdb
import numpy as np
import pandas as pd

from benchmarks.timing import Row, best_of, show
from elise.lifecycle.engine import LifeCycle
from elise.scenario.loading import load_scenario
from elise.scenario.planning import build_plan

N_ROWS, DAYS, SPAN = 1_000_000, 365, 90

# A label counts from its arrival until its row leaves the span, so a running sum gives the counts.
AS_OF = f"""
WITH events AS (
    SELECT card, day AS moment, 0 AS turn, id, 0 AS fraud, 0 AS ok FROM log
    UNION ALL SELECT card, known, 1, NULL, y, 1 - y FROM log WHERE known < day + {SPAN}
    UNION ALL SELECT card, day + {SPAN}, 1, NULL, -y, y - 1 FROM log WHERE known < day + {SPAN}
)
SELECT id, (sum(fraud) OVER past)::INTEGER AS fraud, (sum(ok) OVER past)::INTEGER AS ok FROM events
WINDOW past AS (PARTITION BY card ORDER BY moment, turn ROWS UNBOUNDED PRECEDING)
QUALIFY id IS NOT NULL
"""
# The usual query is less work, as it counts labels that have not come yet.
LEAKY = f"""
SELECT id, (sum(y) OVER past)::INTEGER AS fraud, (sum(1 - y) OVER past)::INTEGER AS ok FROM log
WINDOW past AS (PARTITION BY card ORDER BY day RANGE BETWEEN {SPAN} PRECEDING AND 1e-9 PRECEDING)
"""


class Idle:
    """Learns nothing, and keeps what it is shown."""

    form, uses_examples, uses_sql = "codes", False, False

    def __init__(self) -> None:
        self.shown: list[np.ndarray] = []

    def learn(self, batch: object) -> None:
        pass

    def classify(self, features: np.ndarray) -> np.ndarray:
        self.shown.append(features)
        return np.zeros(len(features), int)


def _log(n_cards: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    days = np.sort(rng.uniform(0, DAYS, N_ROWS))
    columns = {"card": 10**12 + 7919 * rng.integers(n_cards, size=N_ROWS), "day": days}
    columns |= {"known": days + rng.exponential(20, N_ROWS), "x": rng.normal(size=N_ROWS)}
    return pd.DataFrame(columns | {"y": (rng.random(N_ROWS) < 0.02).astype(int)})


def _play(log: pd.DataFrame, history: str | None) -> Idle:
    stream = {"file": log, "time": "day", "label_time": "known", "ignore": "card"}
    scenario = {"stream": stream | {"history": history}, "learner": Idle, "record": "summary"}
    plan = build_plan(load_scenario(scenario))
    LifeCycle(plan).run()
    return plan.learner


def _rows_for(n_cards: int) -> Iterator[Row]:
    log, history = _log(n_cards), f"card={SPAN}"
    database = duckdb.connect(config={"threads": 1})
    database.from_df(log.assign(id=log.index)).create("log")

    theirs = database.sql(AS_OF).df().sort_values("id")[["ok", "fraud"]].to_numpy()
    ours = np.concatenate(_play(log, history).shown)[:, 1:]
    if not np.array_equal(ours, theirs[-len(ours) :]):  # the first rows are cold
        raise SystemExit("The counts differ from DuckDB's.")

    added = best_of(lambda: _play(log, history), 5) - best_of(lambda: _play(log, None), 5)
    work = f"history of a million rows, {log['card'].nunique():,} keys"
    for beside, query in (("the same counts", AS_OF), ("ignoring label times", LEAKY)):
        cost = best_of(lambda query=query: database.sql(query).fetchnumpy())
        yield Row(work, f"DuckDB, {beside}", added, cost, target=1)


def rows() -> Iterator[Row]:
    for n_cards in (20_000, 5_000_000):
        yield from _rows_for(n_cards)


if __name__ == "__main__":
    show(rows())
