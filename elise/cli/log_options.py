"""The options of the commands on a log. Those up to --history are keys of [stream]."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


LogArgument = Annotated[
    Path, typer.Argument(metavar="DATA", help="A CSV, Parquet, xlsx, ARFF or C4.5 file.")
]
ClassOption = Annotated[
    str | None, option("--class", "COL", "The column to predict. By default, the last.")
]
TimeOption = Annotated[
    str | None, option("--time", "COL", "When each event happened. By default, row order.")
]
LabelTimeOption = Annotated[
    str | None, option("--label-time", "COL", "When each label became known.")
]
PositiveTimeOption = Annotated[
    str | None,
    option("--positive-time", "COL", "With no class column: filled means class 1, empty 0."),
]
ReportedOption = Annotated[
    str | None, option("--reported", "CLASS", "Only this class is ever reported.")
]
LabelDelayOption = Annotated[
    str | None, option("--label-delay", "COL", "A column of delays, in place of label times.")
]
DelayUnitOption = Annotated[
    str | None, option("--delay-unit", "UNIT", "The unit of those delays, such as d or h.")
]
LabelsOption = Annotated[
    Path | None, option("--labels", "FILE", "A second table, with the outcomes.")
]
OnOption = Annotated[str | None, option("--on", "COL", "The column that joins the two tables.")]
HorizonOption = Annotated[
    str | None,
    option("--horizon", "SPAN", "An outcome counts only within this span. By default, fitted."),
]
AsOfOption = Annotated[
    str | None,
    option("--as-of", "MOMENT", "When the log was taken. By default, its latest time."),
]
OpenOption = Annotated[
    list[str] | None, option("--open", "VALUE", "A class that means not decided yet. Repeatable.")
]
IdOption = Annotated[
    str | None, option("--id", "COL", "Kept with each row, and never an attribute.")
]
ScoreOption = Annotated[
    str | None,
    option("--score", "COL", "The probabilities of a model in production, in place of a learner."),
]
IgnoreOption = Annotated[
    list[str] | None,
    option("--ignore", "COL", "A column not known at the event time. Repeatable."),
]
KeepOption = Annotated[
    list[str] | None, option("--keep", "COL", "Use a column that was left out. Repeatable.")
]
HistoryOption = Annotated[
    list[str] | None,
    option("--history", "COL=SPAN", "Count each class among a key's labels: card=90d. Repeatable."),
]

MetricOption = Annotated[
    str | None, option("--metric", "NAME", "The metric of the verdict, such as recall:fraud.")
]
ThresholdOption = Annotated[
    float | None, option("--threshold", "P", "Predict the positive class from this chance up.")
]
CostsOption = Annotated[
    str | None,
    option("--costs", "MISS,ALARM", "The cost of a miss and of a false alarm: amount,5."),
]
DecisionOption = Annotated[
    str | None,
    option("--decision", "RULE", "least-cost, tuned, alerts=1%, fpr=1% or a threshold."),
]
DelayOption = Annotated[
    str | None, option("--delay", "SPAN", "Without label times: a delay, such as 30d or 500.")
]
RequireOption = Annotated[
    list[str] | None,
    option(
        "--require",
        "TEST",
        "Exit with 1 if it fails: 'roc_auc>=0.7'. Repeatable.\n\n"
        "In monitor, the whole interval of the latest window must fail it, or labels must have "
        "stopped before that window.",
    ),
]
OutOption = Annotated[Path | None, option("--out", "FILE", "Write the result as a page.")]


def number_or_text(text: str | None) -> float | str | None:
    """Return a span or a moment as a setting: 500 is a number, and 30d or 2024-03-01 is text."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text
