"""The tables of a search as plain text, for the terminal and for the page alike."""

from elise.results.wording import NONE, SHARES, count
from elise.studies.advice.findings import SearchFindings, Worth
from elise.studies.advice.policy import AXES, Policy
from elise.studies.advice.trials import Trial
from elise.studies.advice.wording import TITLES, amount, bounds, level
from elise.studies.monitoring.tables import PlainTable


def side_by_side(found: SearchFindings) -> PlainTable:
    """Return the current policy and the best of the earlier part, with their later scores."""
    now, (policy, trial, _) = found.current, found.challenger
    columns: dict[str, tuple[Policy, Trial | None]] = {"current": (now.policy, now)}
    if policy != now.policy:
        columns["best on the rows of the choice" if found.keeps else "recommended"] = policy, trial
    records = [
        {"": TITLES[axis]} | {name: own.names[axis] for name, (own, _) in columns.items()}
        for axis in AXES
    ]
    scores = {name: _score(found, t.value) if t else NONE for name, (_, t) in columns.items()}
    fits = {name: count(t.n_fits) if t else NONE for name, (_, t) in columns.items()}
    records += [{"": _metric(found)} | scores, {"": "refits"} | fits]
    return PlainTable("The policies, on rows that the choice never saw", records)


def alone(found: SearchFindings) -> PlainTable:
    now = found.current.policy
    records = [
        {"change": f"{TITLES[axis]}: {now.names[axis]} to {worth.policy.names[axis]}"}
        | _worth(found, worth)
        for axis, worth in found.alone.items()
    ]
    if len(records) > 1:
        records.append({"change": "all together"} | _worth(found, found.challenger))
    return PlainTable("What each choice is worth alone", records)


def by_period(found: SearchFindings) -> PlainTable:
    records = [
        {TITLES["every"]: worth.policy.every.name}
        | _worth(found, worth, is_base=worth.policy == found.recommended.policy)
        | {"refits": count(worth.trial.n_fits) if worth.trial else NONE}
        for worth in found.periods
    ]
    return PlainTable(f"The {policy_title(found)} on other schedules", records)


def by_speed(found: SearchFindings) -> PlainTable:
    chosen_again = [axis for axis in AXES[3:] if axis in found.design.varied]
    records = [
        {"labels": worth.policy.speed.name}
        | _worth(found, worth, is_base=worth is found.speeds[0])
        | {axis: worth.policy.names[axis] for axis in chosen_again}
        for worth in found.speeds
    ]
    return PlainTable("What faster labels are worth", records)


def ranking(found: SearchFindings, most: int) -> PlainTable:
    """Return the best policies that were played, and the chosen and the current one."""
    roles = {found.challenger.policy: "chosen"}
    roles[found.current.policy] = "current, chosen" if found.current.policy in roles else "current"
    ranked = sorted(found.earlier.values(), key=lambda trial: trial.loss)
    records = [
        {"rank": f"{rank:,}"}
        | _names(found, trial.policy)
        | {_metric(found): _score(found, trial.value), "refits": count(trial.n_fits)}
        | {"": roles.get(trial.policy, "")}
        for rank, trial in enumerate(ranked, 1)
        if rank <= most or trial.policy in roles
    ]
    return PlainTable("The policies on the rows of the choice", records)


def dropped(found: SearchFindings) -> PlainTable:
    records = [_names(found, policy) | {"why": why} for policy, why in found.dropped.items()]
    return PlainTable("The policies that were dropped", records)


def policy_title(found: SearchFindings) -> str:
    return "current policy" if found.keeps else "recommended policy"


def _gain_title(found: SearchFindings) -> str:
    metric = found.design.measure.metric
    return "saving" if metric == "cost" else "gain (points)" if metric in SHARES else "gain"


def _names(found: SearchFindings, policy: Policy) -> dict[str, str]:
    varied = {axis for other in found.dropped for axis in other.differences(found.current.policy)}
    varied.update(found.design.varied)
    return {TITLES[axis]: name for axis, name in policy.names.items() if axis in varied}


def _worth(found: SearchFindings, worth: Worth, is_base: bool = False) -> dict[str, str]:
    metric, gain = found.design.measure.metric, worth.gain
    return {
        _gain_title(found): NONE if is_base else amount(metric, gain.value),
        "95% interval": NONE if is_base else bounds(metric, gain),
        _metric(found): _score(found, worth.trial.value) if worth.trial else NONE,
        "note": _note(found, worth),
    }


def _note(found: SearchFindings, worth: Worth) -> str:
    if worth.trial is None:
        return str(worth.gain.reason)
    return "flags nothing" if worth.trial.flags_nothing and found.design.goes_by_decisions else NONE


def _metric(found: SearchFindings) -> str:
    return str(found.design.measure)


def _score(found: SearchFindings, value: float) -> str:
    return level(found.design.measure.metric, value)
