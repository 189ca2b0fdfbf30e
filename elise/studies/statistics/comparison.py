"""The outcome of comparing methods: their standings, and the words for them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from elise.core.errors import EliseError, suggest
from elise.results.runs import ABSENT
from elise.studies.statistics import wording
from elise.studies.statistics.design import group_column
from elise.studies.statistics.standings import Standings


class Comparison(Standings):
    """The outcome of a comparison: `.ranks`, `.pairs`, `.friedman`, `.verdict` and `.notes`."""

    @property
    def verdict(self) -> str:
        return wording.verdict(self)

    @property
    def notes(self) -> list[str]:
        return [*self.remarks, *wording.notes(self)]

    def per(self, setting: str) -> dict[Any, Comparison]:
        """Return a separate comparison for each value of a condition, or of a table of them."""
        columns = [key for key in self.conditions if f".{setting}." in f".{key}."]
        if setting == "stream":
            columns = ["data_set", *columns]
        if group_column(setting) in self.scores:
            columns = [group_column(setting)]
        if not columns:
            raise EliseError(
                f"These runs cannot be split by {setting!r}. "
                + suggest(setting, ["stream", *self.conditions])
            )
        conditions = [key for key in self.conditions if key not in columns]
        return {
            _title(columns, values): replace(
                self,
                scores=rows,
                conditions=conditions,
                against=self.against if self.against in set(rows.dropna()["method"]) else None,
                remarks=(),
            )
            for values, rows in self.scores.groupby(columns, sort=False)
        }

    def as_dict(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "positive": self.positive,
            "lower_is_better": self.lower_is_better,
            "by": list(self.by),
            "conditions": list(self.conditions),
            "unit": self.unit,
            "units": len(self.units),
            "alpha": self.alpha,
            "verdict": self.verdict,
            "ranks": self.ranks.to_dict("records"),
            "friedman": self.friedman._asdict(),
            "pairs": self.pairs.to_dict("records"),
            "missing": self.missing.to_dict("records"),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        table = self.ranks.to_string(index=False, float_format="{:.4f}".format, na_rep="-")
        return "\n".join([self.verdict, table, *self.notes])


def _title(columns: list[str], values: tuple[Any, ...]) -> Any:
    if len(values) == 1:
        return values[0]
    given = [(key, value) for key, value in zip(columns, values, strict=True) if value != ABSENT]
    return ", ".join(f"{key.rpartition('.')[2]}={value}" for key, value in given) or ABSENT
