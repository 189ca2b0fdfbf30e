"""elise sql"""

import csv
import io
import json
import math
import sys
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from itertools import chain
from typing import Annotated, Any

import typer

from elise.cli.inspect import AtOption
from elise.cli.options import BaseArgument
from elise.cli.terminal import JsonOption, pages, plain, say_table
from elise.core.errors import EliseError


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def command(
    base: BaseArgument,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One SELECT statement.")],
    form: Annotated[Format, typer.Option("--format", help="table, csv or json.")] = Format.TABLE,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the result as CSV.")] = False,
    as_json: JsonOption = False,
    at: AtOption = None,
    run: Annotated[
        int | None, typer.Option(metavar="ID", help="With --at, the one run that the query sees.")
    ] = None,
) -> None:
    """Query a base. The query can only read."""
    from elise.api.inspection import query_rows

    if as_csv and as_json:
        raise EliseError("Give --csv or --json, not both.")
    form = Format.CSV if as_csv else Format.JSON if as_json else form
    with query_rows(base, query, run, at) as (names, rows):
        {Format.TABLE: _table, Format.CSV: _csv, Format.JSON: _json}[form](names, rows)
        sys.stdout.flush()  # here, a closed pipe ends the command quietly


def _table(names: list[str], rows: Iterable[tuple]) -> None:
    say_table(names, (map(_cell, row) for row in rows))


def _cell(value: Any) -> Any:
    if type(value) is float:
        return f"{value:.15g}" if abs(value) >= 1e3 else f"{value:.6g}"
    return "" if value is None else value.hex() if type(value) is bytes else value


def _csv(names: list[str], rows: Iterable[tuple]) -> None:
    from elise.core.output import spreadsheet_text

    on_screen = sys.stdout.isatty()

    @lru_cache(maxsize=1000)
    def safe(value: str | bytes) -> str:
        text = value.hex() if isinstance(value, bytes) else spreadsheet_text(value)
        return plain(text) if on_screen else text

    for page in pages(chain([tuple(names)], rows)):
        columns, returns = list(zip(*page, strict=True)), False
        for index, column in enumerate(columns):
            if {str, bytes}.isdisjoint(map(type, column)):
                continue
            texts = {value for value in set(column) if isinstance(value, str | bytes)}
            returns = returns or any("\r" in safe(text) for text in texts)
            if any(safe(text) != text for text in texts):
                columns[index] = tuple(safe(v) if v in texts else v for v in column)
        # Some versions of Python leave a lone carriage return unquoted, which would start a row.
        quoting: Any = csv.QUOTE_NONNUMERIC if returns else csv.QUOTE_MINIMAL
        text = io.StringIO()
        csv.writer(text, lineterminator="\n", quoting=quoting).writerows(zip(*columns, strict=True))
        sys.stdout.write(text.getvalue())


def _json(names: list[str], rows: Iterable[tuple]) -> None:
    """Print one array, with an object on each line."""
    # JSON would keep only one of two columns with the same name.
    keys = [f"{name}:{n + 1}" if name in names[:n] else name for n, name in enumerate(names)]
    encode = json.JSONEncoder(default=bytes.hex, allow_nan=False, check_circular=False).encode

    def line(row: tuple) -> str:
        try:
            return encode(dict(zip(keys, row, strict=True)))
        except ValueError:  # JSON has no infinity
            return line(tuple(None if value in (math.inf, -math.inf) else value for value in row))

    opening = "[\n"
    for page in pages(rows):
        sys.stdout.write(opening + ",\n".join(map(line, page)))
        opening = ",\n"
    sys.stdout.write("[]\n" if opening == "[\n" else "\n]\n")
