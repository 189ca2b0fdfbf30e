"""Playing policies on a part, in rounds of an ordinary sweep, and setting them side by side."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from elise.base.reading.aggregates import run_columns
from elise.base.reading.tables import table_rows
from elise.base.store import Store
from elise.metrics.names import direction
from elise.results.repeats import Repeats
from elise.studies.advice.design import SearchDesign, SearchPart
from elise.studies.advice.policy import Policy
from elise.studies.identity.fingerprints import study_name
from elise.studies.statistics.block_sums import BlockSums, read_block_sums
from elise.studies.statistics.blocks import FEWEST_BLOCKS, Jackknife
from elise.studies.statistics.paired import mean_interval
from elise.studies.sweeping.crew import Crew
from elise.studies.sweeping.running import Progress, Variant, run_round

CONFIDENCE = 0.95


class Gain(NamedTuple):
    """By how much one policy is better than another, with a 95% interval.

    Where the bounds are NaN, `reason` says why.
    """

    value: float
    low: float = math.nan
    high: float = math.nan
    reason: str | None = None
    within_fits: bool = False  # the blocks of time behind it are shorter than a period

    @property
    def is_certain(self) -> bool:
        return self.low > 0


NO_GAIN = Gain(0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Trial:
    """One policy on one part. With several repeats, each figure is the mean."""

    policy: Policy
    run_ids: list[int]
    sums: list[BlockSums]
    n_rows: float
    n_fits: float  # within the part
    upkeep: float  # what those fits cost, for each row
    flags_nothing: bool  # it never predicts the positive class
    roc_auc: float  # NaN where there is none

    @property
    def value(self) -> float:
        return fmean(run.value for run in self.sums) + self.upkeep

    @property
    def loss(self) -> float:
        return -direction(self.sums[0].metric) * self.value

    def gain_over(self, other: "Trial", confidence: float = CONFIDENCE) -> Gain:
        value = other.loss - self.loss
        pairs = list(zip(self.sums, other.sums, strict=True))
        if all(a.value == b.value and np.array_equal(a.sums, b.sums) for a, b in pairs):
            return Gain(value, value, value)
        if not self.sums[0].recorded:  # each repeat is a world of its own
            mean, low, _ = mean_interval(
                np.array([a.value - b.value for a, b in pairs]), confidence
            )
            reason = "the gap is the same in every repeat" if math.isnan(low) else None
            return Gain(value, value - (mean - low), value + (mean - low), reason)

        gap = Jackknife([[self.sums], [other.sums]]).interval(confidence)
        few_fits = gap.n_blocks < FEWEST_BLOCKS
        if few_fits:  # half a log may hold too few periods for blocks of that length
            short = [[[replace(run, lag=0.0) for run in trial.sums]] for trial in (self, other)]
            gap = Jackknife(short).interval(confidence)
        margin = gap.value - gap.low
        return Gain(value, value - margin, value + margin, gap.reason, few_fits)


class Trials:
    """Plays each policy once on each part, and keeps why some gave no score."""

    def __init__(
        self,
        design: SearchDesign,
        store: Store,
        crew: Crew,
        progress: Progress | None,
        tell: Callable[[str], None],
    ) -> None:
        self.design, self._store, self._crew = design, store, crew
        self._progress, self._tell = progress, tell
        self._study = study_name(design.scenario, ["advise"])
        self._done: dict[tuple[SearchPart, Policy], Trial | None] = {}
        self.failed: dict[Policy, str] = {}
        self.run_ids: list[int] = []
        self.n_reused = 0
        self.n_ahead = 0  # roughly how many policies the later rounds will play

    def play(self, part: SearchPart, policies: Iterable[Policy]) -> dict[Policy, Trial]:
        """Return the trials of those policies that can be played and have a score."""
        playable = [p for p in dict.fromkeys(policies) if self.design.why_not(p) is None]
        if missing := [policy for policy in playable if (part, policy) not in self._done]:
            self._play(part, missing)
        return {policy: trial for policy in playable if (trial := self._done[part, policy])}

    def on(self, part: SearchPart) -> dict[Policy, Trial]:
        """Return all that has been played on a part."""
        return {p: trial for (where, p), trial in self._done.items() if where == part and trial}

    def _play(self, part: SearchPart, policies: list[Policy]) -> None:
        variants = [self._variant(part, policy) for policy in policies]
        self.design.feeding.make_room()
        n_repeats, n_before = variants[0].scenario.repeats, len(self.run_ids)

        def progress(done: float, total: int) -> None:
            if self._progress:
                self._progress(n_before + done, n_before + total + self.n_ahead * n_repeats)

        played = run_round(
            variants, self._store, self._crew, progress, tell=self._tell, of_a_search=True
        )
        self.run_ids += played.run_ids
        self.n_reused += played.n_reused
        runs = table_rows(self._store, "runs", played.run_ids) if played.run_ids else []
        for policy, variant in zip(policies, variants, strict=True):
            own = [run for run in runs if json.loads(run["variant"]) == variant.values]
            errors = [
                f["error"] for f in played.failures if json.loads(f["variant"]) == variant.values
            ]
            own.sort(key=lambda run: run["repeat"])
            found = f"it failed: {errors[0]}" if errors else self._trial(part, policy, own)
            self._done[part, policy] = None if isinstance(found, str) else found
            if isinstance(found, str):
                self.failed[policy] = found
        self._drop_those_with_fewer_rows(part)

    def _variant(self, part: SearchPart, policy: Policy) -> Variant:
        values = policy.names | {"labels": policy.speed.name}
        scenario = self.design.scenario_of(policy, part)
        return Variant(scenario, values, f"{self._study}-{part.name}", part.first_repeat)

    def _trial(self, part: SearchPart, policy: Policy, runs: list[dict]) -> Trial | str:
        ids, design = [run["run_id"] for run in runs], self.design
        sums = read_block_sums(self._store, ids, *design.measure)
        if len(sums) < len(ids):
            return f"its {design.measure} is undefined on the rows of the {part.name}"
        n_rows = fmean(run["scored"] for run in runs)
        n_fits = fmean(self._n_fits(part, policy, run_id) for run_id in ids)
        upkeep = design.retrain_cost * n_fits / n_rows
        stored, positive = Repeats(self._store, ids), runs[0]["positive"]
        precisions = [row["value"] for row in stored.scores("precision", "true", positive)]
        flags_nothing = set(precisions) == {None}
        roc_auc = stored.value("roc_auc") or math.nan
        in_order = [sums[run_id] for run_id in ids]
        return Trial(policy, ids, in_order, n_rows, n_fits, upkeep, flags_nothing, roc_auc)

    def _n_fits(self, part: SearchPart, policy: Policy, run_id: int) -> int:
        if policy.every.name == "label":  # a summary does not list those episodes
            at = self.design.feeding.of(policy).episodes
        else:
            at, sizes = run_columns(self._store, "episodes", run_id, ("at", "batch_size"))
            at = at[sizes > 0]
        return int(np.count_nonzero((at > part.since) & (at <= part.until)))

    def _drop_those_with_fewer_rows(self, part: SearchPart) -> None:
        """A model that was still cold for some rows has not been scored on the same ones."""
        trials = self.on(part)
        most = max((trial.n_rows for trial in trials.values()), default=0)
        for policy, trial in trials.items():
            if trial.n_rows < (most if self.design.is_log else 0.99 * most):
                self._done[part, policy] = None
                self.failed[policy] = f"it had no model for {most - trial.n_rows:,.0f} of the rows"
