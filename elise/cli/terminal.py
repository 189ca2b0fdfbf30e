"""Printing. Results go to standard output, and all else to standard error."""

import json
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Annotated, Any

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_NUMBER = re.compile(r"[-−+]?\d|[-–]?$")
_ROWS_IN_A_PAGE = 2000


def plain(value: object) -> str:
    """Return text in which a user's escape codes are shown and not obeyed."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(value))


def say(text: object = "") -> None:
    typer.echo(plain(text))


def note(text: object) -> None:
    typer.echo(plain(text), err=True)


def say_paragraphs(text: str) -> None:
    for paragraph in text.split("\n\n"):
        say(textwrap.fill(paragraph, 100, break_on_hyphens=False) + "\n")


def say_notes(notes: Sequence[str]) -> None:
    if notes:
        say()
    for text in notes:
        say(textwrap.fill(f"- {text}", 100, subsequent_indent="  ", break_on_hyphens=False))


def say_json(value: Any) -> None:
    typer.echo(json.dumps(_jsonable(value), indent=2, default=str))


def _jsonable(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_jsonable(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def say_table(header: Sequence[object], rows: Iterable[Iterable[object]], title: str = "") -> None:
    """Print aligned columns, with numbers to the right. Nothing is cut short or read as markup.

    Rows are taken a page at a time, so a column may widen further down a very long table.
    """
    if title:
        say(title)
    widths, numeric = [0] * len(header), None
    for page in pages(chain([header], rows)):
        columns = [_printable(column) for column in zip(*page, strict=True)]
        first = numeric is None
        numeric = numeric or [all(map(_NUMBER.match, column[1:])) for column in columns]
        for index, column in enumerate(columns):
            columns[index], widths[index] = _padded(column, widths[index], numeric[index])
        lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
        if first:
            lines.insert(1, "  ".join("-" * width for width in widths))
        typer.echo("\n".join(lines))


def pages(rows: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, _ROWS_IN_A_PAGE)), [])


def _printable(cells: Iterable[object]) -> list[str]:
    texts = list(map(str, cells))
    return texts if "".join(texts).isprintable() else [plain(t).replace("\n", "\\n") for t in texts]


def _padded(cells: list[str], least: int, right: bool) -> tuple[list[str], int]:
    """Return cells of one width on the screen, where some characters take two places."""
    pad = str.rjust if right else str.ljust
    if "".join(cells).isascii():
        width = max(least, *map(len, cells))
        return list(map(pad, cells, repeat(width))), width
    from rich.cells import cell_len

    width = max(least, *map(cell_len, cells))
    return [pad(cell, width + len(cell) - cell_len(cell)) for cell in cells], width
