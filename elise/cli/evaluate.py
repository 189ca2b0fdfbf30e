"""elise evaluate"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from elise.cli import log_options as log
from elise.cli.log_options import number_or_text, option
from elise.cli.options import DEFAULT_BASE, BaseOption, SetOption, changes_from
from elise.cli.terminal import JsonOption, note, say, say_json


def command(
    data: log.LogArgument,
    class_: log.ClassOption = None,
    time: log.TimeOption = None,
    label_time: log.LabelTimeOption = None,
    positive_time: log.PositiveTimeOption = None,
    reported: log.ReportedOption = None,
    label_delay: log.LabelDelayOption = None,
    delay_unit: log.DelayUnitOption = None,
    labels: log.LabelsOption = None,
    on: log.OnOption = None,
    horizon: log.HorizonOption = None,
    as_of: log.AsOfOption = None,
    open_: log.OpenOption = None,
    id_: log.IdOption = None,
    score: log.ScoreOption = None,
    ignore: log.IgnoreOption = None,
    keep: log.KeepOption = None,
    history: log.HistoryOption = None,
    delay: log.DelayOption = None,
    learners: Annotated[
        list[str] | None,
        option(
            "--learner",
            "NAME",
            "Built in, file.py:Name or module:Name. Repeatable.\n\nBy default, forest.",
        ),
    ] = None,
    every: Annotated[
        str | None,
        option(
            "--every",
            "PERIOD",
            "How often to learn: 7d, 1mo, monday, 500 or label.\n\n"
            "By default about 50 times, or on every label for an incremental learner.",
        ),
    ] = None,
    metric: log.MetricOption = None,
    threshold: log.ThresholdOption = None,
    costs: log.CostsOption = None,
    decision: log.DecisionOption = None,
    require: log.RequireOption = None,
    out: log.OutOption = None,
    base: BaseOption = DEFAULT_BASE,
    scenario_file: Annotated[
        Path | None,
        option(
            "--scenario",
            "FILE",
            "The scenario file to write.\n\n"
            "By default it is named after the data, and lies beside the base. "
            "A file that holds something else is refused.",
        ),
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

    with redirect_stdout(sys.stderr):  # what a learner prints is no result
        planned = prepare(
            data,
            {"class": class_, "time": time, "label_time": label_time, "id": id_, "score": score}
            | {"positive_time": positive_time, "reported": reported, "open": open_}
            | {"label_delay": label_delay, "delay_unit": delay_unit, "labels": labels, "on": on}
            | {"horizon": number_or_text(horizon), "as_of": number_or_text(as_of)}
            | {"ignore": ignore, "keep": keep, "history": history},
            learner=learners,
            every=number_or_text(every),
            delay=number_or_text(delay),
            metric=metric,
            threshold=threshold,
            costs=costs,
            decision=decision,
            require=require or (),
            changes=changes_from(assignments),
        )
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
    else:
        tables.show_evaluation(evaluation)
    if out is not None:
        evaluation.report(out)
    if store.path is not None and not as_json:
        first, last = min(evaluation.run_ids or [0]), max(evaluation.run_ids or [0])
        runs = f"Run {first} is" if first == last else f"Runs {first} to {last} are"
        page = "`elise report` draws them." if out is None else f"The page is {out}."
        say(f"{runs} in {base}. {page}")
    for sentence in evaluation.unmet:
        note(sentence)
    if evaluation.unmet:
        raise typer.Exit(1)
