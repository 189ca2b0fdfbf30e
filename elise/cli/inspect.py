"""elise inspect"""

from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Annotated, Any

import typer

from elise.cli.options import DEFAULT_BASE, BaseArgument
from elise.cli.terminal import JsonOption, say, say_json

RunOption = Annotated[
    int | None,
    typer.Option("--run", metavar="ID", help="The run. Default: the first of the latest study."),
]
AtOption = Annotated[
    str | None,
    typer.Option("--at", metavar="TIME", help="Leave out all after this number or date-time."),
]

_ROWS_ON_SCREEN = 50


def command(
    base: BaseArgument = DEFAULT_BASE,
    run: RunOption = None,
    example: Annotated[
        int | None, typer.Option(metavar="ID", help="Show the whole life of one example.")
    ] = None,
    at: AtOption = None,
    rules: Annotated[
        bool, typer.Option("--rules", help="Show a built-in tree's rules, at the end or --at.")
    ] = False,
    episode: Annotated[
        int | None, typer.Option(metavar="N", help="Show the rules after this episode.")
    ] = None,
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="List only the runs of this study.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=0,
            help="The most rows of runs or episodes; 0 for all. Default: 50, or 1,000 in JSON.",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the runs in a base, one run, one example, or a tree's rules."""
    from elise.api.inspection import ROWS_BY_DEFAULT, inspect
    from elise.cli.inspection.text import show

    if limit is None:
        limit = ROWS_BY_DEFAULT if as_json else _ROWS_ON_SCREEN
    found = inspect(
        base, run, example=example, at=at, rules=rules, episode=episode, study=study, limit=limit
    )
    if as_json:
        say_json(asdict(found, dict_factory=_with_plain_times))
        return
    show(found)
    if getattr(found, "n_runs", 0) == 1:
        say()
        show(inspect(base, found.runs[0]["run_id"], limit=limit))
    elif getattr(found, "n_runs", 0):
        say("\nTo look into one of them, add --run ID.")


def _with_plain_times(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Date-times become ISO 8601 text, and durations seconds."""
    plain = dict(fields)
    for name, value in fields:
        if isinstance(value, datetime):
            plain[name] = value.isoformat()
        elif isinstance(value, timedelta):
            plain[name] = value.total_seconds()
    return plain
