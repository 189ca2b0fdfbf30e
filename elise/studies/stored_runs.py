"""Choosing stored runs by the names that a user gives to settings and values."""

from collections.abc import Mapping, Sequence
from typing import Any

from elise.core.errors import EliseError, suggest
from elise.results.runs import ABSENT, StoredRun, plain, under
from elise.scenario.scenario import Scenario

_COLUMNS = ("scenario", "study", "stream", "learner", "strategy", "seed", "repeat", "run_id")


def full_key(name: str, runs: Sequence[StoredRun], others: Sequence[str] = ()) -> str:
    """Return the setting or table that a user means. The end of a key will do if it is unique."""
    keys = {key for flat in {run.flat for run in runs} for key, _ in flat}
    others = [*others, *groups_of(runs)]
    if name in others or any(under(key, [name]) for key in keys):
        return name
    endings = [key for key in keys if key.endswith(f".{name}")]
    if len(endings) == 1:
        return endings[0]
    choices = suggest(name, sorted(endings or {*keys, *others}))
    kind = "single setting" if endings else "setting"
    raise EliseError(f"{name!r} is no {kind} of these runs. {choices}")


def groups_of(runs: Sequence[StoredRun]) -> list[str]:
    """Return the names of the swept lists whose items each set several settings."""
    variants = {run.row["variant"]: run for run in runs}.values()
    keys = dict.fromkeys(key for run in variants for key in run.labels)
    return [key for key in keys if key.partition(".")[0] not in Scenario.model_fields]


def matching(runs: Sequence[StoredRun], where: Mapping[str, Any]) -> list[StoredRun]:
    """Keep the runs that match every key. A list of values matches any of them."""
    kept = list(runs)
    for name, wanted in where.items():
        key = full_key(name, runs, (*_COLUMNS, "instant"))
        choices = [wanted, *wanted] if isinstance(wanted, list | tuple | range) else [wanted]
        allowed = {str(plain(choice)) for choice in choices}
        if key == "instant" and "false" in allowed:
            allowed.add(ABSENT)
        found = [_names(run, key) for run in kept]
        kept = [run for run, names in zip(kept, found, strict=True) if allowed.intersection(names)]
        if not kept:
            raise EliseError(
                f"No run has {key} = {plain(wanted)}. "
                + suggest(str(plain(wanted)), dict.fromkeys(names[-1] for names in found))
            )
    return kept


def _names(run: StoredRun, key: str) -> list[str]:
    """Return a run's value for a key, and its label in the sweep."""
    value = run.row[key] if key in _COLUMNS else run.settings.get(key)
    values = [each for each in (value, run.labels.get(key)) if each is not None]
    return [str(plain(each)) for each in values] or [ABSENT]
