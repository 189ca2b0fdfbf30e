"""The wait and the decision that suit each speed of labels.

With those of another speed, faster labels can seem to do harm.
"""

import math
from collections.abc import Sequence

from elise.studies.advice.choices import Choices
from elise.studies.advice.choosing import FEWEST_THAT_GO_ON, FITS_THAT_TELL, race
from elise.studies.advice.policy import AS_NOW, Choice, Policy
from elise.studies.advice.trials import Trials

_NO_WAIT = Choice(
    "none", "no wait", dict.fromkeys(["provisional", "learner.mature_after", "learner.correct"]), 0
)
_SURE_ENOUGH = 0.8  # the confidence at which a speed leaves the wait and decision that it inherits
_NEXT_TO_NOTHING = 1e-3  # of a wait


def best_at_each_speed(
    trials: Trials, recommended: Policy, chosen: Policy, speeds: Sequence[float], exhaustive: bool
) -> list[Policy]:
    """Return a policy for labels as they come now, and one for each speed. None if no label waits.

    Where the choice was not taken, the present speed chooses again too. Otherwise a poor current
    wait or threshold would be put down to speed.
    """
    design = trials.design
    scenario = design.scenario
    if not speeds or scenario.instant or not (design.plan.stream.logged or scenario.verification):
        return []
    as_now = (
        recommended if recommended == chosen else _best(trials, recommended, AS_NOW, exhaustive)
    )
    faster = map(design.choices.faster, speeds)
    return [as_now, *(_best(trials, as_now, speed, exhaustive) for speed in faster)]


def _best(trials: Trials, policy: Policy, speed: Choice, exhaustive: bool) -> Policy:
    """Only a clear lead changes the wait or the decision, since luck there would hide the speed."""
    design = trials.design
    heir = policy._replace(wait=_wait_at(design.choices, speed, policy.wait), speed=speed)
    others = [
        heir._replace(wait=_wait_at(design.choices, speed, wait), decision=decision)
        for wait in design.lists["wait"]
        for decision in design.lists["decision"]
    ]
    rivals = list(dict.fromkeys([heir, *others]))
    if len(rivals) == 1:
        return heir
    slower = [
        trial.policy.every
        for trial in trials.on(design.earlier).values()
        if trial.n_fits >= FITS_THAT_TELL and trial.policy.every.size > policy.every.size
    ]
    heats = []
    if slower and not exhaustive and len(rivals) > FEWEST_THAT_GO_ON:
        slowest = max(slower, key=lambda every: every.size)
        heats = [rival._replace(every=slowest) for rival in rivals]
    played = race(trials, [*heats, *rivals], exhaustive, always=[heir])
    finalists = [played[rival] for rival in rivals if rival in played]
    if not finalists:
        return heir
    best = min(finalists, key=lambda trial: trial.loss)
    is_ahead = heir not in played or best.gain_over(played[heir], _SURE_ENOUGH).is_certain
    return best.policy if is_ahead else heir


def _wait_at(choices: Choices, speed: Choice, wait: Choice) -> Choice:
    """Return the wait after which as many labels are back as at the present speed."""
    if speed.size == math.inf and ("instant" in speed.changes or not choices.assumes):
        return _NO_WAIT
    if speed == AS_NOW or math.isnan(wait.size):
        return wait
    return choices.wait(choices.setting(wait.size * max(1 / speed.size, _NEXT_TO_NOTHING)))
