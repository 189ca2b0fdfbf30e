"""Telling the labels that a sweep's author gave from those that were made from the settings."""

import re

from elise.results.runs import StoredRun, under
from elise.studies.stored_runs import groups_of
from elise.studies.sweeping.axes import NAMING_KEYS

_ASSIGNMENT = re.compile(r"(?<!\S)([\w.]+)=(?:\[.*?\]+|\S+)")
_WORD = re.compile(r'[^\s:,"<>\[\]]+')


def given_labels(run: StoredRun) -> dict[str, str]:
    """Return the `label` of the run's choice from each swept list, where it was given one.

    The base keeps a name for every choice. One that only spells out the settings was not given.
    """
    groups = groups_of([run])
    given = {}
    for key, label in run.labels.items():
        own = {k: str(v) for k, v in run.settings.items() if key in groups or under(k, [key])}
        is_absent = label in ("none", "default") or label is False
        if is_absent or (key in own and not isinstance(label, str)):
            continue
        inner = [other for other in run.labels if other != key and under(other, [key])]
        chosen = [name for name in own if not under(name, inner)]
        partial = key not in (*groups, "stream") and _leaves_out(str(label), key, chosen)
        if partial or not _spells_out(str(label), key, own):
            given[key] = str(label)
    return given


def _leaves_out(label: str, key: str, settings: list[str]) -> bool:
    """Tell whether a label has only the name or only the parameters of a table that has both."""
    naming = {name == key or name.rpartition(".")[2] in NAMING_KEYS for name in settings}
    has_both = _ASSIGNMENT.search(label) and _ASSIGNMENT.sub("", label).strip()
    return len(naming) == 2 and not has_both


def _spells_out(label: str, key: str, settings: dict[str, str]) -> bool:
    label = re.sub(r" #\d+$", "", label)
    parts = {part for name in settings for part in name.split(".")}
    if any(name.rpartition(".")[2] not in parts for name in _ASSIGNMENT.findall(label)):
        return False
    names = [v for k, v in settings.items() if k == key or k.rpartition(".")[2] in NAMING_KEYS]
    known = f" {' '.join(_WORD.findall(' '.join(names)))} "
    words = _WORD.findall(_ASSIGNMENT.sub("", label))
    return all(f" {word} " in known or f"/{word} " in known for word in words)
