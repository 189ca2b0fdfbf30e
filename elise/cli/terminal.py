"""Printing. Results go to standard output, and all else to standard error."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def plain(value: object) -> str:
    """Return text in which a user's escape codes are shown and not obeyed."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(value))


def say(text: object = "") -> None:
    typer.echo(plain(text))


def note(text: object) -> None:
    typer.echo(plain(text), err=True)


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


def say_table(header: Sequence[object], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print aligned columns, with numbers to the right. Nothing is cut short or read as markup."""
    from rich.cells import cell_len

    lines = [[plain(cell).replace("\n", "\\n") for cell in row] for row in (header, *rows)]
    columns = list(zip(*lines, strict=True))
    widths = [max(map(cell_len, column)) for column in columns]
    numeric = [all(re.match(r"[-+]?\d|-?$", cell) for cell in column[1:]) for column in columns]
    lines.insert(1, ["-" * width for width in widths])
    if title:
        say(title)
    for line in lines:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = zip(line, gaps, numeric, strict=True)
        say("  ".join(gap + cell if right else cell + gap for cell, gap, right in cells).rstrip())


def percent(share: float | None) -> str:
    return "-" if share is None or math.isnan(share) else f"{share:.1%}"
