"""What a search comes to, in plain words. The recommendation comes first."""

import math
from collections import defaultdict
from collections.abc import Iterator

from elise.core.words import counted, listed
from elise.metrics.names import direction
from elise.results.wording import number, percent
from elise.streams.tables.file_stream import FileStream
from elise.studies.advice.findings import SearchFindings
from elise.studies.advice.policy import AXES, CORRECT, NEVER, OWN, Policy
from elise.studies.advice.trials import Trial
from elise.studies.advice.wording import (
    TITLES,
    described,
    gain_with_bounds,
    in_a_row,
    level,
    refits,
    rows_of,
)
from elise.studies.evaluation.scored_rows import ScoredRows
from elise.studies.log_caveats import faults_of_the_log

_NEGLIGIBLE = 0.02  # of a cost or a loss, or of what a score lacks of 1
_HARDLY_RANKS = 0.55
_ASSUMED = {"every": "period", "window": "window", "wait": "wait", "decision": "decision rule"}


def verdict(found: SearchFindings, is_own_model: bool) -> list[str]:
    paragraphs = (
        _kept(found) if found.keeps else _recommendation(found),
        [*_a_weak_model(found, is_own_model), *_no_model_at_all(found)],
        [*_the_current_policy(found), *_the_largest_part(found)],
        _faster_labels(found),
        [*_a_slower_schedule(found), *_the_ends_of_the_lists(found)],
        [*_the_search(found), *_the_dropped(found), *_doubts(found)],
    )
    return [text for sentences in paragraphs if (text := " ".join(sentences))]


def _recommendation(found: SearchFindings) -> Iterator[str]:
    design, best, now = found.design, found.recommended, found.current
    metric, changed = design.measure.metric, best.policy.differences(now.policy)
    gain = gain_with_bounds(metric, found.gain, first=True)
    if not found.gain.is_certain:
        yield f"The best of those tried is to {described(best.policy, design.varied)}."
        yield (
            f"But on {rows_of(design, design.later)}, which the choice never saw, its gain in "
            f"{design.measure} over a stand-in cannot be told from nothing: {gain}. If you run "
            "something like the stand-in, keep it. The recommended policy is only for those who "
            "have none yet."
        )
        return
    yield f"Recommended: {described(best.policy, changed)}."
    does = f"saves {gain}" if metric == "cost" else f"improves the {design.measure} by {gain}"
    over = " over a stand-in for the current policy" if _is_a_stand_in(found) else ""
    yield f"On {rows_of(design, design.later)}, which the choice never saw, that {does}{over}."
    levels = f"from {level(metric, now.value)} to {level(metric, best.value)}"
    if metric != "cost":
        yield f"It goes {levels}."
    else:
        share = f"by {percent(found.gain.value / now.value)}, " if best.value > 0 else ""
        total = number(found.gain.value * best.n_rows)
        yield f"The cost falls {share}{levels}: {total} in all, on {best.n_rows:,.0f} examples."
    yield from _upkeep(found, best, now)


def _kept(found: SearchFindings) -> Iterator[str]:
    design, (policy, _, gain), now = found.design, found.challenger, found.current
    metric, later = design.measure.metric, rows_of(design, design.later)
    yield f"Keep the current policy, which {_is_to(found)} {_as_it_is_now(found)}."
    yield f"Its {design.measure} is {level(metric, now.value)} on {later}."
    if policy == now.policy:  # perhaps only as the cheapest of equals
        yield "No other did clearly better on the rows of the choice."
        return
    rival = described(policy, policy.differences(now.policy))
    yield f"The best on the rows of the choice was to {rival}."
    gained = f"Its gain on rows that the choice never saw is {gain_with_bounds(metric, gain, True)}"
    if math.isnan(gain.value):
        yield f"It has no later score, as {gain.reason}."
    elif gain.reason:
        yield f"{gained}, which cannot be told from nothing, as {gain.reason}."
    elif gain.low == gain.high == 0:
        yield "On rows that the choice never saw, it scored the same."
    elif gain.high < 0:
        yield f"{gained}, so there it is worse."
    else:
        yield f"{gained}, which cannot be told from nothing."


def _upkeep(found: SearchFindings, best: Trial, now: Trial) -> Iterator[str]:
    price = found.design.retrain_cost
    fits = f"{refits(best.n_fits)} in place of {now.n_fits:,.0f}"
    if price:
        yield f"That counts {fits}, at {number(price)} each."
    elif best.policy.every != now.policy.every and round(best.n_fits) > round(now.n_fits):
        prices = "; --retrain-cost prices them" if found.design.measure.metric == "cost" else ""
        yield f"It takes {fits}, and these count as free{prices}."


