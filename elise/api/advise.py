"""Advice on which policy to run, from a log or a scenario."""

from __future__ import annotations

import json
import logging
import math
import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import cache, cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from elise.api.arguments import OF_A_LOG, changes_of, key_by_key
from elise.api.logs import stream_table
from elise.api.running import DEFAULT_BASE
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.core.sharing import Shelf, sharing
from elise.core.shipped import shipped
from elise.scenario.changes import dotted
from elise.scenario.loading import load_scenario
from elise.scenario.playing import to_json
from elise.scenario.scenario import Scenario
from elise.studies.advice.design import design
from elise.studies.advice.findings import Findings, Worth, search
from elise.studies.advice.policy import ALL, AXES, CORRECT, Policy
from elise.studies.advice.trials import Gain, Trials
from elise.studies.advice.verdict import verdict
from elise.studies.advice.wording import outline
from elise.studies.evaluation.design import DEFAULT_LEARNER, learner_table, log_scenarios
from elise.studies.evaluation.scenario_file import write_scenario
from elise.studies.sweeping.crew import Crew
from elise.studies.sweeping.running import Progress

if TYPE_CHECKING:
    from elise.report.page import Report

SPEEDS = (2, "instant")
_REFITTED_LEARNER = {  # small, quick and, unlike a pruned tree, able to rank a rare class
    "name": "sklearn.ensemble:HistGradientBoostingClassifier",
    "max_iter": 30,
    "learning_rate": 0.2,
    "max_depth": 3,
    "l2_regularization": 10,
    "early_stopping": False,
}


class Challenger(NamedTuple):
    """The best policy on the rows of the choice, whether or not its gain held."""

    settings: dict[str, Any]
    gain: Gain


