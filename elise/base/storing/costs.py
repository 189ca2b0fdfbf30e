"""A run's table of costs, as `runs.costs` holds it: [true][predicted], a number or a column."""

import json

import numpy as np

from elise.base import strict_json
from elise.core.arrays import Floats
from elise.metrics.scoring import Scoring


def costs_as_json(scoring: Scoring) -> str | None:
    if scoring.fixed_costs is None:
        return None
    table = scoring.fixed_costs.tolist()
    for (true, predicted), name in scoring.cost_columns.items():
        table[true][predicted] = name
    return json.dumps(table)


def costs_from_json(text: str) -> tuple[Floats, dict[tuple[int, int], str]]:
    """Return the fixed costs, and the columns of those that vary by row."""
    table = strict_json.loads(text)
    fixed, columns = np.zeros((len(table), len(table))), {}
    for true, predicted in np.ndindex(fixed.shape):
        if isinstance(cost := table[true][predicted], str):
            columns[true, predicted] = cost
        else:
            fixed[true, predicted] = cost
    return fixed, columns
