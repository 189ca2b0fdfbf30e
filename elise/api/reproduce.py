"""Reproducing a paper."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elise.api.result import Result
from elise.api.running import DEFAULT_BASE
from elise.core.errors import EliseError
from elise.core.output import new_file, spreadsheet_text
from elise.studies.papers.catalogue import findings_in, paper_named
from elise.studies.papers.findings import Findings
from elise.studies.sweeping.running import Progress, run_study


@dataclass(frozen=True)
class Reproduction:
    """What `reproduce` found. `findings.exhibits` holds our figures beside the paper's.

    `findings.claims` checks the paper's claims, `result` has the runs, and `files` lists what was
    written to `out`.

    >>> title, table = reproduction.findings.exhibits["table-3"]
    >>> {"ours", "published"} <= set(table)
    True
    """

    findings: Findings
    result: Result  # the runs behind the findings
    failures: str | None  # in words, if any run failed
    files: list[Path]


def reproduce(
    paper: str,
    *,
    figures: Sequence[int] = (),
    data: str | os.PathLike[str] | None = None,
    base: str | os.PathLike[str] = DEFAULT_BASE,
    out: str | os.PathLike[str] | None = None,
    set: dict[str, Any] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    tell: Callable[[str], None] = lambda text: None,
) -> Reproduction:
    """Play the experiments of "marrs2010" or "pham2021" that the base lacks.

    `figures` keeps to the runs that those figures need. `data` is a folder of the paper's real
    data sets. `out` is a folder that gets a CSV file for each table and figure, and a report.

    >>> import elise
    >>> quick = {"repeats": 1}
    >>> reproduction = elise.reproduce("marrs2010", figures=[2], set=quick, base=":memory:")
    >>> list(reproduction.findings.exhibits)
    ['table-3', 'figure-2']
    """
    source = paper_named(paper)
    if unknown := [figure for figure in figures if figure not in source.FIGURES]:
        known = ", ".join(map(str, source.FIGURES))
        raise EliseError(f"Figure {unknown[0]} of {paper} is not reproduced. Choose from {known}.")
    variants = source.variants(figures, None if data is None else Path(data), set or {})
    if not variants:
        raise EliseError("The changed settings leave none of the runs that those figures need.")
    if out is not None:
        _make_folder(Path(out))
    outcome = run_study(
        variants, base, progress, jobs=jobs, cluster=cluster, resume=True, tell=tell
    )
    failures = outcome.failures_in_words() if outcome.failures else None
    with Result(outcome.store, outcome.run_ids) as result:
        found = findings_in(result.store, outcome.run_ids)
        if not found:
            raise EliseError(
                failures or f"The runs are stored, but are too unlike those of {paper} to compare."
            )
        files = [] if out is None else _save(found[0], result, Path(out))
    return Reproduction(found[0], result, failures, files)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EliseError(f"Cannot make the folder {folder}: {error.strerror}.") from None


def _save(findings: Findings, result: Result, folder: Path) -> list[Path]:
    from elise.report.page import write_report

    tables = {name: exhibit.table for name, exhibit in findings.exhibits.items()}
    files = []
    for name, table in {**tables, "claims": findings.claims}.items():
        files.append(folder / f"{findings.paper}-{name}.csv")
        with new_file(files[-1], overwrite=True) as scratch:
            table.map(_cell).to_csv(scratch, index=False)
    files.append(folder / f"{findings.paper}.html")
    write_report(result.store, result.run_ids, files[-1])
    return files


def _cell(value: Any) -> Any:
    return spreadsheet_text(value) if isinstance(value, str) else value