def _the_current_policy(found: SearchFindings) -> Iterator[str]:
    if not found.keeps:
        yield f"The current policy {_is_to(found)} {_as_it_is_now(found)}."
    if assumed := _assumed(found):
        unstated = in_a_row(_ASSUMED[axis] for axis in assumed)
        yield f"The current {unstated} {'was' if len(assumed) == 1 else 'were'} not given."
        if _is_a_stand_in(found):
            example = f"{assumed[0]}={_other(found, assumed[0])}"
            yield f"Give what you really run, as in --current {example}."


def _assumed(found: SearchFindings) -> list[str]:
    return [axis for axis in found.design.assumed if axis in found.design.varied]


def _is_a_stand_in(found: SearchFindings) -> bool:
    """Tell whether so much was assumed that a gain may be none of the user's."""
    nothing_stated = set(found.design.assumed) >= {"every", "window", "wait"}
    return "decision" in _assumed(found) or (nothing_stated and bool(_assumed(found)))


def _is_to(found: SearchFindings) -> str:
    return "is taken, as a stand-in, to" if _is_a_stand_in(found) else "is to"


def _as_it_is_now(found: SearchFindings) -> str:
    design = found.design
    shown = {"learner", *design.varied}
    if not design.plan.capabilities.fixed:
        shown.add("every")
    if design.current.decision.name != OWN:
        shown.add("decision")
    return described(design.current, [axis for axis in AXES if axis in shown])


def _other(found: SearchFindings, axis: str) -> str:
    """Return a value of an axis, for an example."""
    own = getattr(found.design.current, axis)
    others = [choice.name for choice in found.design.lists[axis] if choice != own]
    return "0.1" if axis == "decision" else others[0]


def _the_largest_part(found: SearchFindings) -> Iterator[str]:
    certain = {axis: worth for axis, worth in found.alone.items() if worth.gain.is_certain}
    if len(found.alone) < 2 or (found.keeps and not certain):
        return
    if not certain:
        yield "No one of the changes is sure to pay alone."
        return
    axis = max(certain, key=lambda axis: certain[axis].gain.value)
    gain = gain_with_bounds(found.design.measure.metric, certain[axis].gain)
    words = getattr(certain[axis].policy, axis).words
    if found.keeps:
        yield f"Played alone, the change to {words} did gain: {gain}. That deserves a trial."
    else:
        yield f"Of the changes, the one worth most alone is to {words}: {gain}."


def _a_weak_model(found: SearchFindings, is_own_model: bool) -> Iterator[str]:
    """A model that has found nothing makes every schedule look alike."""
    best = found.recommended
    if not is_own_model:
        yield (
            f"This is advice for {best.policy.learner.name}, and another model may need another "
            "policy. Give your own with --learner."
        )
    if best.roc_auc < _HARDLY_RANKS:
        yield (
            f"With a ROC AUC of {best.roc_auc:.3f}, {best.policy.learner.name} ranks little or no "
            "better than a guess. So this says little of how to retrain a better model."
        )
    if found.current.flags_nothing and found.design.goes_by_decisions:
        yield (
            "The current policy never predicts the positive class. Under its decision rule, a "
            "period, a window or a wait can show no worth, whatever it would have under another."
        )


def _no_model_at_all(found: SearchFindings) -> Iterator[str]:
    design, value = found.design, found.recommended.value
    metric = design.measure.metric
    if metric not in ("cost", "accuracy") or not design.is_log:
        return
    assert isinstance(design.plan.stream, FileStream)
    rows = ScoredRows.of(design.plan, design.plan.stream, design.later.since)
    costs = rows.constant_costs
    if metric == "accuracy" and rows.commonest_share >= value:
        yield (
            f"The model does not pay: to say {rows.commonest!r} every time is right on "
            f"{percent(rows.commonest_share)} of the later rows."
        )
    elif metric == "cost" and costs and min(costs.values()) <= value:
        name = min(costs, key=costs.__getitem__)
        yield (
            f"The model does not pay: to say {name!r} every time costs "
            f"{level('cost', costs[name])} an example."
        )


def _a_slower_schedule(found: SearchFindings) -> Iterator[str]:
    """Say what could safely be spared, where no price on a refit has settled that."""
    own, metric = found.recommended, found.design.measure.metric
    shortfall = abs(own.value) if direction(metric) < 0 else abs(1 - own.value)
    spare = [
        (worth, worth.trial)
        for worth in found.periods
        if worth.trial
        and worth.trial.n_fits < own.n_fits
        and worth.gain.low >= -_NEGLIGIBLE * shortfall
    ]
    if spare and not found.design.retrain_cost:
        worth, trial = min(spare, key=lambda pair: pair[1].n_fits)
        did = "even did better" if worth.gain.is_certain else "did about as well"
        yield (
            f"If refits are a burden, you could {worth.policy.every.words}. That takes "
            f"{trial.n_fits:,.0f} in place of {own.n_fits:,.0f}, and on the later rows it {did}, "
            f"with a gain of {gain_with_bounds(metric, worth.gain)}."
        )


