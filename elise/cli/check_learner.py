"""elise check-learner"""

import sys
import textwrap
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from elise.cli.log_options import ClassOption, IgnoreOption, ScoreOption
from elise.cli.options import SetOption, changes_from
from elise.cli.terminal import JsonOption, say, say_json


def command(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Built in, file.py:Name or module:Name.")
    ],
    data: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Test on rows of this file, and not on made-up ones."),
    ] = None,
    class_: ClassOption = None,
    ignore: IgnoreOption = None,
    score: ScoreOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test a learner against the protocol. Exits with 1 if it breaks a rule."""
    from elise.learners.conformance import conformance
    from elise.learners.rehearsal import sample_of
    from elise.scenario.loading import load_scenario
    from elise.scenario.planning import build_stream

    given = {
        "stream.file": data,
        "stream.class": class_,
        "stream.ignore": ignore,
        "stream.score": score,
    }
    changes = {key: value for key, value in given.items() if value} | changes_from(assignments)
    scenario = load_scenario({"name": "check-learner", "learner": {"name": name}}, changes)
    sample = sample_of(build_stream(scenario)) if scenario.stream else None
    with redirect_stdout(sys.stderr):  # what a learner prints is no result
        result = conformance(scenario.learner.make, sample=sample)
    if as_json:
        checks = [check._asdict() for check in result.checks]
        say_json({"learner": name, "passed": result.passed, "checks": checks})
    else:
        for rule, outcome, explanation in result.checks:
            say(f"{outcome.upper() if outcome == 'failed' else outcome:<8} {rule}")
            if explanation:
                say(textwrap.indent(textwrap.fill(explanation, 90), " " * 9))
        say(f"\n{name} {'keeps to' if result.passed else 'breaks'} the protocol.")
    if not result.passed:
        raise typer.Exit(1)
