"""Evaluating learners on a log."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elise.api.arguments import OF_A_LOG, changes_of
from elise.api.logs import stream_table
from elise.api.result import Result
from elise.api.running import DEFAULT_BASE
from elise.base.store import Store
from elise.metrics.names import METRICS, WITH_CLASS, is_own
from elise.studies.evaluation.answers import answers, unmet
from elise.studies.evaluation.design import Design, design
from elise.studies.evaluation.outcome import outcomes
from elise.studies.evaluation.scenario_file import write_scenario
from elise.studies.evaluation.verdict import verdict
from elise.studies.sweeping.running import Progress, run_variants

if TYPE_CHECKING:
    import pandas as pd


class Evaluation(Result):
    """The runs asked for, then their instant-label twins, the baselines and any early variants.

    It is a `Result`, and also has:

    - `verdict`: the result in plain words.
    - `answers`: its numbers for each learner. `score` has `.value`, `.low` and `.high`. There are
      also the gaps to its `twin`, the best `baseline` and its `early` variant, whose `lead` is
      positive where the other run is better.
    - `unmet`: a sentence for each test of `require` that failed.
    - `reading`, `positive`: how the data was understood, and the positive class.
    - `strongest_columns`: the columns to ask about, since they might leak.
    - `maturity`: the delays by class and the age chosen. It is None if delays do not differ, or
      the log is one-sided.
    - `scenario`: the `Scenario` of the runs asked for.

    The examples here go on from that of `elise.evaluate`.

    >>> score = evaluation.answers[0].score
    >>> bool(score.low < score.value < score.high)
    True
    """

    def __init__(self, store: Store, run_ids: Sequence[int], design: Design) -> None:
        super().__init__(store, run_ids)
        self.scenario = design.scenario
        self.reading = design.stream.reading
        self.strongest_columns = design.strongest
        self.maturity = design.maturity
        self.outcomes = outcomes(store, design.entries, run_ids)
        self.positive = design.positive
        self.answers = answers(store, design, self.outcomes)
        self.opening = verdict(design, self.answers)
        self.verdict = "\n\n".join(self.opening)
        self.unmet = unmet(design.requirements, self.answers)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each learner and kind of labels, with the true reading of each metric.

        >>> evaluation.summary[["learner", "labels"]].values.tolist()
        [['score', 'delayed']]
        """
        import pandas as pd

        stored = {score.metric for outcome in self.outcomes for score in outcome.scores["true"]}
        names = (*METRICS, *sorted(filter(is_own, stored)))
        metrics = [metric for metric in names if metric in stored and metric not in WITH_CLASS]
        rows = [
            {"learner": outcome.learner, "labels": outcome.labels, "run_id": outcome.run_ids[0]}
            | {metric: outcome.value(metric) for metric in metrics}
            | {"coverage": outcome.score("accuracy").coverage}
            | {"observed_accuracy": outcome.value("accuracy", "observed")}
            for outcome in self.outcomes
        ]
        return pd.DataFrame(rows).astype(dict.fromkeys([*metrics, "observed_accuracy"], float))

    def as_dict(self) -> dict[str, Any]:
        """Return what `elise evaluate --json` prints.

        >>> evaluation.as_dict()["positive"]
        '1'
        """
        return {
            "base": self.store.path,
            "reading": asdict(self.reading),
            "strongest_columns": [asdict(column) for column in self.strongest_columns],
            "maturity": self.maturity and asdict(self.maturity),
            "results": [outcome.as_dict() for outcome in self.outcomes],
            "positive": self.positive,
            "answers": [answer.as_dict() for answer in self.answers],
            "verdict": self.verdict,
            "unmet": self.unmet,
        }

    def __str__(self) -> str:
        return "\n".join([*self.reading.lines(), "", self.verdict])


def evaluate(
    data: Any,
    *,
    class_: str | None = None,
    time: str | None = None,
    label_time: str | None = None,
    positive_time: str | None = None,
    reported: Any = None,
    label_delay: str | None = None,
    delay_unit: str | None = None,
    labels: Any = None,
    on: str | None = None,
    horizon: Any = None,
    as_of: Any = None,
    open: Any = (),
    id: str | None = None,
    score: str | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    history: Any = None,
    learner: Any = None,
    every: Any = None,
    delay: Any = None,
    metric: str | None = None,
    threshold: float | None = None,
    costs: Any = None,
    decision: Any = None,
    require: str | Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    base: str | os.PathLike[str] = DEFAULT_BASE,
    set: dict[str, Any] | None = None,
    scenario_file: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Replay a log with its delays, beside the same learner with instant labels and two baselines.

    `data` and `labels` are paths, or tables of pandas, Polars or Arrow. The arguments up to
    `history` are the keys of [stream] that docs/logs.md describes. `learner` is a name, a class, an
    instance or a [learner] table, or a list of those. `every` is the time between episodes. Without
    label times, `delay` is simulated: a length of time, a [verification] table or a function.
    `costs` are those of a miss and a false alarm, such as ("amount", 5), and `decision` is a rule
    of docs/decisions.md, such as "least-cost".
    `metric` is the one that the verdict speaks of. `require` takes tests such as "roc_auc>=0.7",
    and `.unmet` lists those that fail. `out` is a page to write. `set` changes any other setting
    by its dotted key. The scenario is only written down if `scenario_file` is given.

    >>> import elise
    >>> payments, chargebacks = elise.make_log(rows=2_000)
    >>> evaluation = elise.evaluate(
    ...     payments, labels=chargebacks, on="payment", time="paid_at", positive_time="reported_at",
    ...     score="score", require="roc_auc>=0.6", base=":memory:",
    ... )
    >>> evaluation.unmet
    []
    """
    planned = prepare(
        data,
        {"class": class_, "time": time, "label_time": label_time, "id": id, "score": score}
        | {"positive_time": positive_time, "reported": reported, "open": open}
        | {"label_delay": label_delay, "delay_unit": delay_unit, "labels": labels, "on": on}
        | {"horizon": horizon, "as_of": as_of, "ignore": ignore, "keep": keep, "history": history},
        learner=learner,
        every=every,
        delay=delay,
        metric=metric,
        threshold=threshold,
        costs=costs,
        decision=decision,
        require=[require] if isinstance(require, str) else require,
        changes=set or {},
    )
    if scenario_file is not None:
        write_scenario(planned.scenario, Path(scenario_file))
    with Store(base, write=True) as store:
        evaluation = carry_out(planned, store, progress)
    if out is not None:
        evaluation.report(out)
    return evaluation


def prepare(
    data: Any,
    log: dict[str, Any],
    *,
    learner: Any,
    every: Any,
    delay: Any,
    metric: str | None,
    threshold: float | None,
    costs: Any,
    decision: Any,
    require: Sequence[str],
    changes: dict[str, Any],
) -> Design:
    """Read the data and check the settings. `log` holds keys of [stream]. Nothing is written."""
    stream = stream_table(data, log)
    learners = list(learner) if type(learner) in (list, tuple) else [learner]
    given = {"episodes.every": every, "verification": delay, "decision": decision}
    given |= {"metrics.headline": metric, "metrics.threshold": threshold, "metrics.costs": costs}
    changes = changes_of(given, changes, OF_A_LOG)
    return design(stream, [] if learner is None else learners, changes, require)


def carry_out(planned: Design, store: Store, progress: Progress | None = None) -> Evaluation:
    run_ids = run_variants([entry.variant for entry in planned.entries], store, progress)
    return Evaluation(store, run_ids, planned)
