"""The page of `elise advise`."""

import json
from dataclasses import replace
from pathlib import Path

import tomli_w

from elise.core.errors import EliseError
from elise.core.words import counted
from elise.report.contents import Chapter, Section
from elise.report.figures import advice as figures
from elise.report.page import Report, page_of
from elise.report.tables import MOST_ROWS, PageTable, from_plain
from elise.scenario.playing import settings_json
from elise.scenario.scenario import Scenario
from elise.streams.tables.file_stream import FileStream
from elise.studies.advice import tables
from elise.studies.advice.findings import SearchFindings
from elise.studies.advice.wording import rows_of
from elise.studies.evaluation.scenario_file import scenario_text

_CHOSEN_HERE = "The winner was picked for its score here, so that score flatters it."
_NO_SUM = "The gains need not add up, since one choice may need another."


def advice_page(
    found: SearchFindings, verdict: list[str], scenario: Scenario, folder: Path
) -> Report:
    design, stream = found.design, found.design.plan.stream
    sections = [Section("", tables=[from_plain(tables.side_by_side(found))])]
    if any(worth.trial for worth in found.alone.values()):
        alone = from_plain(tables.alone(found), _NO_SUM if len(found.alone) > 1 else "")
        sections.append(Section(alone.heading, [figures.choices_alone(found)], [_plain(alone)]))
    if found.periods:
        periods = _plain(from_plain(tables.by_period(found)))
        sections.append(Section("How often to retrain", [figures.against_period(found)], [periods]))
    if found.speeds:
        speeds = from_plain(tables.by_speed(found))
        sections.append(Section(speeds.heading, [figures.against_speed(found)], [_plain(speeds)]))
    sections.append(_scenario_file(found, scenario, folder))

    grounds = [
        from_plain(tables.ranking(found, MOST_ROWS - 2), _CHOSEN_HERE),
        from_plain(tables.dropped(found)),
    ]
    if isinstance(stream, FileStream):
        lines = [[line] for line in stream.reading.lines()]
        grounds.append(PageTable("How the log was read", [""], lines))
    folded = [replace(each, folded=True, narrow=False) for each in grounds if each.rows]
    sections.append(Section("What this rests on", tables=folded))
    policies = counted(len(design.policies), "policy", "policies")
    subtitle = f"{policies}, chosen on {rows_of(design, design.earlier)}"
    return page_of(
        Chapter(f"Which policy to run: {design.scenario.name}", subtitle, verdict, sections)
    )


def _scenario_file(found: SearchFindings, scenario: Scenario, folder: Path) -> Section:
    notes = ["Save this as a scenario file, and play it with elise run."]
    if found.design.is_log:
        notes.append("It scores the rows of the gain, and counts no cost for a refit.")
    try:
        text = scenario_text(scenario, folder)
    except EliseError:
        text = tomli_w.dumps(json.loads(settings_json(scenario)[0]))
        notes.append("First put a path or a class in the place of each Python object.")
    return Section("The recommended policy", note=" ".join(notes), listing=text)


def _plain(titled: PageTable) -> PageTable:
    """Return a table whose section has its heading already."""
    return replace(titled, heading="")
