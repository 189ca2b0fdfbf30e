"""elise run"""

from typing import Annotated

import typer

from elise.cli.options import DEFAULT_BASE, BaseOption, SetOption, changes_from
from elise.cli.terminal import JsonOption, note


def command(
    scenario: Annotated[
        str, typer.Argument(metavar="SCENARIO", help="A file, or a name from `elise scenarios`.")
    ],
    base: BaseOption = DEFAULT_BASE,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Play a scenario, and add its runs to a base."""
    from elise.api.running import run
    from elise.cli.progress import progress_bar
    from elise.cli.summary import show_result
    from elise.scenario.loading import load_scenario
    from elise.scenario.planning import build_stream

    loaded = load_scenario(scenario, changes_from(assignments))
    if hasattr(loaded.stream, "file") and not loaded.sweep:
        note("\n".join(build_stream(loaded).reading.lines()) + "\n")  # type: ignore[attr-defined]
    with progress_bar(loaded.name) as progress:
        result = run(loaded, base=base, progress=progress)
    with result:
        show_result(result, as_json)
