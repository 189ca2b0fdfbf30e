"""elise sql"""

import csv
import sys
from enum import StrEnum
from typing import Annotated, Any

import typer

from elise.cli.options import BaseArgument
from elise.cli.terminal import JsonOption, plain, say_json, say_table
from elise.core.errors import EliseError


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def command(
    base: BaseArgument,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One SELECT statement.")],
    form: Annotated[Format, typer.Option("--format", help="How to print the rows.")] = Format.TABLE,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the result as CSV.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Query a base. The query can only read."""
    from elise.base.querying import header
    from elise.base.store import Store
    from elise.core.output import spreadsheet_text

    with Store(base) as store, store.cursor(query) as rows:
        names = header(rows)
        if not names:
            raise EliseError("The query is empty. Give a SELECT statement.")
        if as_json or form == Format.JSON:
            say_json([dict(zip(_distinct(names), row, strict=True)) for row in rows])
        elif as_csv or form == Format.CSV:
            shown = plain if sys.stdout.isatty() else str
            writer = csv.writer(sys.stdout, lineterminator="\n")
            for part in ([names], rows):
                writer.writerows(
                    [shown(spreadsheet_text(c)) if isinstance(c, str) else c for c in row]
                    for row in part
                )
        else:
            say_table(names, ([_cell(value) for value in row] for row in rows))


def _distinct(names: list[str]) -> list[str]:
    """JSON would keep only one of two columns with the same name."""
    return [
        f"{name}:{position + 1}" if name in names[:position] else name
        for position, name in enumerate(names)
    ]


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) >= 1e5 else f"{value:.6g}"
    return "" if value is None else value
