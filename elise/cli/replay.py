"""elise replay"""

from dataclasses import asdict
from typing import Annotated

import typer

from elise.cli.options import BaseArgument, SetOption, changes_from
from elise.cli.terminal import JsonOption, say, say_json


def command(
    base: BaseArgument,
    run: Annotated[int, typer.Argument(metavar="RUN", help="The run_id of a stored run.")],
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play a stored run again with every example recorded, and check it.

    If it differs from the stored summary, nothing is stored and the exit status is 1.
    Python code that the run names is executed. Use --set to say where a file has moved to.
    """
    from elise.cli.progress import progress_bar
    from elise.studies.replaying import replay_run

    with progress_bar(f"run {run}") as progress:
        replayed = replay_run(base, run, changes_from(assignments), progress)
    if as_json:
        say_json(asdict(replayed) | {"differences": [d._asdict() for d in replayed.differences]})
    else:
        say(replayed.in_words())
    if replayed.run_id is None:
        raise typer.Exit(1)
