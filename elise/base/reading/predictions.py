"""What a stored run predicted, and what it had to go on, as arrays in stream order."""

import numpy as np

from elise.base.reading.aggregates import Lives, numbers
from elise.base.store import Store
from elise.base.storing.attributes import quoted
from elise.core.arrays import Floats


def probabilities(store: Store, lives: Lives) -> Floats | None:
    """Return [example, class], with NaN for an example that has none, or None if none has any."""
    query = "SELECT belief_id, code, probability FROM beliefs WHERE run_id = ?"
    ids, codes, values = numbers(store, query, (lives.run["run_id"],))
    if not len(ids):
        return None
    beliefs = np.zeros((int(ids.max()) + 2, len(lives.classes)))
    beliefs[ids.astype(int), codes.astype(int)] = values
    beliefs[-1] = np.nan
    return beliefs[np.nan_to_num(lives["belief_id"], nan=-1).astype(int)]


def numeric_attribute(store: Store, lives: Lives, name: str) -> Floats | None:
    """Return an attribute's values, or None if the run has no such attribute."""
    view = quoted(lives.run["attributes_view"])
    with store.cursor(f"SELECT * FROM {view} LIMIT 0") as rows:
        if name not in [column[0] for column in rows.description]:
            return None
    return lives.attribute(name, len(lives.streamed))
