"""elise evaluate"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from elise.cli.options import DEFAULT_BASE, BaseOption, SetOption, changes_from
from elise.cli.terminal import JsonOption, say, say_json


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


ClassOption = Annotated[
    str | None, _option("--class", "COL", "The column to predict. By default, the last.")
]
IgnoreOption = Annotated[
    list[str] | None,
    _option("--ignore", "COL", "A column not known at the event time. Repeatable."),
]


def command(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A CSV, Parquet, xlsx, ARFF or C4.5 file.")
    ],
    class_: ClassOption = None,
    time: Annotated[
        str | None, _option("--time", "COL", "When each event happened. By default, row order.")
    ] = None,
    label_time: Annotated[
        str | None, _option("--label-time", "COL", "When each label became known.")
    ] = None,
    delay: Annotated[
        str | None, _option("--delay", "SPAN", "Without label times: a delay, such as 30d or 500.")
    ] = None,
    ignore: IgnoreOption = None,
    keep: Annotated[
        list[str] | None, _option("--keep", "COL", "Use a column that was left out. Repeatable.")
    ] = None,
    learners: Annotated[
        list[str] | None,
        _option("--learner", "NAME", "Built in, file.py:Name or module:Name. Repeatable."),
    ] = None,
    every: Annotated[
        str | None, _option("--every", "PERIOD", "How often to learn: such as 7d, 500 or label.")
    ] = None,
    base: BaseOption = DEFAULT_BASE,
    scenario_file: Annotated[
        Path | None,
        _option("--scenario", "FILE", "The scenario file to write. By default, beside the base."),
    ] = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replay a log with its delays, beside instant labels and baselines."""
    from elise.api.evaluate import carry_out, prepare
    from elise.base.store import Store
    from elise.cli import evaluation_tables as tables
    from elise.cli.progress import progress_bar
    from elise.studies.evaluation.scenario_file import write_scenario

    columns: dict[str, Any] = {"class": class_, "time": time, "label_time": label_time}
    columns |= {"ignore": ignore, "keep": keep}
    changes = changes_from(assignments)
    with redirect_stdout(sys.stderr):  # what a learner prints is no result
        planned = prepare(data, columns, learners, _span(every), _span(delay), changes)
    with Store(base, write=True) as store:
        name = planned.scenario.name.replace("/", "-")
        path = scenario_file or base.parent / f"{name}.toml"
        path = write_scenario(planned.scenario, path, numbered=scenario_file is None)
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            tables.show_design(planned, path)
        with redirect_stdout(sys.stderr), progress_bar(planned.scenario.name) as progress:
            evaluation = carry_out(planned, store, progress)
    if as_json:
        say_json({"scenario_file": path} | evaluation.as_dict())
        return
    tables.show_evaluation(evaluation)
    if store.path is not None:
        first, last = min(evaluation.run_ids or [0]), max(evaluation.run_ids or [0])
        say(f"Runs {first} to {last} are in {base}. `elise report` draws them over time.")


def _span(text: str | None) -> float | str | None:
    try:
        return None if text is None else float(text)
    except ValueError:
        return text
