"""What each method spent on labels, and whether it kept to its budget."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from elise.base.reading.tables import table_rows
from elise.base.store import Store
from elise.results.runs import StoredRun, under

LEEWAY = 0.1  # of the budget; a manager that aims at it misses by less on all but short streams


class Excess(NamedTuple):
    """Shares of the offered labels."""

    spent: float
    budget: float


def read_spending(store: Store, runs: Sequence[StoredRun]) -> pd.DataFrame:
    """Return, by run id: offered, spent, budget, and a number for the settings of [active]."""
    if all(run.row["strategy"] is None for run in runs):
        return pd.DataFrame(index=[run.id for run in runs])
    rows = table_rows(store, "runs", [run.id for run in runs])
    table = pd.DataFrame(rows).set_index("run_id")[["offered", "spent", "budget"]].astype(float)
    buyers: dict[frozenset, int] = {}
    for_run = {}
    for run in runs:
        active = frozenset(item for item in run.flat if under(item[0], ["active"]))
        for_run[run.id] = buyers.setdefault(active, len(buyers))
    return table.assign(buyer=pd.Series(for_run))


def mean_spending(scores: pd.DataFrame) -> pd.DataFrame:
    """Return, by method, the share of the offered labels that it bought, and its budget."""
    shares = scores.assign(spent=scores["spent"] / scores["offered"])
    return shares.groupby("method")[["spent", "budget"]].mean()


def over_budget(scores: pd.DataFrame, conditions: Sequence[str]) -> pd.DataFrame:
    """Return a row for each method and condition in which it overspent, the worst first.

    `unfair` is false where all methods bought in one way and about as much, as when learners are
    compared under one strategy.
    """
    places = ["data_set", *conditions]
    columns = ["offered", "spent", "budget", "buyer"]
    table = scores.groupby([*places, "method"], as_index=False, sort=False)[columns].mean()
    rivals = table.groupby(places, sort=False)
    unlike = rivals["spent"].transform("max") > (1 + LEEWAY) * rivals["spent"].transform("min")
    table["unfair"] = unlike | (rivals["buyer"].transform("nunique") > 1)
    allowed = table["budget"] * table["offered"]
    table["excess"] = (table["spent"] - allowed) / allowed.clip(lower=1)
    over = table[(table["excess"] > LEEWAY) & (table["spent"] > allowed + 1)]  # labels come whole
    over = over.assign(spent=over["spent"] / over["offered"])
    return over.sort_values("excess", ascending=False)[["method", "spent", "budget", "unfair"]]
