"""The report: one HTML file that needs no network and no script.

It is made from the base alone, runs none of the user's code, and has the same bytes for the same
base and library versions.

Runs on different data sets stay in one chapter only if the stream was swept, or the same settings
were run on each. A run that was stored twice, or replayed, counts once.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from html import escape
from itertools import count
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from elise.base.reading.aggregates import failure_groups
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.core.output import new_file, refuse_to_overwrite
from elise.core.words import counted, listed
from elise.report import tables
from elise.report.contents import Chapter, paper_chapter, study_chapter, subtitle
from elise.report.figures.accuracy import accuracy
from elise.report.figures.canvas import Plot, printable
from elise.report.naming import distinct
from elise.report.sentences import sentences
from elise.report.study import NothingToShow, Study, read_studies, study_named
from elise.studies.papers.catalogue import findings_in
from elise.studies.papers.pham2021 import LINE_SCENARIO

MOST_STUDIES = 30
MOST_FIGURES = 50  # once a report has as many, its earlier studies get words and tables only

_SIGNATURE = b'<meta name="generator" content="ELISE report">'
_ONLY_FOR_A_FILE = re.compile(r"<metadata>.*?</metadata>|<style.*?</style>", re.DOTALL)
_TAG = re.compile(r"<[^>]+>")
_ID = re.compile(r'( id="|href="#|url\(#)')
_FINE_DIGITS = re.compile(r"(\.\d\d)\d+")
_OUTLINE = re.compile(r'(?<= d=")[^"]*')


@dataclass(frozen=True)
class Report:
    """A finished page. It shows itself in a notebook."""

    html: str = field(repr=False)
    sentences: dict[str, list[str]]  # under the heading of each study or paper

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the page. It replaces an earlier report, and another file only if asked."""
        with new_file(path, overwrite or _is_report(Path(path))) as scratch:
            scratch.write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 80vh; border: 1px solid #ccc"
        return (
            f'<iframe title="ELISE report" style="{style}" srcdoc="{escape(self.html)}"></iframe>'
        )


def write_report(
    store: Store,
    run_ids: Sequence[int] | None,
    path: str | os.PathLike[str],
    overwrite: bool = False,
    opening: Sequence[str] = (),
) -> Report:
    if store.path is not None and os.path.exists(path) and store.path.samefile(path):
        raise EliseError(f"{path} is the base itself. Give the report another name.")
    if not (overwrite or _is_report(Path(path))):
        refuse_to_overwrite(Path(path))
    report = build_report(store, run_ids, opening)
    report.save(path, overwrite)
    return report


def build_report(
    store: Store, run_ids: Sequence[int] | None = None, opening: Sequence[str] = ()
) -> Report:
    """Return the page. Paragraphs of `opening` stand first, in place of the first chapter's own."""
    studies = read_studies(store, run_ids)
    names = {runs[0].row["scenario"] for runs in studies}
    failures = [
        group for group in failure_groups(store) if not run_ids or group["scenario"] in names
    ]
    if not studies and not failures:
        raise EliseError("There are no runs to report on. Run a scenario first.")
    papers, line = findings_in(store, run_ids), study_named(LINE_SCENARIO, store, studies)
    chapters = [paper_chapter(findings, line) for findings in papers]
    n_brief = 0
    for runs in reversed(studies[-MOST_STUDIES:]):
        in_full = _n_figures(chapters) < MOST_FIGURES
        drawn_above = runs[0].row["scenario"] == LINE_SCENARIO
        chapters.append(study_chapter(Study(store, runs), in_full and not drawn_above))
        n_brief += not in_full

    notes = []
    if n_failed := sum(group["runs"] for group in failures):
        notes.append(f"{counted(n_failed, 'run')} failed. The errors are at the end of this page.")
    if n_left_out := n_brief + len(studies[:-MOST_STUDIES]):
        notes.append(
            f"The earliest {n_left_out:,} of {len(studies):,} studies are given briefly or not at "
            "all. To see one in full, report with --where scenario=NAME."
        )
    headings = distinct(chapter.heading for chapter in chapters)
    chapters = [replace(c, heading=heading) for c, heading in zip(chapters, headings, strict=True)]
    if opening and chapters:
        chapters[0] = replace(chapters[0], sentences=list(opening), more=chapters[0].sentences)
    html = _render(
        "page.html", chapters=chapters, notes=notes, failures=tables.failures_table(failures)
    )
    return Report(html, {chapter.heading: chapter.sentences for chapter in chapters})


def page_of(chapter: Chapter) -> Report:
    """Return a page of one chapter, which need not come from a base."""
    html = _render("page.html", chapters=[chapter], notes=[], failures=tables.failures_table([]))
    return Report(html, {chapter.heading: chapter.sentences})


def notebook_html(store: Store, run_ids: Sequence[int] | None) -> str:
    """Return the latest study's sentences, results and main figure, to stand in another page."""
    studies = read_studies(store, run_ids)
    if not studies:
        return "<p>No runs.</p>"
    study = Study(store, studies[-1])
    try:
        plot = accuracy(study)
    except NothingToShow:
        plot = None
    others = [runs[0].row["scenario"] for runs in studies[:-1]]
    also = f". It also holds {listed(others)}" if others else ""
    return _render(
        "notebook.html",
        heading=study.name,
        subtitle=subtitle(study) + also,
        sentences=sentences(study),
        plot=plot,
        results=tables.variants_table(study, most=12),
    )


def _n_figures(chapters: list[Chapter]) -> int:
    return sum(len(section.plots) for chapter in chapters for section in chapter.sections)


def _is_report(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return _SIGNATURE in file.read(300)


@cache
def _templates() -> Environment:
    return Environment(
        loader=PackageLoader("elise.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _render(template: str, **values: object) -> str:
    numbers = count(1)
    page = (
        _templates()
        .get_template(template)
        .render(inline=lambda plot: _inline(plot, f"f{next(numbers)}-"), **values)
    )
    return printable(page)


def _inline(plot: Plot, prefix: str) -> Markup:
    """Return a plot as an element of a page: compact, and with ids that no other plot has."""
    svg = plot._repr_svg_()
    svg = _ONLY_FOR_A_FILE.sub("", svg[svg.index("<svg") :])

    def tidy(tag: re.Match[str]) -> str:
        short = _OUTLINE.sub(lambda d: _FINE_DIGITS.sub(r"\1", " ".join(d[0].split())), tag[0])
        return _ID.sub(rf"\g<1>{prefix}", short)

    svg = _TAG.sub(tidy, re.sub(r">\s*\n\s*<", "><", svg))
    return Markup(svg.replace("<svg ", f'<svg role="img" aria-label="{escape(plot.heading)}" ', 1))
