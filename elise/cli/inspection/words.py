"""How `elise inspect` writes times, counts and names."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from elise.cli.terminal import say, say_table
from elise.core.time import format_moment, format_span
from elise.report.inspection.heading import Heading

_LONGEST_VALUE = 160


def moment(at: float | datetime | None) -> str:
    """Numbers keep their decimals, since events that are close together must not look alike."""
    if isinstance(at, datetime):
        return format_moment(at.timestamp(), dated=True)
    return "-" if at is None else f"{round(at, 6 if abs(at) < 1 else 3):,.15g}"


def span(length: float | timedelta | None) -> str:
    if isinstance(length, timedelta):
        return format_span(length.total_seconds(), dated=True)
    return "-" if length is None else format_span(length, dated=False)


def count(number: int | None) -> str:
    return "-" if number is None else f"{number:,}"


def pairs(table: Mapping[str, Any]) -> str:
    """Return settings on one line, with long values cut short."""
    return ", ".join(f"{key} = {value_text(value)}" for key, value in table.items())


def value_text(value: Any) -> str:
    text = json.dumps(_whole(value), ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]} ..."


def _whole(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_whole, value))
    return int(value) if isinstance(value, float) and value.is_integer() else value


def say_heading(run: Heading) -> None:
    method = f"{run.learner} with {run.strategy}" if run.strategy else run.learner
    variant = f" ({pairs(run.variant)})" if run.variant else ""
    say(f"Run {run.run_id} of {run.scenario or 'a scenario with no name'}{variant}")
    say(f"{method} on {run.stream}; seed {run.seed}, repeat {run.repeat}")
    if run.as_of is not None:
        say(f"As of {moment(run.as_of)}")


def say_section(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print a table under a title, without the columns that are empty, and not if all are."""
    columns = [c for c in zip(header, *rows, strict=True) if any(v not in ("", "-") for v in c[1:])]
    if columns:
        say()
        header, *rows = zip(*columns, strict=True)
        say_table(header, rows, title)
