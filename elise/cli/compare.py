"""elise compare"""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elise.cli.log_options import option
from elise.cli.options import DEFAULT_BASE, BaseArgument, WhereOption, filters_from
from elise.cli.terminal import JsonOption, note, say, say_json, say_notes, say_table
from elise.core.errors import EliseError
from elise.results.wording import detection, metric_name, percent

if TYPE_CHECKING:
    from elise.studies.statistics.comparison import Comparison
    from elise.studies.statistics.drift_summary import DriftSummary

_MOST_PAIRS_SHOWN = 15
_LONGEST_REASON_SHOWN = 25


class TableFormat(StrEnum):
    LATEX = "latex"
    MARKDOWN = "markdown"
    CSV = "csv"


def command(
    base: BaseArgument = DEFAULT_BASE,
    by: Annotated[
        list[str] | None,
        option(
            "--by",
            "SETTING",
            "What makes a method. By default, learners, strategies and detectors.\n\n"
            "Or, if none of those varies, all that does. Give a key, a table, a group of the "
            "sweep, scenario, or strategy, which leaves out the budget. Repeat it to combine them.",
        ),
    ] = None,
    metric: Annotated[
        str | None,
        option(
            "--metric",
            "NAME",
            "Such as kappa, recall:fraud or cpu_seconds.\n\n"
            "By default metrics.headline, cost where costs are set, roc_auc where a class is rare "
            "(balanced_accuracy without probabilities), or else accuracy.",
        ),
    ] = None,
    where: WhereOption = None,
    per: Annotated[
        list[str] | None,
        option("--per", "SETTING", "Compare for each of its values, or per stream. Repeatable."),
    ] = None,
    against: Annotated[
        str | None, option("--against", "METHOD", "Test each method against this one alone.")
    ] = None,
    alpha: Annotated[float, typer.Option(help="The level of tests and intervals.")] = 0.05,
    all_pairs: Annotated[
        bool, typer.Option("--all-pairs", help=f"Show every pair, even past {_MOST_PAIRS_SHOWN}.")
    ] = False,
    drift: Annotated[
        bool, typer.Option("--drift", help="Show the dip and the recovery after each drift.")
    ] = False,
    table_format: Annotated[
        TableFormat | None,
        typer.Option("--format", help="Print a table in latex, markdown or csv."),
    ] = None,
    spread: Annotated[
        str, option("--spread", "interval|sd", "What follows its ±: interval or sd.")
    ] = "interval",
    as_json: JsonOption = False,
) -> None:
    """Rank the methods in a base, and test whether they differ."""
    from elise.base.store import Store
    from elise.studies.statistics.drift_summary import summarise_drifts
    from elise.studies.statistics.stored import compare_runs

    names, settings = _names(by), _names(per)
    if table_format and as_json:
        raise EliseError("--format and --json each choose the output. Leave out one.")
    if spread != "interval" and table_format is None:
        raise EliseError("--spread is for a table. Add --format latex or --format markdown.")
    with Store(base) as store:
        if drift:
            if per or against or table_format or metric not in (None, "accuracy"):
                raise EliseError("--drift goes with --by and --where only. Leave out the rest.")
            summary = summarise_drifts(store, names, filters_from(where))
            return say_json(summary.as_dict()) if as_json else _show_drifts(summary)
        whole = compare_runs(
            store, names, metric, filters_from(where), against=against, alpha=alpha
        )

    if table_format:
        return _show_table(whole, table_format, settings, spread)
    if not settings:
        return say_json(whole.as_dict()) if as_json else _show(whole, all_pairs)
    parts, remarks = whole.per(*settings), [*whole.remarks, *whole.caveats]
    if as_json:
        listed = [{"value": value, **part.as_dict()} for value, part in parts.items()]
        split = settings if len(settings) > 1 else settings[0]
        return say_json({"per": split, "comparisons": listed, "notes": remarks})
    for key, part in parts.items():
        values = key if len(settings) > 1 else [key]
        say("== " + ", ".join(f"{s}: {v}" for s, v in zip(settings, values, strict=True)))
        _show(part, all_pairs)
        say()
    return say_notes(remarks)


def _names(given: list[str] | None) -> list[str]:
    return [name.strip() for names in given or () for name in names.split(",")]


def _show_table(whole: Comparison, kind: TableFormat, settings: list[str], spread: str) -> None:
    """The table alone goes to standard output, so that it can be sent to a file."""
    from elise.studies.statistics import formats

    table = whole.table(settings, spread)
    say(getattr(formats, kind)(table).removesuffix("\n"))
    for text in table.notes:
        note(text)


def _show(comparison: Comparison, all_pairs: bool) -> None:
    from elise.studies.statistics.standings import TIME_BLOCK

    say(textwrap.fill(comparison.verdict, 100, break_on_hyphens=False))
    if len(comparison.ranks):
        say()
        _show_ranks(comparison)
    if len(comparison.methods) > 2 and comparison.unit != TIME_BLOCK:
        say()
        _show_friedman(comparison)
    if len(comparison.pairs):
        say()
        _show_pairs(comparison, all_pairs)
    _show_detections(comparison)
    _show_reevaluations(comparison)
    say_notes(comparison.notes)


