"""Which figures and tables a report holds, and in what order."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from elise.core.words import counted, joined, listed
from elise.report import tables
from elise.report.figures import accuracy, active, batches, feedback, labels, ranks, waiting
from elise.report.figures.canvas import Plot
from elise.report.figures.papers import paper_figures
from elise.report.naming import stream_name
from elise.report.provenance import Provenance, provenance
from elise.report.sentences import sentences
from elise.report.study import MOST_WORLDS, NothingToShow, Study
from elise.report.tables import PageTable
from elise.results.wording import NONE, metric_title
from elise.studies.papers.findings import Findings

_MOST_RESCORED = 1_000_000  # examples; scoring them all again takes longer than the whole report
_MOST_SETTINGS = 3  # against which ranks are drawn


@dataclass(frozen=True)
class Section:
    heading: str
    plots: list[Plot] = field(default_factory=list)
    tables: list[PageTable] = field(default_factory=list)
    note: str = ""
    listing: str = ""  # shown as it is, such as a scenario file


@dataclass(frozen=True)
class Chapter:
    """All that a report says about one study or paper."""

    heading: str
    subtitle: str
    sentences: list[str]
    sections: list[Section]
    provenance: Provenance | None = None
    more: list[str] = field(default_factory=list)  # sentences that open on a click


def subtitle(study: Study) -> str:
    streams = listed(
        dict.fromkeys(stream_name(variant.runs[0]) for variant in study.variants), "; "
    )
    variants = f" of {len(study.variants):,} variants" if len(study.variants) > 1 else ""
    return f"{counted(len(study.runs), 'run')}{variants} on {streams}"


def study_chapter(study: Study, in_full: bool = True) -> Chapter:
    sections = (
        _sections(study)
        if in_full
        else [Section("", tables=[tables.variants_table(study, most=12)])]
    )
    filled = [section for section in sections if section.plots or section.tables]
    return Chapter(study.name, subtitle(study), sentences(study), filled, provenance(study))


def _sections(study: Study) -> Iterator[Section]:
    def drawn(*figures: Callable[[Study], Plot | None]) -> list[Plot]:
        plots = []
        for figure in figures:
            with suppress(NothingToShow):
                plots.append(figure(study))
        return list(filter(None, plots))

    def filled(*found: PageTable) -> list[PageTable]:
        return [tables.folded_if_long(table) for table in found if table.rows]

    n_worlds = len(study.worlds)
    curves = [partial(accuracy.accuracy, world=world) for world in range(n_worlds)[:MOST_WORLDS]]
    figures: list[Callable[[Study], Plot | None]]
    figures = [
        *curves,
        accuracy.observed,
        waiting.reevaluation,
        accuracy.readings,
        _costs_if_they_differ,
    ]
    if study.metric != "accuracy":
        figures.insert(0, _metric_over_time)
    yield Section(
        metric_title(study.metric),
        drawn(*figures),
        filled(
            tables.variants_table(study),
            tables.drifts_table(study),
            tables.detectors_table(study),
            *tables.metric_tables(study),
        ),
        f"The first {MOST_WORLDS} of {n_worlds:,} streams are drawn."
        if n_worlds > MOST_WORLDS
        else "",
    )
    if (comparison := study.comparison) is not None:
        metric = study.metric
        settings = ranks.swept_settings(study, comparison)[:_MOST_SETTINGS]
        against = [
            partial(ranks.rank_against, setting=setting, metric=metric) for setting in settings
        ]
        against += [
            partial(ranks.score_against, setting=setting, metric=metric) for setting in settings[:1]
        ]
        overall = [
            partial(figure, metric=metric) for figure in (ranks.means, ranks.critical_difference)
        ]
        reason = comparison.friedman.reason if len(comparison.methods) > 2 else None
        note = f"Friedman's test and its critical-difference diagram are not possible: {reason}."
        yield Section(
            "Comparison",
            drawn(*overall, *against),
            list(tables.rank_tables(study)),
            note if reason else "",
        )
    bought = [plot for plot, _ in active.lives_of_labels(study)]
    yield Section("Active learning", drawn(active.spending) + bought)
    summaries = all(run.row["record"] != "examples" for run in study.runs)
    replay = (
        "These runs were stored as summaries. For latencies, batches and single labels, "
        f"play one again with all its examples: elise replay BASE {study.lead.ids[0]}."
    )
    yield Section(
        "Labels",
        drawn(labels.latency, _latency_if_it_changes, labels.in_flight, labels.fates)
        + drawn(feedback.reviews, feedback.provisional, feedback.noise),
        [] if summaries else [tables.labels_table(study)],
        replay if summaries else "",
    )
    yield Section(
        "Learning", drawn(_concepts_if_mixed, batches.batches, batches.retained, batches.cut)
    )


def _costs_if_they_differ(study: Study) -> Plot | None:
    return accuracy.costs(study) if len(study.variants) > 1 else None


def _metric_over_time(study: Study) -> Plot | None:
    quick = study.lead.row["examples"] <= _MOST_RESCORED
    return accuracy.metric_over_time(study, study.metric) if quick else None


def _latency_if_it_changes(study: Study) -> Plot | None:
    changes = any(map(labels.changes_latency, study.variants))
    return labels.latency_over_time(study) if changes else None


def _concepts_if_mixed(study: Study) -> Plot | None:
    return batches.concepts(study) if batches.mixes_concepts(study) else None


def paper_chapter(findings: Findings, line: Study | None = None) -> Chapter:
    exhibits = findings.exhibits.values()
    claims = [_of_frame("The paper's claims", findings.claims)] if len(findings.claims) else []
    plots = list(paper_figures(findings, line))
    beside = [_beside_published(*exhibit) for exhibit in exhibits if _is_table(exhibit.table)]
    headed: list[Plot | PageTable] = [*plots, *beside]
    shown = joined(dict.fromkeys(each.heading.partition(":")[0] for each in headed))
    sections = [Section("", tables=claims), Section("Figures and tables", plots, beside)]
    return Chapter(
        findings.citation,
        f"Reproduced from the runs in this base: {shown or 'nothing yet'}",
        findings.notes,
        [section for section in sections if section.plots or section.tables],
    )


def _is_table(frame: pd.DataFrame) -> bool:
    return "published" in frame and "bayes_rate" not in frame


def _beside_published(title: str, frame: pd.DataFrame) -> PageTable:
    if "data_set" not in frame:
        return _of_frame(title, frame)
    rows: dict[str, dict[str, str]] = {}
    blank = dict.fromkeys(frame["data_set"], NONE)
    for row in frame.to_dict("records"):
        published = "" if pd.isna(row["published"]) else f" ({row['published']:.2f})"
        cells = rows.setdefault(row["algorithm"], {"Algorithm": row["algorithm"], **blank})
        cells[row["data_set"]] = f"{row['mean_rank']:.2f}{published}"
    return tables.table(title, rows.values(), "Ours, with the published rank in brackets.")


def _of_frame(title: str, frame: pd.DataFrame) -> PageTable:
    def cells(row: dict[Any, Any]) -> dict[str, str]:
        digits = int(any(not isinstance(value, str) and value % 1 for value in row.values()))
        return {
            key.capitalize(): value if isinstance(value, str) else f"{value:.{digits}f}"
            for key, value in row.items()
        }

    rows = map(cells, frame.to_dict("records"))
    return tables.table(title, rows, most=200, narrow="quantity" in frame)
