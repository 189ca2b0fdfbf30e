"""The [stream] table that names a file, or from Python a DataFrame."""

import codecs
import sys
import zoneinfo
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.scenario.settings import FilePath, Moment, moment, resolve_path
from elise.scenario.sources.source import Source

if TYPE_CHECKING:
    from elise.streams.readers.table import Options
    from elise.streams.tables.file_stream import FileStream
    from elise.streams.tables.layout import Layout


def _path_or_frame(value: Any, info: ValidationInfo) -> Any:
    pandas = sys.modules.get("pandas")  # without it, there can be no DataFrame
    return value if pandas and isinstance(value, pandas.DataFrame) else resolve_path(value, info)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else list(value) if isinstance(value, tuple) else value


def _known_zone(name: str) -> str:
    try:
        zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("should be a time zone, such as 'UTC' or 'Europe/London'") from None
    return name


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError("should be an encoding, such as 'utf-8' or 'cp1250'") from None
    return "utf_8_sig" if codecs.lookup(name).name == "utf-8" else name


Rows = Annotated[Any, PlainValidator(_path_or_frame), PlainSerializer(lambda value: value)]
Names = Annotated[list[str], BeforeValidator(_listed)]


class Data(Source):
    """A stream read from a file or a DataFrame. docs/data.md describes each key."""

    file: Rows
    class_: str | None = Field(default=None, alias="class")
    time: str | None = None
    label_time: str | None = None
    ignore: Names = Field(default_factory=list)
    keep: Names = Field(default_factory=list)
    nominal: Names = Field(default_factory=list)
    numeric: Names = Field(default_factory=list)

    initial: int = Field(default=0, ge=0)
    examples: int | None = Field(default=None, ge=1)
    drift_points: list[Moment] = Field(default_factory=list)
    initial_file: Rows | None = None
    test_files: Annotated[list[Rows], BeforeValidator(_listed)] = Field(default_factory=list)
    induced_drift: bool = False
    seed: int | None = Field(default=None, ge=0, lt=2**32)

    date_format: str | None = Field(default=None, pattern="%|^(unix|unix_ms|excel)$")
    day_first: bool | None = None
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None
    missing: Names | None = None
    decimal: Literal[".", ","] | None = None
    delimiter: str | None = Field(default=None, pattern=r"^[\t !#-~]$")
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    header: bool | int | None = None
    sheet: str | int | None = None
    names: FilePath | None = None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.label_time is not None and self.time is None:
            raise ValueError("label_time needs time, the column with the time of each event")
        if self.initial and self.initial_file is not None:
            raise ValueError("give initial or initial_file, not both")
        if self.test_files and len(self.test_files) != len(self.drift_points) + 1:
            raise ValueError(
                f"test_files needs one file for each concept, so {len(self.drift_points) + 1} "
                f"with these drift_points, but has {len(self.test_files)}"
            )
        ordered = self.time or self.drift_points or self.test_files
        if self.induced_drift and (ordered or self.initial_file is not None):
            raise ValueError(
                "induced_drift reorders a static data set, so it does not go with time, "
                "drift_points, initial_file or test_files"
            )
        if self.seed is not None and not self.induced_drift:
            raise ValueError("this seed is only for induced_drift; a run's seed is a top-level key")
        return self

    def build(self, seeds: Seeds, columns: Sequence[str] = ()) -> "FileStream":
        from elise.streams.tables.loading import load

        layout, options = self._layout(seeds, columns), self._options(columns)
        stream = load(self.file, layout, options, self.initial_file, self.test_files)
        points = [moment(at, stream.dated, "stream.drift_points") for at in self.drift_points]
        if any(later <= earlier for earlier, later in pairwise(points)):
            raise EliseError(f"stream.drift_points is {self.drift_points}. List them in order.")
        stream.drift_points, stream.seed = tuple(points), self.seed
        return stream

    def _layout(self, seeds: Seeds, columns: Sequence[str]) -> "Layout":
        from elise.streams.tables.layout import Layout

        seed = self.seed
        if self.induced_drift and seed is None:
            seed = int(seeds.rng("data").integers(2**32))
        return Layout(**self._values_for(Layout), side_columns=tuple(columns), drift_seed=seed)

    def _options(self, columns: Sequence[str]) -> "Options":
        from elise.streams.readers.table import Options, folded

        times = tuple(filter(None, [self.time, self.label_time]))
        spelled = times if self.date_format and "%" in self.date_format else ()
        needed = {folded(name) for name in (self.class_ or "", *times, *columns)}
        unread = tuple(name for name in self.ignore if folded(name) not in needed)
        values = self._values_for(Options)
        values["ignore"] = unread
        return Options(**values, as_text=(*self.nominal, *spelled), named=times)

    def _values_for(self, kind: Any) -> dict[str, Any]:
        values = {key: value for key, value in self if key in kind.__dataclass_fields__}
        return {key: tuple(v) if isinstance(v, list) else v for key, v in values.items()}
