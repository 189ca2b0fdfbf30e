"""elise report"""

from pathlib import Path
from typing import Annotated

import typer

from elise.cli.options import DEFAULT_BASE, BaseArgument, WhereOption, filters_from
from elise.cli.terminal import JsonOption, say, say_json


def command(
    base: BaseArgument = DEFAULT_BASE,
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The page to write.")] = Path(
        "report.html"
    ),
    where: WhereOption = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the file even if it is not a report.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write what a base shows as one HTML file, which works offline."""
    from elise.api.result import Result
    from elise.base.store import Store

    with Result(Store(base)) as result:
        chosen = result.where(filters_from(where)) if where else result
        report = chosen.report(out, overwrite)
    if as_json:
        say_json({"report": out, "sentences": report.sentences})
        return
    for heading, sentences in report.sentences.items():
        say("\n".join([heading, *(f"  {sentence}" for sentence in sentences), ""]))
    say(f"The report is in {out}.")