def _the_ends_of_the_lists(found: SearchFindings) -> Iterator[str]:
    policy, policies = found.recommended.policy, found.design.policies
    shortest = [
        _ASSUMED[axis]
        for axis in policy.differences(found.current.policy)
        if axis in ("every", "window")
        and (size := getattr(policy, axis).size) > 0
        and not any(getattr(other, axis).size < size for other in policies)
    ]
    if shortest:
        yield f"No shorter {' or '.join(shortest)} was tried, and one may be better still."
    learner = found.design.plan.capabilities
    if not (learner.uses_examples or learner.fixed or "window" in found.design.varied):
        yield (
            f"No window was tried, as none makes {found.current.policy.learner.name} forget. "
            "That takes a learner that is refitted, and --window."
        )
    waits_less = policy.wait.size < found.current.policy.wait.size
    if waits_less and found.design.is_log and all(p.wait.name != CORRECT for p in policies):
        yield "To train on immature labels with no wait at all was not tried: see --wait correct."


def _faster_labels(found: SearchFindings) -> Iterator[str]:
    measure = found.design.measure
    noun = "saving" if measure.metric == "cost" else f"gain in {measure}"
    faster = [worth for worth in found.speeds[1:] if worth.trial]
    for worth in faster:
        gain, speed = gain_with_bounds(measure.metric, worth.gain), worth.policy.speed.words
        if worth.gain.is_certain:
            yield f"With {speed}, there would be a further {noun} of {gain}."
        elif worth.gain.low == worth.gain.high == 0:
            yield f"With {speed}, the {measure} would be the same."
        elif worth.gain.high < 0:
            yield (
                f"With {speed}, this policy would do worse, with a {noun} of {gain}. Early labels "
                "can be held back, so that makes them worth nothing, and not less."
            )
        else:
            yield f"With {speed}, the further {noun} cannot be told from nothing: {gain}."
    chooses = [_ASSUMED[axis] for axis in AXES[3:] if axis in found.design.varied]
    if faster and chooses:
        yield f"Each speed, the present one too, has its own best {in_a_row(chooses)}."
    if faster and found.recommended.policy.every.name == NEVER:
        yield "A model that is never refitted has little use for speed. One that is may gain more."


def _the_search(found: SearchFindings) -> Iterator[str]:
    design, n_stopped = found.design, len(found.stopped)
    policies = counted(len(design.policies), "policy", "policies")
    yield f"The choice was among {policies}, on {rows_of(design, design.earlier)}."
    if n_stopped:
        were = "was" if n_stopped == 1 else "were"
        yield f"Of those, {n_stopped:,} {were} stopped early, as hopeless on a slower schedule."


def _the_dropped(found: SearchFindings) -> Iterator[str]:
    by_reason: dict[str, list[Policy]] = defaultdict(list)
    for policy, reason in found.dropped.items():
        by_reason[reason].append(policy)
    for reason, policies in list(by_reason.items())[:3]:
        count = counted(len(policies), "policy was", "policies were")
        yield f"{count} dropped ({_in_short(found, policies)}), as {reason.rstrip('.')}."
    if n_more := sum(map(len, list(by_reason.values())[3:])):
        yield f"So were {n_more:,} more."


def _in_short(found: SearchFindings, policies: list[Policy]) -> str:
    """Name some policies by the axes that matter to their fate."""
    everyone, axes = {*found.design.policies, *found.dropped}, list(AXES)

    def values(policy: Policy, axes: list[str]) -> tuple[str, ...]:
        return tuple(f"{TITLES[axis]} {getattr(policy, axis).name}" for axis in axes)

    for axis in AXES:
        fewer = [other for other in axes if other != axis]
        named = {values(policy, fewer) for policy in policies}
        if fewer and {p for p in everyone if values(p, fewer) in named} == set(policies):
            axes = fewer
    return listed(dict.fromkeys(" with ".join(values(policy, axes)) for policy in policies), "; ")


def _doubts(found: SearchFindings) -> Iterator[str]:
    gain, stream = found.challenger.gain, found.design.plan.stream
    if gain.within_fits and not gain.reason:
        yield (
            "The later rows hold few refits, so the interval covers the luck of the rows better "
            "than that of the fits."
        )
    if isinstance(stream, FileStream):
        if found.design.is_log and stream.reading.young:
            yield (
                f"The advice leaves out the last {counted(stream.reading.young, 'row')}, as too "
                "young to score. `elise monitor` looks for a change there."
            )
        yield from faults_of_the_log(stream.reading)
