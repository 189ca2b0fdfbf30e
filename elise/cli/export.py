"""elise export"""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from elise.cli.inspect import AtOption, RunOption
from elise.cli.options import DEFAULT_BASE, BaseArgument
from elise.cli.terminal import JsonOption, note, plain, say, say_json
from elise.core.errors import EliseError
from elise.core.words import counted


def command(
    base: BaseArgument = DEFAULT_BASE,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .csv, .csv.gz or .parquet file. Default: print CSV."),
    ] = None,
    run: RunOption = None,
    layout: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="examples, log or river.\n\n"
            "examples: all that is known of each. log: a delayed stream for ELISE to read. "
            "river: one for River to replay.",
        ),
    ] = "examples",
    table: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Export this table or view, for all runs or for --run."),
    ] = None,
    at: AtOption = None,
    form: Annotated[
        str | None,
        typer.Option("--format", metavar="NAME", help="csv or parquet, if FILE does not say."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a run's examples with their attributes, a delayed stream, or any table."""
    from elise.api.export import export

    if out is None and (as_json or form == "parquet"):
        raise EliseError("Only CSV can be printed. Name a file with --out.")
    target: Any = out or (_Screen() if sys.stdout.isatty() else sys.stdout.buffer)
    exported = export(
        base, target, run=run, table=table, layout=layout, at=at, format=form, overwrite=overwrite
    )
    sys.stdout.flush()
    if as_json:
        say_json({"file": out} | asdict(exported))
        return
    source = f" of run {exported.run_id}" if exported.run_id else ""
    rows = counted(exported.rows, "row") + source
    if out is None:
        note(f"Printed {rows}.")
    else:
        say(f"Wrote {rows} to {out}.")
    for line in exported.notes:
        note(line)


class _Screen:
    """Shows escape codes that a terminal would obey."""

    def write(self, text: bytes) -> None:
        sys.stdout.write(plain(text.decode()))
