"""What every table of settings shares: strict checks, paths, and lengths of time."""

import math
import os
import re
from datetime import UTC, date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from elise.core.errors import EliseError, suggest
from elise.core.plugins import plugin_file
from elise.core.time import format_moment, parse_duration

_BRANCH = re.compile(r"\[|^(constrained-)?(int|float|str|bool)$")


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class _SettingsType(ModelMetaclass):
    @property
    def __doc__(cls) -> str:
        """The source is only read when `help` asks, so that commands start quickly."""
        from elise.scenario.meanings import with_keys

        return with_keys(cls)

    @__doc__.setter
    def __doc__(cls, text: str | None) -> None:
        """cloudpickle sets it, when it takes a user's subclass to a worker."""
        vars(type)["__doc__"].__set__(cls, text)

    def __call__(cls, *args: Any, **keys: Any) -> Any:
        try:
            return super().__call__(*args, **keys)
        except ValidationError as error:
            raise explain(error, cls.__name__) from None


class Settings(BaseModel, metaclass=_SettingsType):
    """A table of a scenario file. Keys that are Python keywords end in an underscore here.

    The docstring under a field gives its meaning to `help`. Its first paragraph, and that of the
    class, also go into docs/settings.md.
    """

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

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict) and cls.model_config["extra"] == "forbid":
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in table:
                if key not in keys and key not in cls.model_fields:
                    raise ValueError(f"unknown key {key!r}. {suggest(str(key), keys)}")
        return table

    def as_table(self) -> dict[str, Any]:
        """Return the keys that were given, as nested dicts. Python objects stay as they are."""
        fields = type(self).model_fields
        return {
            (fields[name].alias or name) if name in fields else name: _as_table(value)
            for name, value in self
            if name in self.model_fields_set and value is not None
        }


def _as_table(value: Any) -> Any:
    if isinstance(value, Settings):
        return value.as_table()
    if isinstance(value, dict):
        return {key: _as_table(item) for key, item in value.items()}
    return [_as_table(item) for item in value] if type(value) in (list, tuple) else value


def explain(error: ValidationError, where: str) -> EliseError:
    """Return pydantic's findings as lines that name the file, the key and the value."""
    lines: dict[str, str] = {}
    for problem in error.errors():
        # Pydantic adds the branch of a union to the location, and that is no key.
        parts = [str(part) for part in problem["loc"] if not _BRANCH.search(str(part))]
        key, found = ".".join(parts), problem["input"]
        message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if problem["type"] == "missing":
            message = "is missing"
        elif isinstance(found, str | int | float) and repr(found) not in message:
            message = f"{message.rstrip('.')}; found {found!r:.80}"
        lines.setdefault(key, f"{where}: {key}: {message}" if key else f"{where}: {message}")
    return EliseError("\n".join(lines.values()))


def resolve_path(path: Any, info: ValidationInfo) -> Path:
    """Return an absolute path. In a scenario file, a path is relative to that file."""
    if not isinstance(path, str | Path):
        raise ValueError("should be the path of a file")
    if "\0" in str(path):
        raise ValueError("should be the path of a file, and holds a null character")
    context = info.context or {}
    typed = str(path) in context.get("typed", ())  # on the command line, so relative to there
    folder = Path() if typed else context.get("folder", Path())
    return (folder / os.path.expanduser(path)).absolute()


def check_plugin(value: Any, info: ValidationInfo) -> Any:
    """A table holds the name and then the parameters, sorted so that their order is no matter."""
    if isinstance(value, dict):
        if value.get("name") is None or isinstance(value["name"], dict):
            raise ValueError(
                'has parameters and no name. Write it as { name = "file.py:Name", k = 3 }'
            )
        name = check_plugin(value["name"], info)
        parameters = {key: value[key] for key in sorted(value, key=str) if key != "name"}
        return {"name": name} | parameters if parameters else name
    if isinstance(value, str) and (found := plugin_file(value)):
        return f"{resolve_path(found[0], info)}:{found[1]}"
    return value


def check_span(value: Any) -> float | str:
    if isinstance(value, str):
        try:
            parse_duration(value)
        except EliseError as error:
            raise ValueError(str(error)) from None
        return value
    if hasattr(value, "total_seconds"):
        return f"{check_span(value.total_seconds()):f}s"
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
# A name or a Python object, or a table with one under `name` and its parameters
Plugin = Annotated[Any, PlainValidator(check_plugin), _AS_IT_IS]
Share = Annotated[float, Field(ge=0, le=1)]
Span = Annotated[float | str, PlainValidator(check_span), _AS_IT_IS]
Moment = Annotated[float | str, PlainValidator(_check_moment), _AS_IT_IS]


def span(value: float | str, dated: bool, key: str) -> float:
    """Return a period, window or delay in the stream's time units."""
    if isinstance(value, str) and not dated:
        raise EliseError(
            f"{key} is the duration {value!r}, but the stream's times are plain numbers. "
            "Give a number in the same units or, if they are dates, set stream.date_format to "
            '"unix", "unix_ms" or "excel".'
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


def moment_setting(time: float, dated: bool) -> float | str:
    """Return a point in the stream's time as a setting. A date-time goes up to a whole second.

    >>> moment_setting(86_400, dated=True), moment_setting(90_000.5, dated=True)
    ('1970-01-02', '1970-01-02 01:00:01')
    """
    return format_moment(math.ceil(time), dated) if dated else time
