"""What every table of settings shares: strict checks, paths, and lengths of time."""

import math
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
)

from elise.core.errors import EliseError
from elise.core.time import parse_duration


class Settings(BaseModel):
    """A table of a scenario file. Keys that are Python keywords end in an underscore here."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        strict=True,
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )


def resolve_path(path: Any, info: ValidationInfo) -> Path:
    """Return an absolute path. In a scenario file, a path is relative to that file."""
    if not isinstance(path, str | Path):
        raise ValueError("should be the path of a file")
    folder = (info.context or {}).get("folder", Path())
    return (folder / Path(path).expanduser()).absolute()


def _check_span(value: Any) -> float | str:
    if isinstance(value, str):
        try:
            parse_duration(value)
        except EliseError as error:
            raise ValueError(str(error)) from None
        return value
    if hasattr(value, "total_seconds"):
        return f"{_check_span(value.total_seconds()):f}s"
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise ValueError("should be a number, or a duration such as '30d'")
    if not 0 <= value < 1e300:
        raise ValueError("should be a finite number, zero or more")
    return float(value)


def _check_moment(value: Any) -> float | str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str):
        datetime.fromisoformat(value)
        return value
    if isinstance(value, bool) or not hasattr(value, "__float__") or not math.isfinite(value):
        raise ValueError("should be a number, or a date-time such as 2024-03-01")
    return float(value)


_AS_IT_IS = PlainSerializer(lambda value: value)

FilePath = Annotated[Path, PlainValidator(resolve_path), _AS_IT_IS]
Share = Annotated[float, Field(ge=0, le=1)]
Span = Annotated[float | str, PlainValidator(_check_span), _AS_IT_IS]
Moment = Annotated[float | str, PlainValidator(_check_moment), _AS_IT_IS]


def span(value: float | str, dated: bool, key: str) -> float:
    """Return a period, window or delay in the stream's time units."""
    if isinstance(value, str) and not dated:
        raise EliseError(
            f"{key} is the duration {value!r}, but the stream's times are plain numbers. "
            "Give a number in the same units."
        )
    if not isinstance(value, str) and dated and value != 0:
        raise EliseError(
            f"{key} is the bare number {value:g}, but the stream's times are date-times. "
            f"Give it a unit, such as '{value:g}d' or '{value:g}h'."
        )
    return parse_duration(value) if isinstance(value, str) else value


def moment(value: float | str, dated: bool, key: str) -> float:
    """Return a point in the stream's time. A date-time without a zone is in UTC."""
    if isinstance(value, str) != dated:
        kind = "date-times, such as 2024-03-01" if dated else "plain numbers"
        raise EliseError(f"{key} is {value!r}, but the stream's times are {kind}. Give the same.")
    if not isinstance(value, str):
        return value
    parsed = datetime.fromisoformat(value)
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
