"""What `advise` returns."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from elise.scenario.changes import dotted
from elise.scenario.playing import to_json
from elise.scenario.scenario import Scenario
from elise.studies.advice.findings import SearchFindings, Worth
from elise.studies.advice.policy import AXES, Policy
from elise.studies.advice.trials import Gain
from elise.studies.advice.verdict import verdict

if TYPE_CHECKING:
    from elise.report.page import Report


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
        self,
        found: SearchFindings,
        original: Scenario,
        current: Mapping[str, Any],
        is_own_model: bool,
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