def _show_detections(comparison: Comparison) -> None:
    table = comparison.detections.dropna(axis=1, how="all")
    if table.empty:
        return
    dated = bool(comparison.runs[0].row["dated"])
    rows = (
        [method, *(detection(name, value, dated) for name, value in row.items())]
        for method, row in table.iterrows()
    )
    title = "\nMeans for a run."
    if "detection_delay" in table:
        title += " The delay is that of the drifts that were detected."
    say_table([", ".join(comparison.by), *map(metric_name, table)], rows, title)


def _show_reevaluations(comparison: Comparison) -> None:
    table, number = comparison.reevaluations, _format_for(comparison, "")
    if table.empty:
        return
    rows = ([bin_, *map(number, values)] for bin_, values in table.items())
    title = (
        f"\nThe {metric_name(comparison.metric)} during the wait for a label. Bin 0 is the first "
        f"prediction, and bin {table.columns[-1]} the last."
    )
    say_table(["bin", *map(comparison.marked, map(str, table.index))], rows, title)


def _show_ranks(comparison: Comparison) -> None:
    number = _format_for(comparison, "")
    header = [", ".join(comparison.by), comparison.metric, _level(comparison), "mean rank", "s.e."]
    if comparison.buys_labels:
        header += ["spent", "budget"]

    def cells(row: Any) -> list[str]:
        name = comparison.marked(row.method)
        found = [name, number(row.mean), _interval(row, number)]
        found += [_fixed(row.mean_rank), _fixed(row.rank_error)]
        if comparison.buys_labels:
            found += [percent(row.spent), percent(row.budget)]
        return found

    say_table(header, map(cells, comparison.ranks.itertuples()))


def _show_friedman(comparison: Comparison) -> None:
    test = comparison.friedman
    if test.reason:
        return say(f"Friedman: no test, {test.reason}.")
    return say(
        f"Friedman: chi-squared {test.statistic:.1f}, p {_p_value(test.p)}. "
        f"Nemenyi's critical difference in mean rank is {test.critical_difference:.2f}."
    )


def _show_pairs(comparison: Comparison, all_pairs: bool) -> None:
    pairs, number = comparison.pairs, _format_for(comparison, "+")
    if len(pairs) > _MOST_PAIRS_SHOWN and not all_pairs and comparison.against is None:
        pairs = pairs[pairs["first"] == pairs["first"][0]]
    header = ["first", "second", "difference", _level(comparison), "won-tied-lost", "Holm p"]
    if pairs["p_nemenyi"].notna().any():
        header.append("Nemenyi p")
    rows = (
        [
            comparison.marked(row.first),
            comparison.marked(row.second),
            number(row.difference),
            _interval(row, number),
            f"{row.wins}-{row.ties}-{row.losses}",
            _in_brief(row.reason) if math.isnan(row.p_holm) else _p_value(row.p_holm),
            _p_value(row.p_nemenyi),
        ][: len(header)]
        for row in pairs.itertuples()
    )
    say_table(header, rows)
    if len(pairs) < len(comparison.pairs):
        say(f"Holm's correction is for all {len(comparison.pairs)} pairs; --all-pairs shows them.")


def _show_drifts(summary: DriftSummary) -> None:
    from elise.core.time import format_moment, format_span

    def recovery(row: dict[str, Any]) -> str:
        time = row["recovery_time"]
        if math.isnan(time):
            return "never" if row["never_recovered"] else "-"
        never = f", never in {row['never_recovered']}" if row["never_recovered"] else ""
        return format_span(time, summary.dated) + never

    header = ["drift at", "runs", "before", "lowest", "recovery time", "lost to twin", "to Bayes"]
    rows = (
        [
            *(row[key] for key in summary.keys),
            format_moment(row["at"], summary.dated),
            row["runs"],
            percent(row["before"]),
            percent(row["lowest"]),
            recovery(row),
            percent(row["lost_to_twin"]),
            percent(row["lost_to_bayes"]),
        ]
        for row in summary.table.to_dict("records")
    )
    say_table([*summary.keys, *header], rows)
    say_notes(summary.notes)


def _format_for(comparison: Comparison, sign: str) -> Callable[[float], str]:
    if comparison.is_share:
        return lambda value: f"{value:{sign}.2%}"
    return lambda value: f"{value:{sign},.0f}" if abs(value) >= 1000 else f"{value:{sign}.4g}"


def _level(comparison: Comparison) -> str:
    return f"{100 * (1 - comparison.alpha):g}% interval"


def _interval(row: Any, number: Callable[[float], str]) -> str:
    return "-" if math.isnan(row.low) else f"{number(row.low)} to {number(row.high)}"


def _in_brief(reason: str) -> str:
    """A long reason is in the verdict or the notes."""
    return reason if len(reason) <= _LONGEST_REASON_SHOWN else "no test"


def _fixed(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.2f}"


def _p_value(p: float) -> str:
    return "-" if math.isnan(p) else f"{p:.3f}" if p >= 0.001 else f"{p:.1e}"