class Advice:
    """Which policy to run, and what it is worth. See docs/advise.md.

    - `recommended`, `current`: dotted settings, ready for `set=` of `run` or `evaluate`.
    - `gain`: by how much the recommended policy is better, with `.value`, `.low` and `.high`. It
      is zero if `keeps_current`.
    - `challenger`: the winner of the earlier rows, with its `.settings` and `.gain`.
    - `metric`, `scores`: the metric, and both policies' values on the later rows.
    - `parts`: the first and last moment of the earlier rows, and of the later.
    - `verdict`, `run_ids`: the advice in plain words, and the stored runs.

    The examples here go on from that of `elise.advise`.

    >>> advice.metric, list(advice.scores)
    ('cost', ['current', 'recommended'])
    """

    def __init__(
        self, found: Findings, original: Scenario, current: Mapping[str, Any], is_own_model: bool
    ) -> None:
        self.findings, design = found, found.design
        self._original = dict(dotted(original.as_table()))
        self._stated = {key: value for key, value in current.items() if key not in AXES[1:]}
        self.metric = design.measure.metric
        self.current = self._settings(found.current.policy)
        self.recommended = self._settings(found.recommended.policy)
        self.keeps_current = found.keeps
        self.gain = found.gain
        self.challenger = Challenger(self._settings(found.challenger.policy), found.challenger.gain)
        self.scores = {"current": found.current.value, "recommended": found.recommended.value}
        self.parts = {
            part.name: (design.moment(part.since), design.moment(part.until))
            for part in (design.earlier, design.later)
        }
        self.run_ids = found.run_ids
        self.verdict = "\n\n".join(verdict(found, is_own_model))

    @cached_property
    def scenario(self) -> Scenario:
        """What plays the recommended policy, and scores it on the rows of the gain.

        >>> advice.scenario.metrics.costs
        ['amount', 5.0]
        """
        design, policy = self.findings.design, self.findings.recommended.policy
        changes = design.settings_of(policy) | {"metrics.score_from": self.parts["gain"][0]}
        return design.scenario.changed(changes)

    @cached_property
    def policies(self) -> pd.DataFrame:
        """A row for each policy, the best first, with its score on the rows of the choice.

        >>> advice.policies["decision"].tolist()
        ['least-cost', '0.5']
        """
        found = self.findings
        rows = [
            trial.policy.names | {"score": trial.value, "refits": trial.n_fits, "status": "played"}
            for trial in sorted(found.earlier.values(), key=lambda trial: trial.loss)
        ]
        rows += [policy.names | {"status": "stopped early"} for policy in found.stopped]
        rows += [p.names | {"status": "dropped", "reason": why} for p, why in found.dropped.items()]
        return pd.DataFrame(rows, columns=[*AXES, "score", "refits", "status", "reason"])

    @cached_property
    def alone(self) -> pd.DataFrame:
        """The current policy with each single choice of the challenger, and its gain.

        >>> advice.alone["change"].tolist()
        ['decision']
        """
        return _frame("change", self.findings.alone.items())

    @cached_property
    def periods(self) -> pd.DataFrame:
        """The recommended policy on each schedule, and the gain over its own.

        >>> by_period = advice.periods[["period", "gain", "low", "high"]]
        """
        return _frame("period", ((w.policy.every.name, w) for w in self.findings.periods))

    @cached_property
    def faster_labels(self) -> pd.DataFrame:
        """Each speed with its own best wait and decision, and its gain over labels as now.

        >>> by_speed = advice.faster_labels[["labels", "gain", "low", "high"]]
        """
        return _frame("labels", ((w.policy.speed.name, w) for w in self.findings.speeds))

    def report(self, path: str | os.PathLike[str] | None = None, overwrite: bool = False) -> Report:
        """Return the page, and write it if a path is given.

        >>> _ = advice.report("advice.html")
        """
        from elise.report.advice import advice_page

        folder = Path() if path is None else Path(path).parent
        page = advice_page(self.findings, self.verdict.split("\n\n"), self.scenario, folder)
        if path is not None:
            page.save(path, overwrite)
        return page

    def as_dict(self) -> dict[str, Any]:
        """Return what `elise advise --json` prints.

        >>> advice.as_dict()["metric"]
        'cost'
        """
        reading = getattr(self.findings.design.plan.stream, "reading", None)
        settings = {"recommended": self.recommended, "current": self.current}
        settings["challenger"] = self.challenger.settings
        settings = json.loads(to_json(settings)[0])
        tables = ("policies", "alone", "periods", "faster_labels")
        return {
            "recommended": settings["recommended"],
            "current": settings["current"],
            "keeps_current": self.keeps_current,
            "metric": self.metric,
            "gain": _bounds(self.gain),
            "scores": self.scores,
            "challenger": {
                "settings": settings["challenger"],
                "gain": _bounds(self.challenger.gain),
            },
            "parts": self.parts,
            **{name: getattr(self, name).to_dict("records") for name in tables},
            "reading": reading and asdict(reading),
            "run_ids": self.run_ids,
            "verdict": self.verdict,
        }

    def __str__(self) -> str:
        return self.verdict

    def __repr__(self) -> str:
        value, low, high = self.gain[:3]
        return f"<Advice {self.recommended}: gain {value:.3g} ({low:.3g} to {high:.3g})>"

    def _settings(self, policy: Policy) -> dict[str, Any]:
        """Return what makes a policy of the scenario as it was given, and no more."""
        design, settings = self.findings.design, dict(self._stated)
        for axis in AXES:
            choice = getattr(policy, axis)
            if axis in design.varied or choice != getattr(design.as_set, axis):
                settings |= choice.changes
        if policy != design.current and "episodes.start" in (own := design.settings_of(policy)):
            settings["episodes.start"] = own["episodes.start"]
        removed = tuple(f"{key}." for key, value in settings.items() if value is None)
        return {
            key: value
            for key, value in settings.items()
            if not key.startswith(removed)
            and (value is not None or any(f"{k}.".startswith(f"{key}.") for k in self._original))
        }


def _bounds(gain: Gain) -> dict[str, Any]:
    return {"value": gain.value, "low": gain.low, "high": gain.high, "reason": gain.reason}


def _frame(first: str, worths: Any) -> pd.DataFrame:
    def row(name: str, worth: Worth) -> list[Any]:
        policy, trial, gain = worth
        played = (trial.value, trial.n_fits) if trial else (math.nan, math.nan)
        return [name, *policy.names.values(), *played, *gain[:4]]

    columns = [first, *AXES, "score", "refits", "gain", "low", "high", "reason"]
    return pd.DataFrame([row(name, worth) for name, worth in worths], columns=columns)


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
