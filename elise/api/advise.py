"""Advice on which policy to run, from a log or a scenario."""

from __future__ import annotations

import logging
import math
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from elise.api.advice import Advice
from elise.api.arguments import OF_A_LOG, changes_of, key_by_key
from elise.api.logs import stream_table
from elise.api.running import DEFAULT_BASE
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.core.sharing import Shelf, sharing
from elise.core.shipped import shipped
from elise.scenario.loading import load_scenario
from elise.scenario.scenario import Scenario
from elise.studies.advice.design import design
from elise.studies.advice.findings import search
from elise.studies.advice.policy import ALL, CORRECT
from elise.studies.advice.trials import Trials
from elise.studies.advice.wording import outline
from elise.studies.evaluation.design import DEFAULT_LEARNER, learner_table, log_scenarios
from elise.studies.evaluation.scenario_file import write_scenario
from elise.studies.sweeping.crew import Crew
from elise.studies.sweeping.running import Progress

SPEEDS = (2, "instant")
_REFITTED_LEARNER = {  # small, quick and, unlike a pruned tree, able to rank a rare class
    "name": "sklearn.ensemble:HistGradientBoostingClassifier",
    "max_iter": 30,
    "learning_rate": 0.2,
    "max_depth": 3,
    "l2_regularization": 10,
    "early_stopping": False,
}


def advise(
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
    delay: Any = None,
    learner: Any = None,
    every: Any = None,
    window: Any = None,
    wait: Any = None,
    decision: Any = None,
    current: Mapping[str, Any] | None = None,
    metric: str | None = None,
    costs: Any = None,
    threshold: float | None = None,
    retrain_cost: float = 0.0,
    speeds: Any = SPEEDS,
    exhaustive: bool = False,
    out: str | os.PathLike[str] | None = None,
    base: str | os.PathLike[str] = DEFAULT_BASE,
    set: dict[str, Any] | None = None,
    scenario_file: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    tell: Callable[[str], None] | None = None,
) -> Advice:
    """Search policies on the earlier part of a log, and report the gain on the later part.

    `data` is a log as `evaluate` takes it, or a scenario as `run` does. `learner`, `every`,
    `window`, `wait` and `decision` are lists, and each has a default that suits the log. They also
    take "never" and "alarm", "all", "correct" and "own". `current` is the policy in use, as dotted
    settings or by the names of the lists. `retrain_cost` prices an episode, `speeds` lists how
    many times sooner labels might come, and `exhaustive` stops no policy early. The runs go to
    `base` as those of a sweep do, so a search resumes, and takes `jobs` or a `cluster`.

    >>> import elise
    >>> payments, chargebacks = elise.make_log(rows=2_000)
    >>> advice = elise.advise(
    ...     payments, labels=chargebacks, on="payment", time="paid_at", positive_time="reported_at",
    ...     score="score", costs=("amount", 5), decision=[0.5, "least-cost"], base=":memory:",
    ... )
    >>> advice.challenger.settings["decision"]
    'least-cost'
    """
    log = (
        {"class": class_, "time": time, "label_time": label_time, "id": id, "score": score}
        | {"positive_time": positive_time, "reported": reported, "open": open}
        | {"label_delay": label_delay, "delay_unit": delay_unit, "labels": labels, "on": on}
        | {"horizon": horizon, "as_of": as_of, "ignore": ignore, "keep": keep, "history": history}
    )
    given = {"verification": delay, "metrics.headline": metric, "metrics.costs": costs}
    given["metrics.threshold"] = threshold
    if is_scenario := _is_scenario(data):
        of_stream = {f"stream.{k}": v for k, v in stream_table(None, log).items() if k != "file"}
        changes = changes_of(of_stream | given, set)
    else:
        changes = changes_of(given, set, OF_A_LOG)
    if not isinstance(current := {} if current is None else current, Mapping):
        raise EliseError(f"current is {current!r:.60}. Give a dict, such as {{'every': '28d'}}.")
    current = key_by_key(current, (*OF_A_LOG, "metrics"))
    if current.get("learner.window") == ALL:
        current = {**current, "learner.window": None}
    learners, factors = (
        _listed(learner),
        [_factor(speed) for speed in _listed(speeds) or [] if speed != "none"],
    )
    lists = {"every": every, "window": window, "wait": wait, "decision": decision}
    lists = {axis: _listed(values) for axis, values in lists.items()}
    says_more = tell is not None
    tell = cache(tell or logging.getLogger("elise").warning)  # or each round would repeat itself

    with tempfile.TemporaryDirectory(prefix="elise-") as folder, sharing(Shelf(folder)):
        if is_scenario:
            original = _scenario(data, changes, tell)
        else:
            original = _scenario_of_a_log(
                stream_table(data, log), learners, changes, lists, current
            )
        if learners is not None and (is_scenario or len(learners) != 1):
            lists["learner"] = [
                {"name": DEFAULT_LEARNER} | learner_table(each) for each in learners
            ]
        planned = design(
            original, lists, dict(current), is_stated=is_scenario, retrain_cost=retrain_cost
        )
        if says_more:
            tell(outline(planned))
        with closing(Crew(jobs, cluster)) as crew, Store(base, write=True) as store:
            found = search(Trials(planned, store, crew, progress, tell), factors, exhaustive)
    if says_more and found.n_reused:
        tell(f"{found.n_reused:,} of the {len(found.run_ids):,} runs were in the base already.")
    is_named = learners or {"learner", "learner.name"} & {*changes, *current}
    advice = Advice(found, original, current, bool(is_scenario or is_named or score))
    if scenario_file is not None:
        write_scenario(advice.scenario, Path(scenario_file))
    if out is not None:
        advice.report(out)
    return advice


def _is_scenario(data: Any) -> bool:
    if not isinstance(data, str | os.PathLike):
        return isinstance(data, dict | Scenario)
    is_built_in = data in shipped("scenarios") and not os.path.exists(data)
    return is_built_in or Path(data).suffix.lower() == ".toml"


def _scenario(data: Any, changes: dict[str, Any], tell: Callable[[str], None]) -> Scenario:
    scenario = load_scenario(data, changes)
    if scenario.sweep:
        tell("The scenario's [sweep] is left aside. Its other settings are the current policy.")
    return scenario.changed({"sweep": None})


def _scenario_of_a_log(
    stream: dict[str, Any],
    learners: list[Any] | None,
    changes: dict[str, Any],
    lists: dict[str, Any],
    current: Mapping[str, Any],
) -> Scenario:
    """With no learner named, a question about windows or the correction gets one that refits."""
    asked = {*current, *changes}
    needs_refits = lists["window"] or CORRECT in [*(lists["wait"] or ()), current.get("wait")]
    needs_refits = needs_refits or asked & {"window", "learner.window", "learner.correct"}
    if learners is None and needs_refits and "score" not in stream:
        learners = [_REFITTED_LEARNER]
    return log_scenarios(stream, (learners or [])[:1], changes)[0]


def _listed(values: Any) -> list[Any] | None:
    if values is None:
        return None
    if isinstance(values, np.ndarray):
        return values.tolist()
    return list(values) if type(values) in (list, tuple, range) else [values]


def _factor(speed: Any) -> float:
    if speed == "instant":
        return math.inf
    if not isinstance(speed, Real) or not float(speed) > 1:
        raise EliseError(
            f"speeds has the value {speed!r:.40}. Give how many times sooner labels would come, "
            "such as 2, or 'instant'."
        )
    return float(speed)
