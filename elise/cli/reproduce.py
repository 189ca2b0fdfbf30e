"""elise reproduce"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from elise.cli.options import DEFAULT_BASE, BaseOption, SetOption, changes_from
from elise.cli.run import ClusterOption, JobsOption
from elise.cli.terminal import JsonOption, note, say, say_json, say_notes, say_table
from elise.results.wording import percent

if TYPE_CHECKING:
    import pandas as pd

    from elise.studies.papers.findings import Findings

_TIMES_SHOWN = (1, 3001, 4501, 5001, 5501, 6001, 6501, 7001, 9001, 17001, 22001)
_DATA_SETS_ACROSS = 7


def command(
    paper: Annotated[str, typer.Argument(metavar="PAPER", help="marrs2010 or pham2021.")],
    figures: Annotated[
        list[int] | None,
        typer.Option("--figure", metavar="N", help="Play only the runs that this figure needs."),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option("--data", metavar="DIR", help="A folder with any of pham2021's D3 to D11."),
    ] = None,
    out: Annotated[
        Path, typer.Option("--out", metavar="DIR", help="The folder for CSV files and the report.")
    ] = Path("reproduced"),
    base: BaseOption = DEFAULT_BASE,
    assignments: SetOption = None,
    jobs: JobsOption = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play a paper's experiments, and print its numbers beside ours.

    Only the runs that the base lacks are played. If any of them fails, the exit status is 1.
    """
    from elise.api.reproduce import reproduce
    from elise.cli.progress import progress_bar

    with progress_bar(paper) as progress:
        done = reproduce(
            paper,
            figures=figures or (),
            data=data,
            base=base,
            out=out,
            set=changes_from(assignments),
            jobs=jobs,
            cluster=cluster,
            progress=progress,
            tell=note,
        )
    if as_json:
        say_json(done.findings.as_dict() | {"files": done.files})
    else:
        _show(done.findings)
        say(f"\nSaved in {out}: {', '.join(path.name for path in done.files)}")
    if done.failures:
        note(done.failures)
        raise typer.Exit(1)


def _show(findings: Findings) -> None:
    say(findings.citation)
    for title, table in findings.exhibits.values():
        say(f"\n{title}")
        if "quantity" in table:
            _show_quantities(table)
        elif "data_set" in table:
            _show_beside_published(table)
        elif "budget" in table:
            _show_ranks_by_latency(table)
        else:
            _show_accuracy_over_time(table)
    if len(findings.claims):
        say()
        say_table(list(findings.claims), findings.claims.to_numpy().tolist())
    say_notes(findings.notes)


def _show_quantities(table: pd.DataFrame) -> None:
    rows = ([name, f"{ours:.1f}", f"{published:.1f}"] for name, ours, published in table.to_numpy())
    say_table(["", "ours", "published"], rows)


def _show_beside_published(table: pd.DataFrame) -> None:
    published = table["published"].map(" ({:.2f})".format).where(table["published"].notna(), "")
    cells = table["mean_rank"].map("{:.2f}".format) + published
    data_sets = table["data_set"].unique()
    for start in range(0, len(data_sets), _DATA_SETS_ACROSS):
        shown = table["data_set"].isin(data_sets[start : start + _DATA_SETS_ACROSS])
        _show_grid("ours (published)", table["algorithm"], table["data_set"], cells[shown])
    gaps = (table["mean_rank"] - table["published"]).abs()
    largest = gaps.groupby(table["data_set"], sort=False).max().dropna()
    say(f"Largest differences: {', '.join(f'{name} {gap:.2f}' for name, gap in largest.items())}.")


def _show_ranks_by_latency(table: pd.DataFrame) -> None:
    for budget, rows in table.groupby("budget"):
        cells, latencies = (
            rows["mean_rank"].map("{:.2f}".format),
            rows["latency"].map("{:g}".format),
        )
        _show_grid(f"budget {100 * budget:g}%, latency", rows["algorithm"], latencies, cells)


def _show_accuracy_over_time(table: pd.DataFrame) -> None:
    cells = table["accuracy"][table["at"].isin(_TIMES_SHOWN)].map(percent)
    _show_grid("latency, time", table["latency"], table["at"].map("{:g}".format), cells)


def _show_grid(corner: str, rows: pd.Series, columns: pd.Series, cells: pd.Series) -> None:
    grid: dict[str, dict[str, str]] = {}
    for index, cell in cells.items():
        grid.setdefault(rows[index], {})[columns[index]] = cell
    header = list(columns[cells.index].unique())
    lines = ([name, *(line.get(column, "-") for column in header)] for name, line in grid.items())
    say_table([corner, *header], lines)
