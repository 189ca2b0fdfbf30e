"""The choice, on the earlier part: which policies are worth playing, and which one wins."""

import math
from collections.abc import Collection, Sequence
from statistics import median

from elise.studies.advice.policy import CORRECT, Policy
from elise.studies.advice.trials import Trial, Trials

_SHARE_THAT_GOES_ON = 1 / 4  # of a round, however far behind
FEWEST_THAT_GO_ON = 2
FITS_THAT_TELL = 2  # with fewer, a round says little of a quicker schedule
_EQUAL = 0.05  # of the gap between the best policy and the median
_ONE_STANDARD_ERROR = 0.68
_FITS_OF_A_CORRECTION = 3


def race(
    trials: Trials, policies: Sequence[Policy], exhaustive: bool, always: Collection[Policy] = ()
) -> dict[Policy, Trial]:
    """Play the slowest schedule first, and the quicker ones only where there is hope.

    A quicker schedule makes the fits of a slower one too, so no round is wasted.
    """
    part, n_after = trials.design.earlier, trials.n_ahead
    # Alarms have no period, and come last.
    schedules = sorted(
        dict.fromkeys(policy.every for policy in policies),
        key=lambda every: math.inf if math.isnan(every.size) else -every.size,
    )
    waiting, played = list(policies), set[Policy]()
    for every in schedules:
        # Runs that differ only in the decision stand apart, so that workers do not fit alike.
        own = sorted((p for p in waiting if p.every == every), key=lambda p: p.decision.name)
        waiting = [policy for policy in waiting if policy.every != every]
        trials.n_ahead = n_after + len(waiting)
        found = trials.play(part, own)
        played.update(found)
        if not exhaustive:
            hopeless = _hopeless(list(found.values()))
            waiting = [p for p in waiting if p in always or p._replace(every=every) not in hopeless]
    trials.n_ahead = n_after
    return {policy: trial for policy, trial in trials.on(part).items() if policy in played}


def _hopeless(trials: list[Trial]) -> set[Policy]:
    """Return those of one schedule that are well down the field, and behind beyond chance."""
    ranked = sorted(trials, key=lambda trial: trial.loss)
    if not ranked or ranked[0].n_fits < FITS_THAT_TELL:
        return set()
    n_safe = max(FEWEST_THAT_GO_ON, math.ceil(_SHARE_THAT_GOES_ON * len(ranked)))
    return {trial.policy for trial in ranked[n_safe:] if ranked[0].gain_over(trial).is_certain}


def winner(trials: Collection[Trial], current: Policy) -> Trial:
    """Return the best trial or, among its equals, the one that is cheapest to run.

    An equal is within a standard error of the best, and far nearer to it than the median is.
    """
    best = min(trials, key=lambda trial: trial.loss)
    alike = [trial.loss for trial in trials if trial.policy.decision == best.policy.decision]
    room = _EQUAL * (median(alike) - best.loss)  # a bad rule would put the median far off
    equals = [
        trial
        for trial in trials
        if trial.loss == best.loss
        or (trial.loss - best.loss <= room and best.gain_over(trial, _ONE_STANDARD_ERROR).low <= 0)
    ]

    def effort(trial: Trial) -> tuple[float, ...]:
        policy = trial.policy
        n_fits = trial.n_fits * (_FITS_OF_A_CORRECTION if policy.wait.name == CORRECT else 1)
        return n_fits, len(policy.differences(current)), trial.loss, policy.window.size

    return min(equals, key=effort)
