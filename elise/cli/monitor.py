"""elise monitor"""

from typing import TYPE_CHECKING, Annotated

import typer

from elise.cli import log_options as log
from elise.cli.log_options import number_or_text, option
from elise.cli.options import SetOption, changes_from
from elise.cli.terminal import JsonOption, note, say, say_json, say_paragraphs, say_table
from elise.core.errors import EliseError

if TYPE_CHECKING:
    from elise.api.monitor import Monitoring

_WINDOWS_SHOWN = 12


def command(
    data: log.LogArgument,
    scores: Annotated[
        list[str] | None,
        option("--score", "COL", "The model's probabilities. With more classes, CLASS=COL each."),
    ] = None,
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
    ignore: log.IgnoreOption = None,
    keep: log.KeepOption = None,
    by: Annotated[
        str | None,
        option(
            "--by",
            "SPAN",
            "The length of a window.\n\n"
            "They are counted back from --as-of. By default it is a round span of at least a day "
            "and a fifth of the horizon, but at most a twelfth of the log.",
        ),
    ] = None,
    segment: Annotated[
        str | None,
        option(
            "--segment",
            "COL",
            "Also estimate for each value of this column.\n\n"
            "Past 12 values, the smallest are taken together.",
        ),
    ] = None,
    metric: log.MetricOption = None,
    threshold: log.ThresholdOption = None,
    costs: log.CostsOption = None,
    require: log.RequireOption = None,
    out: log.OutOption = None,
    assignments: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Estimate how a model is doing now, while its labels are still out."""
    from elise.api.monitor import monitor

    monitoring = monitor(
        data,
        score=_score(scores or []),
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
        ignore=ignore or (),
        keep=keep or (),
        by=number_or_text(by),
        segment=segment,
        metric=metric,
        threshold=threshold,
        costs=costs,
        require=require or (),
        set=changes_from(assignments),
    )
    if as_json:
        say_json(monitoring.as_dict())
    else:
        _show(monitoring)
    if out is not None:
        monitoring.report(out)
        if not as_json:
            say(f"The page is {out}.")
    for sentence in monitoring.unmet:
        note(sentence)
    if monitoring.unmet:
        raise typer.Exit(1)


def _score(texts: list[str]) -> str | dict[str, str] | None:
    """Return the one column, or that of each class. A class, such as <=50K, may hold a "="."""
    if len(texts) < 2:
        return texts[0] if texts else None
    parts = [text.rpartition("=") for text in texts]
    by_class = {name: column for name, _, column in parts if name}
    if len(by_class) < len(texts):
        raise EliseError(
            "--score is given several times, so each must name another class and its column, as "
            "in --score paid=p_paid."
        )
    return by_class


def _show(monitoring: "Monitoring") -> None:
    from elise.report.tables import from_plain
    from elise.studies.monitoring import tables

    found = monitoring.findings
    say("\n".join(monitoring.reading.lines()) + "\n")
    for plain in (
        tables.record(found),
        tables.by_window(found, monitoring.metric, _WINDOWS_SHOWN),
        tables.latest_window(found),
        tables.by_segment(found),
    ):
        if plain.records:
            filled = from_plain(plain)
            say_table(filled.header, filled.rows, filled.heading)
            say()
    say_paragraphs(monitoring.verdict)
