"""The setting metrics.costs: a table by class, or the costs of a miss and of a false alarm."""

import math
from numbers import Real
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Discriminator, Tag

from elise.core.arrays import Floats
from elise.scenario.conditions import code_of

Cost: TypeAlias = float | str  # a number, or the name of a column
_SHORT_FORM = "should be the cost of a miss and of a false alarm, such as 'amount,5', or a table"


def _short_form(value: Any) -> Any:
    """
    >>> _short_form("amount, 5"), _short_form((100, "fee"))
    (['amount', 5.0], [100.0, 'fee'])
    """
    if isinstance(value, dict):
        return value
    pair = value.split(",") if isinstance(value, str) else value
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise ValueError(_SHORT_FORM)
    return [_cost(each) for each in pair]


def _cost(value: Any) -> Cost:
    if isinstance(value, bool) or not isinstance(value, str | Real) or not str(value).strip():
        raise ValueError(_SHORT_FORM)
    try:
        number = float(value)
    except ValueError:
        return str(value).strip()
    if not 0 <= number < math.inf:
        raise ValueError("a miss and a false alarm should each cost zero or more")
    return number


Costs = Annotated[
    Annotated[dict[str, dict[str, Cost]], Tag("[table]")] | Annotated[list[Cost], Tag("[pair]")],
    Discriminator(lambda value: "[table]" if isinstance(value, dict) else "[pair]"),
    BeforeValidator(_short_form),
]


def cost_columns(costs: Costs | None) -> list[str]:
    """Return the columns of the stream that hold costs."""
    if isinstance(costs, dict):
        costs = [cell for row in costs.values() for cell in row.values()]
    return list(dict.fromkeys(cell for cell in costs or () if isinstance(cell, str)))


def cost_table(
    costs: Costs | None, classes: tuple[str, ...], positive: int | None
) -> tuple[Floats | None, dict[tuple[int, int], str]]:
    """Return the fixed costs by true and predicted class, and the columns of those that vary."""
    if costs is None:
        return None, {}
    fixed, by_row = np.zeros((len(classes), len(classes))), {}
    for cell, cost in _cells(costs, classes, positive).items():
        if isinstance(cost, str):
            by_row[cell] = cost
        else:
            fixed[cell] = cost
    return fixed, by_row


def _cells(
    costs: Costs, classes: tuple[str, ...], positive: int | None
) -> dict[tuple[int, int], Cost]:
    cells = {}
    if isinstance(costs, dict):
        for true, row in costs.items():
            code = code_of(true, classes, "metrics.costs")
            for predicted, cost in row.items():
                cells[code, code_of(predicted, classes, f"metrics.costs.{true}")] = cost
        return cells
    assert positive is not None
    for other in range(len(classes)):
        if other != positive:
            cells[positive, other], cells[other, positive] = costs
    return cells
