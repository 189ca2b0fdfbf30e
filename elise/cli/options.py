"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from elise.core.errors import EliseError

DEFAULT_BASE = Path("elise.db")

BaseArgument = Annotated[Path, typer.Argument(metavar="BASE", help="The example base.")]
BaseOption = Annotated[
    Path, typer.Option("--base", metavar="FILE", help="The example base to add the runs to.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. The value is TOML."),
]

WhereOption = Annotated[
    list[str] | None,
    typer.Option(
        "--where",
        metavar="KEY=VALUE",
        help="Keep the runs with this value, or one in a list. Repeatable.\n\n"
        "A key is a setting, or one of scenario, stream, learner, strategy, study, seed, repeat "
        "and run_id.",
    ),
]


def changes_from(assignments: list[str] | None) -> dict[str, Any]:
    from elise.scenario.changes import parse_assignment

    return dict(map(parse_assignment, assignments or ()))


def filters_from(assignments: list[str] | None) -> dict[str, list[Any]]:
    from elise.scenario.changes import parse_assignment

    filters: dict[str, list[Any]] = {}
    for text in assignments or ():
        try:
            key, value = parse_assignment(text)
        except EliseError as error:
            raise EliseError(str(error).replace("--set", "--where", 1)) from None
        values = [value, *value] if isinstance(value, list) else [value]
        filters.setdefault(key, []).extend(values)
    return filters
