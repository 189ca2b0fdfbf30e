"""elise advise"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elise.cli import log_options as log
from elise.cli.log_options import number_or_text, option
from elise.cli.options import DEFAULT_BASE, BaseOption, SetOption, changes_from
from elise.cli.run import ClusterOption, JobsOption
from elise.cli.terminal import JsonOption, note, say, say_json, say_paragraphs, say_table
from elise.core.errors import EliseError

if TYPE_CHECKING:
    from elise.api.advice import Advice

_POLICIES_SHOWN = 8


def command(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A log as `evaluate` takes it, or a scenario.")
    ],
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
            "LIST",
            "Learners to try. The first is the current.\n\n"
            "By default that of evaluate, or small boosted trees where a window or correct is "
            "asked for.",
        ),
    ] = None,
    every: Annotated[
        list[str] | None,
        option(
            "--every",
            "LIST",
            "Periods to try: 7d,1mo,never,alarm.\n\n"
            "never fits once, when scoring starts. alarm refits when a detector fires, by "
            "default ADWIN. The default list has a period that gives about 50 episodes, its "
            "doubles up to eight times while six fit into the log, and never.",
        ),
    ] = None,
    window: Annotated[
        list[str] | None,
        option(
            "--window",
            "LIST",
            "Windows to try: 60d,all.\n\n"
            "A window counts back from the episode, so it includes the wait. By default the "
            "usual wait plus 5%, 12.5% and 30% of the log, and all. None is tried for a learner"
            " that cannot forget.",
        ),
    ] = None,
    wait: Annotated[
        list[str] | None,
        option(
            "--wait",
            "LIST",
            "Waits for labels to try: 7d,30d,correct.\n\n"
            "A wait sets provisional.after in a one-sided log or with provisional labels, and "
            "otherwise learner.mature_after. correct takes many times as long to play. By "
            "default the ages by which half and 80% of the reports are in, and the horizon. In "
            "other logs, 0 and two waits if delays differ by class.",
        ),
    ] = None,
    decision: Annotated[
        list[str] | None,
        option(
            "--decision",
            "LIST",
            "Rules to try: least-cost,tuned,0.1,own.\n\n"
            "own is the learner's answer. By default least-cost and tuned with costs, or two "
            "thresholds for F1 and the like.",
        ),
    ] = None,
    current: Annotated[
        list[str] | None,
        option("--current", "KEY=VALUE", "The policy in use: every=28d,wait=30d. Repeatable."),
    ] = None,
    metric: log.MetricOption = None,
    costs: log.CostsOption = None,
    threshold: Annotated[
        float | None, option("--threshold", "P", "The threshold of the current policy.")
    ] = None,
    retrain_cost: Annotated[
        float, option("--retrain-cost", "COST", "What one refit costs, in the unit of --costs.")
    ] = 0.0,
    speeds: Annotated[
        str, option("--speeds", "LIST", "How many times sooner labels might come, or none.")
    ] = "2,instant",
    exhaustive: Annotated[bool, typer.Option("--exhaustive", help="Stop no policy early.")] = False,
    out: log.OutOption = None,
    base: BaseOption = DEFAULT_BASE,
    scenario_file: Annotated[
        Path | None,
        option("--scenario", "FILE", "Where to write the recommended policy's scenario."),
    ] = None,
    assignments: SetOption = None,
    jobs: JobsOption = None,
    cluster: ClusterOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find which policy to run, and what it and faster labels are worth."""
    from elise.api.advise import advise
    from elise.cli.progress import progress_bar
    from elise.studies.evaluation.scenario_file import write_scenario

    try:
        with redirect_stdout(sys.stderr), progress_bar(Path(data).name) as progress:
            advice = advise(
                data,
                class_=class_,
                time=time,
                label_time=label_time,
                positive_time=positive_time,
                reported=reported,
                label_delay=label_delay,
                delay_unit=delay_unit,
                labels=labels,
                on=on,
                horizon=number_or_text(horizon),
                as_of=number_or_text(as_of),
                open=open_,
                id=id_,
                score=score,
                ignore=ignore or (),
                keep=keep or (),
                history=history,
                delay=number_or_text(delay),
                learner=_values(learners),
                every=_values(every),
                window=_values(window),
                wait=_values(wait),
                decision=_values(decision),
                current=_current(current),
                metric=metric,
                costs=costs,
                threshold=threshold,
                retrain_cost=retrain_cost,
                speeds=_values([speeds]),
                exhaustive=exhaustive,
                base=base,
                set=changes_from(assignments),
                jobs=jobs,
                cluster=cluster,
                progress=progress,
                tell=note,
            )
    except KeyboardInterrupt:
        note("Stopped. The runs that had finished are stored. The same command plays the rest.")
        raise
    name = advice.scenario.name.replace("/", "-")
    path = scenario_file or base.parent / f"{name}-advised.toml"
    if not as_json:
        _show(advice)
    path = write_scenario(advice.scenario, path, numbered=scenario_file is None)
    if as_json:
        say_json({"scenario_file": path} | advice.as_dict())
    if out is not None:
        advice.report(out)
    if not as_json:
        page = "" if out is None else f" The page is {out}."
        rows = ", and scores the later rows" if advice.findings.design.is_log else ""
        say(f"`elise run {path}` plays the recommended policy{rows}.{page}")


def _values(texts: list[str] | None) -> list[Any] | None:
    """Read lists such as 7d,28d,never.

    >>> _values(["500, never", "alerts=1%"])
    [500.0, 'never', 'alerts=1%']
    """
    if not texts:
        return None
    items = [item.strip() for text in texts for item in text.split(",")]
    return [number_or_text(item) for item in items if item]


def _current(texts: list[str] | None) -> dict[str, Any]:
    """A comma parts two settings, unless the value is a TOML list, table or text."""
    assignments = [
        part
        for text in texts or ()
        for part in ([text] if set(text) & set("[{\"'") else text.split(","))
    ]
    try:
        return changes_from(assignments)
    except EliseError as error:
        said = str(error).replace("--set", "--current", 1)
        raise EliseError(said.replace("verification.mean=500", "every=28d")) from None


def _show(advice: "Advice") -> None:
    from elise.report.tables import from_plain
    from elise.studies.advice import tables

    found = advice.findings
    for plain in (
        tables.ranking(found, _POLICIES_SHOWN),
        tables.side_by_side(found),
        tables.alone(found),
        tables.by_period(found),
        tables.by_speed(found),
    ):
        if plain.records:
            filled = from_plain(plain)
            say_table(filled.header, filled.rows, filled.heading)
            say()
    say_paragraphs(advice.verdict)
