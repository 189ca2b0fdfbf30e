"""Evaluating learners on a log."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elise.api.result import Result
from elise.api.running import DEFAULT_BASE
from elise.base.store import Store
from elise.metrics.tally import METRICS, PER_CLASS
from elise.studies.evaluation.design import Design, design
from elise.studies.evaluation.outcome import outcomes
from elise.studies.evaluation.scenario_file import write_scenario
from elise.studies.evaluation.verdict import verdict
from elise.studies.sweeping.running import Progress, run_variants

if TYPE_CHECKING:
    import pandas as pd


class Evaluation(Result):
    """The runs asked for, then their instant-label twins, the baselines and any mature variants."""

    def __init__(self, store: Store, run_ids: Sequence[int], design: Design) -> None:
        super().__init__(store, run_ids)
        self.scenario = design.scenario
        self.reading = design.stream.reading
        self.strongest_columns = design.strongest
        self.maturity = design.maturity
        self.outcomes = outcomes(store, design.entries, run_ids)
        self.verdict = "\n\n".join(verdict(design, self.outcomes))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each learner and kind of labels, with the true reading of each metric."""
        import pandas as pd

        stored = {score.metric for outcome in self.outcomes for score in outcome.scores["true"]}
        metrics = [metric for metric in METRICS if metric in stored and metric not in PER_CLASS]
        rows = [
            {"learner": outcome.learner, "labels": outcome.labels, "run_id": outcome.run_ids[0]}
            | {metric: outcome.value(metric) for metric in metrics}
            | {"coverage": outcome.score("accuracy").coverage}
            | {"observed_accuracy": outcome.value("accuracy", "observed")}
            for outcome in self.outcomes
        ]
        return pd.DataFrame(rows).astype(dict.fromkeys([*metrics, "observed_accuracy"], float))

    def as_dict(self) -> dict[str, Any]:
        return {
            "base": self.store.path,
            "reading": asdict(self.reading),
            "strongest_columns": [asdict(column) for column in self.strongest_columns],
            "maturity": self.maturity and asdict(self.maturity),
            "results": [outcome.as_dict() for outcome in self.outcomes],
            "verdict": self.verdict,
        }

    def __str__(self) -> str:
        return "\n".join([*self.reading.lines(), "", self.verdict])


def evaluate(
    data: Any,
    *,
    class_: str | None = None,
    time: str | None = None,
    label_time: str | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    learner: Any = None,
    every: Any = None,
    delay: Any = None,
    base: str | os.PathLike[str] = DEFAULT_BASE,
    set: dict[str, Any] | None = None,
    scenario_file: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Replay a log with its delays, beside the same learner with instant labels and two baselines.

    `data` is a path or a DataFrame. `learner` is a name, a class, an instance or a [learner] table,
    or a list of those. `every` is the time between episodes. Without `label_time`, `delay` is
    simulated: a length of time, a [verification] table or a function. `set` changes any other
    setting by its dotted key. The scenario is only written down if `scenario_file` is given.
    """
    columns = {"class": class_, "time": time, "label_time": label_time}
    planned = prepare(data, columns | {"ignore": ignore, "keep": keep}, learner, every, delay, set)
    if scenario_file is not None:
        write_scenario(planned.scenario, Path(scenario_file))
    with Store(base, write=True) as store:
        return carry_out(planned, store, progress)


def prepare(
    data: Any,
    columns: dict[str, Any],
    learner: Any,
    every: Any,
    delay: Any,
    changes: dict[str, Any] | None,
) -> Design:
    """Read the data and check the settings. Nothing is written."""
    file = Path(data) if isinstance(data, str | os.PathLike) else data
    stream = {"file": file} | {
        key: value if isinstance(value, str) or key not in ("ignore", "keep") else list(value)
        for key, value in columns.items()
        if value is not None and (key not in ("ignore", "keep") or len(value))
    }
    learners = learner if type(learner) in (list, tuple) else [learner] * (learner is not None)
    given = {"episodes.every": every, "verification": delay}
    given = {key: value for key, value in given.items() if value is not None}
    return design(stream, learners, given | (changes or {}))


def carry_out(planned: Design, store: Store, progress: Progress | None = None) -> Evaluation:
    run_ids = run_variants([entry.variant for entry in planned.entries], store, progress)
    return Evaluation(store, run_ids, planned)
