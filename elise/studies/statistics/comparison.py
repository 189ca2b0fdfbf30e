"""The outcome of comparing methods: their standings, and the words for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from elise.core.errors import EliseError, suggest
from elise.core.words import listed
from elise.results.runs import ABSENT, StoredRun
from elise.studies.statistics import formats, wording
from elise.studies.statistics.design import group_column, read_design
from elise.studies.statistics.detectors import mean_detections
from elise.studies.statistics.standings import Standings
from elise.studies.statistics.table import ScoreTable, score_table
from elise.studies.stored_runs import full_key, groups_of


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Standings):
    """The outcome of `Result.compare`: `ranks`, `pairs`, `friedman`, `verdict` and `notes`.

    The examples here go on from that of `Result.compare`.

    >>> comparison.ranks["method"].tolist()
    ['tree', 'majority']
    >>> tests = comparison.pairs[["first", "second", "difference", "significant"]]
    """

    runs: Sequence[StoredRun] = ()
    run_detections: pd.DataFrame = field(default_factory=pd.DataFrame)  # by run id
    run_bins: pd.DataFrame = field(default_factory=pd.DataFrame)  # by run id, a column for each

    @property
    def verdict(self) -> str:
        """The outcome in plain words.

        >>> comparison.verdict
        'tree ranks first on roc_auc ...'
        """
        return wording.verdict(self)

    @property
    def notes(self) -> list[str]:
        """Sentences on how the runs were chosen, and on what limits the verdict.

        >>> text = " ".join([comparison.verdict, *comparison.notes])
        """
        return [*self.remarks, *self.caveats, *wording.notes(self)]

    @property
    def detections(self) -> pd.DataFrame:
        """By method, the mean alarms, detection_delay, missed_drifts and false_alarms of a run.

        >>> comparison.detections.empty  # these runs have no detector
        True
        """
        own = self._of_used(self.run_detections)
        return own if own.empty else mean_detections(own, self._method_by_run)

    @property
    def reevaluations(self) -> pd.DataFrame:
        """By method, the mean of the metric in each bin of the wait for a label.

        >>> comparison.reevaluations.empty  # these runs did not set metrics.reevaluate
        True
        """
        own = self._of_used(self.run_bins)
        own = own.dropna(axis=1, how="all")
        if own.empty or own.isna().any(axis=None):  # their bins differ
            return pd.DataFrame()
        return own.groupby(self._method_by_run, sort=False).mean()

    @property
    def _method_by_run(self) -> pd.Series:
        return self.used.set_index("run_id")["method"]

    def _of_used(self, table: pd.DataFrame) -> pd.DataFrame:
        return table if table.empty else table[table.index.isin(self.used["run_id"])]

    def marked(self, method: str) -> str:
        """Return a method's name as it stands beside its score, with a mark if it overspent.

        >>> comparison.marked("tree")
        'tree'
        """
        return wording.marked(method, method in self.overspent)

    def per(self, *settings: str) -> dict[Any, Comparison]:
        """Return a separate comparison for each value of a setting, or of a table of them.

        With several settings, each key is a tuple of their values.

        >>> len(comparison.per("verification.mean"))
        2
        """
        parts = self.parts(settings)
        return {key[0]: part for key, part in parts.items()} if len(settings) == 1 else parts

    def parts(self, settings: Sequence[str]) -> dict[tuple[Any, ...], Comparison]:
        """Return the same with tuples as keys, however many settings there are.

        >>> list(comparison.parts([]))
        [()]
        """
        if not settings:
            return {(): replace(self, remarks=())}
        whole = self.apart_from(settings)
        columns = [whole._columns(setting) for setting in settings]
        every = list(dict.fromkeys(column for own in columns for column in own))
        conditions = [key for key in whole.conditions if key not in every]
        parts = {}
        for values, rows in whole.scores.groupby(every, sort=False):
            found = dict(zip(every, values, strict=True))
            key = tuple(_title({column: found[column] for column in own}) for own in columns)
            scored = set(rows["method"][rows["score"].notna()])
            against = whole.against if whole.against in scored else None
            parts[key] = replace(
                whole, scores=rows, conditions=conditions, against=against, remarks=(), caveats=()
            )
        return parts

    def apart_from(self, settings: Sequence[str]) -> Comparison:
        """Return the comparison in which none of these settings is part of what makes a method.

        >>> comparison.apart_from(["verification.mean"]).methods
        ['majority', 'tree']
        """
        groups = ["stream", *groups_of(self.runs)]
        own = [name for name in settings if name not in groups and not self._keys(name)]
        if not (own and self.runs):
            return self
        factors = read_design(self.runs, self.by, [full_key(name, self.runs) for name in own])
        measured = self.scores.drop(columns=factors.table.columns.drop("run_id"), errors="ignore")
        scores = factors.table.merge(measured, on="run_id")
        return replace(self, scores=scores, by=factors.by, conditions=factors.conditions)

    def to_latex(self, per: str | Sequence[str] = (), spread: str = "interval") -> str:
        """Return a table for a paper, with a column for each method. It needs `booktabs`.

        `per` names one or two settings, whose values are the rows. `spread` is "interval" or "sd".

        >>> "toprule" in comparison.to_latex(per="verification.mean")
        True
        """
        return formats.latex(self.table(per, spread))

    def to_markdown(self, per: str | Sequence[str] = (), spread: str = "interval") -> str:
        """Return the table of `to_latex` as Markdown.

        >>> table = comparison.to_markdown(per="verification.mean", spread="sd")
        """
        return formats.markdown(self.table(per, spread))

    def to_csv(self, per: str | Sequence[str] = ()) -> str:
        """Return the figures behind that table, unrounded, with a line for each cell.

        >>> len(comparison.to_csv(per="verification.mean").splitlines())  # a header and four cells
        5
        """
        return formats.csv(self.table(per))

    def table(self, per: str | Sequence[str] = (), spread: str = "interval") -> ScoreTable:
        """Return the table before it is written. Its `.figures` are a DataFrame.

        >>> len(comparison.table(per="verification.mean").figures)
        4
        """
        settings = [per] if isinstance(per, str) else list(per)
        if len(settings) > 2 or len(set(settings)) < len(settings):
            raise EliseError(f"A table is split by one or two settings, not by {listed(settings)}.")
        whole = self.apart_from(settings)
        return score_table(whole, settings, whole.parts(settings), spread)

    def _keys(self, setting: str) -> list[str]:
        return [key for key in self.conditions if f".{setting}." in f".{key}."]

    def _columns(self, setting: str) -> list[str]:
        if group_column(setting) in self.scores:
            return [group_column(setting)]
        if setting == "stream":
            return ["data_set", *self._keys(setting)]
        if columns := self._keys(setting):
            return columns
        raise EliseError(
            f"These runs cannot be split by {setting!r}. "
            + suggest(setting, ["stream", *self.conditions])
        )

    def as_dict(self) -> dict[str, Any]:
        """Return what `elise compare --json` prints.

        >>> comparison.as_dict()["metric"]
        'roc_auc'
        """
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
            "detections": self.detections.to_dict("index"),
            "reevaluations": {name: list(row) for name, row in self.reevaluations.iterrows()},
            "missing": self.missing.to_dict("records"),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        table = self.ranks.to_string(index=False, float_format="{:.4f}".format, na_rep="-")
        return "\n".join([self.verdict, table, *self.notes])


def _title(values: dict[str, Any]) -> Any:
    if len(values) == 1:
        return next(iter(values.values()))
    words = [
        str(value) if key == "data_set" else f"{key.rpartition('.')[2]}={value}"
        for key, value in values.items()
        if value != ABSENT
    ]
    return ", ".join(words) or ABSENT
