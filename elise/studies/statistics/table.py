"""A table for a paper: a column for each method, and a row for each value of a setting."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from elise.core.errors import EliseError
from elise.results.wording import NONE
from elise.studies.statistics import wording
from elise.studies.statistics.caption import BETTER, OVERSPENT, WORSE, in_bytes, sentences
from elise.studies.statistics.spending import mean_spending, over_budget
from elise.studies.statistics.standings import Standings

_SPREADS = ("interval", "sd")
_MEGABYTE = 1e6


class Cell(NamedTuple):
    text: str
    bold: bool = False
    marks: str = ""


class Row(NamedTuple):
    titles: list[str]
    cells: list[Cell]  # one for each method


@dataclass(frozen=True)
class ScoreTable:
    settings: list[str]
    methods: list[str]
    body: list[Row]
    foot: list[Row]  # ranks and spending, each with one title
    caption: str
    notes: list[str]  # for the author, on how the runs were chosen
    figures: pd.DataFrame  # unrounded, with a row for each cell of the body


def score_table(
    whole: Standings,
    settings: list[str],
    parts: Mapping[tuple[Any, ...], Standings],
    spread: str,
) -> ScoreTable:
    """Lay out a comparison, whose `parts` have one value of each of the `settings`."""
    if spread not in _SPREADS:
        raise EliseError(f"spread is {spread!r}. Give 'interval' or 'sd'.")
    found = {key: _figures(parts[key]) for key in _in_order(parts) if not parts[key].units.empty}
    if not found:
        raise EliseError(wording.verdict(whole))
    figures = pd.concat(found.values(), ignore_index=True)
    figures["overall_rank"] = figures["method"].map(whole.ranks.set_index("method")["mean_rank"])

    style = _Style(whole, figures, spread)
    body = [
        Row([_value(value) for value in key], style.cells(own, whole.methods))
        for key, own in found.items()
    ]
    caption = " ".join(sentences(whole, [parts[key] for key in found], figures, spread))
    notes = [*whole.remarks, *(note for part in parts.values() for note in wording.notes(part))]
    keys = [key for key, own in found.items() for _ in range(len(own))]
    heads = [f"per_{name}" if name in figures else name for name in settings]
    figures = pd.concat([pd.DataFrame(keys, columns=heads), figures], axis=1)
    foot = list(_foot(whole))
    return ScoreTable(
        settings, whole.methods, body, foot, caption, list(dict.fromkeys(notes)), figures
    )


def _in_order(parts: Mapping[tuple[Any, ...], Standings]) -> list[tuple[Any, ...]]:
    """Numbers rise, and names keep the order in which they were run."""
    orders = []
    for column in zip(*parts, strict=True):
        values = list(dict.fromkeys(column))
        orders.append(values if any(isinstance(v, str) for v in values) else sorted(values))
    return sorted(parts, key=lambda key: [o.index(v) for o, v in zip(orders, key, strict=True)])


def _value(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _figures(part: Standings) -> pd.DataFrame:
    table, best = part.ranks.set_index("method").loc[part.methods], part.best
    rival = part.against or best

    def standing(method: str) -> str:
        if rival is not None and part.beats(rival, method):
            return "worse"
        won = rival is not None and part.beats(method, rival) and method not in part.overspent
        return "better" if won else ""

    figures = pd.DataFrame(
        {
            "metric": part.metric,
            **{name: table[name] for name in ("mean", "low", "high")},
            "margin": table.index.map(part.margin),
            "sd": part.units.std(),
            "n": len(part.units),
            "unit": part.unit,
            "mean_rank": table["mean_rank"],
            "best": table["mean"].eq(table["mean"].get(best)) & ~table.index.isin(part.overspent),
            "against": rival,
            "p_holm": part.pairs_with(rival)["p_holm"],
            "significantly": table.index.map(standing),
        },
        index=table.index,
    )
    return figures.join(table.filter(["spent", "budget", "overspent"])).reset_index()


class _Style:
    """Writes the cells of one table, all with the same decimals."""

    def __init__(self, whole: Standings, figures: pd.DataFrame, spread: str) -> None:
        self._spread = spread
        self._scale = 100 if whole.is_share else 1 / _MEGABYTE if in_bytes(whole) else 1
        usual = self._scale * figures["mean"].abs().quantile(0.9)
        digits = 1 if whole.is_share else _decimals(usual, 3)
        # Enough for the usual spread not to round to nothing
        usual_spread = self._scale * self._spreads(figures).dropna().median()
        self._digits = min(max(digits, _decimals(usual_spread, 1)), digits + 2)

    def cells(self, figures: pd.DataFrame, methods: Sequence[str]) -> list[Cell]:
        best = set(map(self._number, figures["mean"][figures["best"]]))
        cells = dict.fromkeys(methods, Cell(NONE))
        for row, spread in zip(figures.to_dict("records"), self._spreads(figures), strict=True):
            mean, overspent = self._number(row["mean"]), row.get("overspent", False)
            text = mean if math.isnan(spread) else f"{mean} ± {self._number(spread)}"
            marks = {"worse": WORSE, "better": BETTER}.get(row["significantly"], "")
            if overspent:
                marks += OVERSPENT
            cells[row["method"]] = Cell(text, mean in best and not overspent, marks)
        return list(cells.values())

    def _spreads(self, figures: pd.DataFrame) -> pd.Series:
        return figures["sd" if self._spread == "sd" else "margin"]

    def _number(self, value: float) -> str:
        return f"{self._scale * value:z,.{self._digits}f}".replace("-", "−")


def _decimals(size: float, n_figures: int) -> int:
    """Return the decimals that show so many significant figures of a number.

    >>> _decimals(0.912, 3), _decimals(1234.5, 3), _decimals(0.04, 1)
    (3, 0, 2)
    """
    if not 1e-9 < size < math.inf:
        return n_figures - 1
    return max(0, n_figures - 1 - math.floor(math.log10(size)))


def _foot(whole: Standings) -> Iterator[Row]:
    if whole.units.empty:
        return
    ranks = whole.ranks.set_index("method").loc[whole.methods]
    marks = [OVERSPENT if method in whole.overspent else "" for method in whole.methods]
    if len(ranks) > 1 and not whole.on_different_data:
        first = ranks["mean_rank"].drop(list(whole.overspent)).min()
        cells = [
            Cell(f"{rank:.2f}", rank == first and not (mark or whole.too_close), mark)
            for rank, mark in zip(ranks["mean_rank"], marks, strict=True)
        ]
        yield Row(["Mean rank"], cells)
    if whole.buys_labels:
        yield from _spending(whole)


def _spending(whole: Standings) -> Iterator[Row]:
    """Where the budget is swept there is a row for each, since their mean would say little."""

    def bought(runs: pd.DataFrame) -> list[Cell]:
        shares = mean_spending(runs)["spent"].reindex(whole.methods)
        over = set(over_budget(runs, whole.conditions)["method"]) & set(whole.overspent)
        return [Cell(_per_cent(s), marks=OVERSPENT if m in over else "") for m, s in shares.items()]

    budgets = whole.used.groupby("method")["budget"]
    if budgets.nunique().max() > 1:
        for budget, runs in whole.used.groupby("budget"):
            yield Row([f"Bought (%), budget {_per_cent(budget)}"], bought(runs))
    else:
        yield Row(["Bought (%)"], bought(whole.used))
        yield Row(["Budget (%)"], [Cell(_per_cent(b)) for b in budgets.first()[whole.methods]])


def _per_cent(share: float) -> str:
    return NONE if math.isnan(share) else f"{100 * share:.{max(1, _decimals(100 * share, 2))}f}"
