"""The settings, seeds and versions that are needed to run a study again."""

import json
from collections import defaultdict
from typing import Any, NamedTuple

import tomli_w

from elise.base import strict_json
from elise.core.words import counted
from elise.report.naming import varying
from elise.report.study import Study
from elise.report.tables import PageTable, ranges, table
from elise.results.runs import ABSENT

_MOST_VALUES = 24
_LONGEST_SETTINGS = 20_000  # letters; a universe given as an object is stored whole


class Provenance(NamedTuple):
    run_id: int
    settings: str  # of that run, as a scenario file
    facts: PageTable
    notes: list[str]


def provenance(study: Study) -> Provenance:
    run, rows = study.lead.runs[0], [run.row for run in study.runs]
    facts = {}
    settings = [variant.settings for variant in study.variants]
    for key in varying(settings):
        values = [*dict.fromkeys(str(each.get(key, ABSENT))[:200] for each in settings)]
        shown = ["(not set)" if value == ABSENT else value for value in values[:_MOST_VALUES]]
        facts[key] = "; ".join([*shown, "…"] if len(values) > _MOST_VALUES else shown)
    facts["seed"] = ranges((row["seed"] for row in rows), _MOST_VALUES)
    facts["repeat"] = ranges((row["repeat"] for row in rows), _MOST_VALUES)
    versions: dict[str, dict[str, None]] = defaultdict(dict)
    for listing in dict.fromkeys(row["versions"] for row in rows):
        for name, version in json.loads(listing).items():
            versions[name][version] = None
    facts["versions"] = ", ".join(f"{name} {' and '.join(all_)}" for name, all_ in versions.items())

    notes = []
    if n_fixed := sum(not row["replayable"] for row in rows):
        notes.append(
            f"{counted(n_fixed, 'run')} used a DataFrame or another Python object, which the base "
            "only names. To run those again takes the code that made them."
        )
    text = tomli_w.dumps(_without_nulls(strict_json.loads(run.row["settings"])))
    if len(text) > _LONGEST_SETTINGS:
        text = text[:_LONGEST_SETTINGS] + "\n…"
        notes.append("The settings are cut short here. The column runs.settings has them whole.")
    listed = ({"Setting": key, "Values": value} for key, value in facts.items())
    return Provenance(
        run.id, text, table("What varies, seeds and versions", listed, most=100, narrow=True), notes
    )


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    return value
