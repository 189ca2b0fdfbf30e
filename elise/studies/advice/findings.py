"""A search from end to end: the choice, and then what it is worth on rows that it never saw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from elise.core.errors import EliseError
from elise.studies.advice.choosing import race, winner
from elise.studies.advice.design import SearchDesign, SearchPart
from elise.studies.advice.policy import AXES, Policy, by_size
from elise.studies.advice.speeds import best_at_each_speed
from elise.studies.advice.trials import NO_GAIN, Gain, Trial, Trials

_RUNS_OF_THE_GAIN = 10  # roughly, for the progress bar


class Worth(NamedTuple):
    """A policy on the later part, and its gain over another. Without a trial, the gain says why."""

    policy: Policy
    trial: Trial | None
    gain: Gain


@dataclass(frozen=True)
class SearchFindings:
    design: SearchDesign
    earlier: dict[Policy, Trial]  # the policies of the search that were played
    dropped: dict[Policy, str]  # those that starve, fail or have no score
    current: Trial  # on the later part, as all that follow
    challenger: Worth  # the choice of the earlier part, over the current policy
    recommended: Trial  # the challenger, or else the current policy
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


def search(trials: Trials, speeds: Sequence[float], exhaustive: bool) -> SearchFindings:
    design = trials.design
    now, later = design.current, design.later
    n_for_speeds = len(speeds) * len(design.lists["wait"]) * len(design.lists["decision"])
    trials.n_ahead = _RUNS_OF_THE_GAIN + n_for_speeds
    _required(trials, design.earlier, now)  # a model that fails should say so at once
    earlier = race(trials, design.policies, exhaustive, always=[now])
    _required(trials, design.earlier, now)
    chosen = winner(earlier.values(), now).policy

    trials.n_ahead = n_for_speeds
    alone = {
        axis: now._replace(**{axis: getattr(chosen, axis)}) for axis in chosen.differences(now)
    }
    trials.play(later, [now, chosen, *alone.values()])
    current = _required(trials, later, now)
    challenger, *singles = _worths(trials, [chosen, *alone.values()], current)
    # A stand-in that nobody runs has no claim to be kept, unless it did better.
    is_free = len(design.assumed) == len(AXES[1:]) and chosen.learner == now.learner
    is_taken = challenger.gain.is_certain or (is_free and challenger.gain.value > 0)
    recommended = challenger.trial if challenger.trial and is_taken else current

    schedules = sorted({*design.lists["every"], now.every}, key=by_size)
    periods = _worths(
        trials, [recommended.policy._replace(every=e) for e in schedules], recommended
    )
    trials.n_ahead = len(speeds)
    at_speeds = best_at_each_speed(trials, recommended.policy, chosen, speeds, exhaustive)
    trials.n_ahead = 0
    played = trials.play(later, at_speeds)
    as_now = played.get(at_speeds[0]) if at_speeds else None
    failed = {policy: why for policy, why in trials.failed.items() if policy in design.policies}
    return SearchFindings(
        design=design,
        earlier=earlier,
        dropped=design.starving | {p: why for p, why in failed.items() if p not in earlier},
        current=current,
        challenger=challenger,
        recommended=recommended,
        alone=dict(zip(alone, singles, strict=True)),
        periods=periods if len(periods) > 1 else [],
        speeds=_worths(trials, at_speeds, as_now) if as_now else [],
        run_ids=trials.run_ids,
        n_reused=trials.n_reused,
    )


def _required(trials: Trials, part: SearchPart, policy: Policy) -> Trial:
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
