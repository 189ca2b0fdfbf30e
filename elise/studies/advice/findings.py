"""A search from end to end: the choice, and then what it is worth on rows that it never saw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from elise.core.errors import EliseError
from elise.studies.advice.choosing import FEWEST_THAT_GO_ON, FITS_THAT_TELL, race, winner
from elise.studies.advice.design import Design, Part
from elise.studies.advice.policy import AS_NOW, Choice, Policy, by_size
from elise.studies.advice.trials import NO_GAIN, Gain, Trial, Trials

_RUNS_AFTER_THE_CHOICE = 15  # roughly, for the progress bar
_NO_WAIT = Choice(
    "none",
    "no wait",
    dict.fromkeys(["provisional", "learner.mature_after", "learner.correct"]),
    0.0,
)


class Worth(NamedTuple):
    """A policy on the later part, and its gain over another. Without a trial, the gain says why."""

    policy: Policy
    trial: Trial | None
    gain: Gain


@dataclass(frozen=True)
class Findings:
    design: Design
    earlier: dict[Policy, Trial]  # the policies of the search that were played
    dropped: dict[Policy, str]  # those that starve, fail or have no score
    current: Trial  # on the later part, as all that follow
    challenger: Worth  # the choice of the earlier part, over the current policy
    recommended: Trial  # the challenger if its gain is beyond chance, or else the current policy
    alone: dict[str, Worth]  # by axis: the current policy with one choice of the challenger
    periods: list[Worth]  # the recommended policy with each schedule, over itself
    speeds: list[Worth]  # each with its best wait and decision, over the first: labels as now
    run_ids: list[int]
    n_reused: int

    @property
    def keeps(self) -> bool:
        return self.recommended.policy == self.current.policy

    @property
    def gain(self) -> Gain:
        return NO_GAIN if self.keeps else self.challenger.gain

    @property
    def stopped(self) -> list[Policy]:
        """The policies that were hopeless on a slower schedule, and so not played."""
        return [p for p in self.design.policies if p not in self.earlier and p not in self.dropped]


def search(trials: Trials, speeds: Sequence[float], exhaustive: bool) -> Findings:
    design = trials.design
    now, later = design.current, design.later
    trials.n_ahead = _RUNS_AFTER_THE_CHOICE
    earlier = race(trials, design.policies, exhaustive, always=[now])
    _required(trials, design.earlier, now)
    chosen = winner(earlier.values(), now).policy

    trials.n_ahead = _RUNS_AFTER_THE_CHOICE // 2
    alone = {
        axis: now._replace(**{axis: getattr(chosen, axis)}) for axis in chosen.differences(now)
    }
    trials.play(later, [now, chosen, *alone.values()])
    current = _required(trials, later, now)
    challenger, *singles = _worths(trials, [chosen, *alone.values()], current)
    recommended = challenger.trial if challenger.trial and challenger.gain.is_certain else current

    schedules = sorted({*design.lists["every"], now.every}, key=by_size)
    periods = _worths(
        trials, [recommended.policy._replace(every=e) for e in schedules], recommended
    )
    trials.n_ahead = 0
    is_searched = recommended.policy == chosen
    faster = _faster_labels(trials, recommended.policy, is_searched, speeds, exhaustive)
    failed = {policy: why for policy, why in trials.failed.items() if policy in design.policies}
    return Findings(
        design=design,
        earlier=earlier,
        dropped=design.starving | {p: why for p, why in failed.items() if p not in earlier},
        current=current,
        challenger=challenger,
        recommended=recommended,
        alone=dict(zip(alone, singles, strict=True)),
        periods=periods if len(periods) > 1 else [],
        speeds=faster,
        run_ids=trials.run_ids,
        n_reused=trials.n_reused,
    )


def _required(trials: Trials, part: Part, policy: Policy) -> Trial:
    if (trial := trials.play(part, [policy]).get(policy)) is None:
        raise EliseError(f"The current policy has no score, as {trials.failed[policy]}")
    return trial


def _worths(trials: Trials, policies: list[Policy], over: Trial) -> list[Worth]:
    played = trials.play(trials.design.later, policies)

    def worth(policy: Policy) -> Worth:
        if policy in played:
            return Worth(policy, played[policy], played[policy].gain_over(over))
        reason = trials.design.why_not(policy) or trials.failed[policy]
        return Worth(policy, None, Gain(math.nan, reason=reason))

    return list(map(worth, policies))


def _faster_labels(
    trials: Trials, policy: Policy, is_searched: bool, speeds: Sequence[float], exhaustive: bool
) -> list[Worth]:
    """Let each speed choose its own wait and decision, or it would be blamed for those of another.

    Labels as they come now choose too, so that a poor current wait is not put down to speed.
    """
    design = trials.design
    scenario = design.scenario
    if not speeds or scenario.instant or not (design.plan.stream.logged or scenario.verification):
        return []
    waits = list(dict.fromkeys([*design.lists["wait"], policy.wait]))
    decisions = list(dict.fromkeys([*design.lists["decision"], policy.decision]))
    telling = [
        trial.policy.every
        for trial in trials.on(design.earlier).values()
        if trial.n_fits >= FITS_THAT_TELL and trial.policy.every.size > policy.every.size
    ]
    schedules = [policy.every]
    if telling and not exhaustive:
        schedules.append(max(telling, key=lambda every: every.size))

    chosen = [policy] if is_searched else []
    for speed in [AS_NOW, *map(design.choices.faster, speeds)][len(chosen) :]:
        rivals = [
            policy._replace(wait=wait, decision=decision, speed=speed)
            for wait in _waits_at(design, speed, waits)
            for decision in decisions
        ]
        if len(rivals) > 1:
            own = schedules if len(rivals) > FEWEST_THAT_GO_ON else schedules[:1]
            played = race(trials, [p._replace(every=e) for e in own for p in rivals], exhaustive)
            finalists = [trial for each, trial in played.items() if each in rivals]
            rivals = [winner(finalists, policy).policy] if finalists else rivals
        chosen.append(rivals[0])
    as_now = trials.play(design.later, chosen).get(chosen[0])
    return _worths(trials, chosen, as_now) if as_now else []


def _waits_at(design: Design, speed: Choice, waits: list[Choice]) -> list[Choice]:
    """Return the waits after which as many labels are back as at the present speed."""
    choices = design.choices
    if speed == AS_NOW:
        return waits
    if speed.size == math.inf:
        if "instant" in speed.changes or not choices.assumes:
            return [_NO_WAIT]
        longest = max((wait.size for wait in waits if wait.size > 0), default=1.0)
        return [choices.wait(choices.setting(longest / 1_000))]
    return [
        wait if math.isnan(wait.size) else choices.wait(choices.setting(wait.size / speed.size))
        for wait in waits
    ]
