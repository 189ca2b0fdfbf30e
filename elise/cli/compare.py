"""elise compare"""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from elise.cli.options import DEFAULT_BASE, BaseArgument, filters_from
from elise.cli.terminal import JsonOption, percent, say, say_json, say_notes, say_table
from elise.core.errors import EliseError

if TYPE_CHECKING:
    from elise.studies.statistics.comparison import Comparison
    from elise.studies.statistics.drift_summary import DriftSummary

_MOST_PAIRS_SHOWN = 15
_LONGEST_REASON_SHOWN = 25


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help)


def command(
    base: BaseArgument = DEFAULT_BASE,
    by: Annotated[
        list[str] | None,
        _option("--by", "SETTING", "What makes a method. By default, learners and strategies."),
    ] = None,
    metric: Annotated[
        str, _option("--metric", "NAME", "Such as kappa, recall:fraud, cost or recovery_time.")
    ] = "accuracy",
    where: Annotated[
        list[str] | None,
        _option("--where", "KEY=VALUE", "Keep the runs with this setting, scenario or stream."),
    ] = None,
    per: Annotated[
        str | None, _option("--per", "SETTING", "Compare for each of its values, or per stream.")
    ] = None,
    against: Annotated[
        str | None, _option("--against", "METHOD", "Test each method against this one alone.")
    ] = None,
    alpha: Annotated[float, typer.Option(help="The level of tests and intervals.")] = 0.05,
    all_pairs: Annotated[
        bool, typer.Option("--all-pairs", help="Show every pair, however many there are.")
    ] = False,
    drift: Annotated[
        bool, typer.Option("--drift", help="Show the dip and the recovery after each drift.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Rank the methods in a base, and test whether they differ."""
    from elise.base.store import Store
    from elise.studies.statistics.drift_summary import summarise_drifts
    from elise.studies.statistics.stored import compare_runs

    names = [name.strip() for given in by or () for name in given.split(",")]
    with Store(base) as store:
        if drift:
            if per or against or metric != "accuracy":
                raise EliseError("--drift goes with --by and --where only. Leave out the rest.")
            summary = summarise_drifts(store, names, filters_from(where))
            return say_json(summary.as_dict()) if as_json else _show_drifts(summary)
        whole = compare_runs(
            store, names, metric, filters_from(where), against=against, alpha=alpha
        )

    if per is None:
        return say_json(whole.as_dict()) if as_json else _show(whole, all_pairs)
    parts = whole.per(per)
    if as_json:
        listed = [{"value": value, **part.as_dict()} for value, part in parts.items()]
        return say_json({"per": per, "comparisons": listed, "notes": list(whole.remarks)})
    for value, part in parts.items():
        say(f"== {per}: {value}")
        _show(part, all_pairs)
        say()
    return say_notes(whole.remarks)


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
    say_notes(comparison.notes)


def _show_ranks(comparison: Comparison) -> None:
    number = _format_for(comparison, "")
    say_table(
        [", ".join(comparison.by), comparison.metric, _level(comparison), "mean rank", "s.e."],
        (
            [
                row.method,
                number(row.mean),
                _interval(row, number),
                _fixed(row.mean_rank),
                _fixed(row.rank_error),
            ]
            for row in comparison.ranks.itertuples()
        ),
    )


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
            row.first,
            row.second,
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
