"""The [stream] table that names a file, or from Python a pandas, Polars or Arrow table."""

import codecs
import sys
import zoneinfo
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from numbers import Real
from pathlib import Path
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
from elise.core.time import parse_duration
from elise.scenario.settings import FilePath, Moment, Share, Span, moment, resolve_path
from elise.scenario.sources.history import Spans, keyed_spans
from elise.scenario.sources.source import Source

if TYPE_CHECKING:
    from elise.streams.readers.table import Options
    from elise.streams.tables.file_stream import FileStream
    from elise.streams.tables.layout import Layout

_NO_CLASS = "(no class)"  # or a reader would take the last column for it


def _path_or_frame(value: Any, info: ValidationInfo) -> Any:
    pandas = sys.modules.get("pandas")  # without it, there can be no DataFrame
    if pandas and isinstance(value, pandas.DataFrame):
        return value
    if hasattr(value, "__arrow_c_stream__"):
        return _from_arrow(value)
    if not isinstance(value, str | Path):
        raise ValueError("should be the path of a file, or a pandas, Polars or Arrow table")
    return resolve_path(value, info)


def _from_arrow(value: Any) -> Any:
    import pyarrow as pa

    table = pa.table(value)
    # Polars writes its categories as views of strings, which pandas cannot take.
    categories = pa.dictionary(pa.int32(), pa.large_string())
    fields = [
        field.with_type(categories)
        if pa.types.is_dictionary(field.type) and pa.types.is_string_view(field.type.value_type)
        else field
        for field in table.schema
    ]
    return table.cast(pa.schema(fields)).to_pandas(date_as_object=False, ignore_metadata=True)


def _class_name(value: Any) -> Any:
    """A class is text, but 1 and True are how it is typed in TOML and in Python."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if isinstance(value, Real) else value


def _class_names(value: Any) -> Any:
    return [_class_name(v) for v in (value if isinstance(value, list | tuple) else [value])]


def _known_unit(unit: str) -> str:
    try:
        parse_duration(f"1{unit}" if unit.isalpha() else "")
    except EliseError:
        raise ValueError("should be w, d, h, min, s or ms; months vary in length") from None
    return unit


def _given(*names: str | None) -> tuple[str, ...]:
    return tuple(name for name in names if name is not None)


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


PathOrFrame = Annotated[Any, PlainValidator(_path_or_frame), PlainSerializer(lambda value: value)]
Names = Annotated[list[str], BeforeValidator(_listed)]
Reported = Annotated[
    str | Literal[False], BeforeValidator(lambda value: value is not False and _class_name(value))
]


class Data(Source):
    """Rows of a file or, from Python, of a pandas, Polars or Arrow table.

    docs/data.md says how they are read, and docs/logs.md what label times mean.

    >>> Data(file="loans.csv", class_="outcome", time="applied", label_time="decided").class_
    'outcome'
    """

    file: PathOrFrame
    """The rows to play."""
    class_: str | None = Field(default=None, alias="class")
    """The column to predict. By default the last, or a names file's target."""
    time: str | None = None
    """The column of event times. By default, rows come in file order."""
    label_time: str | None = None
    """The column that says when each class became known. Empty means not yet."""
    positive_time: str | None = None
    """The same with no class column: filled means class `1`, and empty `0`."""
    label_delay: str | None = None
    """A column of delays, in place of label times."""
    delay_unit: Annotated[str, AfterValidator(_known_unit)] | None = None
    """Their unit with date-times: `w`, `d`, `h`, `min`, `s` or `ms`."""
    reported: Reported | None = None
    """The only class that is ever reported, or `false`. By default, found."""
    labels: PathOrFrame | None = None
    """A second table, with the outcomes."""
    on: str | None = None
    """The id column in both tables."""
    horizon: Span | None = None
    """The span within which an outcome counts. By default, fitted."""
    as_of: Moment | None = None
    """When the log was taken. By default, its latest time.

    Later events are left out, and later labels are still out. The default passes over up to three
    times that lie far past all others.
    """
    open: Annotated[list[str], BeforeValidator(_class_names)] = Field(default_factory=list)
    """Classes that mean "not decided yet"."""
    id: str | None = None
    """The column that names each event; never an attribute. By default, `on`."""
    score: str | None = None
    """A production model's probabilities, in place of a learner.

    They are those of the positive class, from 0 to 1 or with a % sign, in every row.
    """
    history: Spans | None = None
    """Attributes that count each key's earlier labels: `["card=7d", "shop=all"]`."""
    bad_rows: Share = 0.01
    """The share of rows that may be dropped for impossible times.

    Those are rows with no event time, or with a label before it.
    """

    ignore: Names = Field(default_factory=list)
    """Columns that are no attributes."""
    keep: Names = Field(default_factory=list)
    """Columns to use although they would be left out."""
    nominal: Names = Field(default_factory=list)
    """Columns to read as categories."""
    numeric: Names = Field(default_factory=list)
    """Columns to read as numbers."""

    initial: int = Field(default=0, ge=0)
    """How many of the earliest rows are initial examples."""
    examples: int | None = Field(default=None, ge=1)
    """The most rows to play after those."""
    drift_points: list[Moment] = Field(default_factory=list)
    """The moments at which new concepts start."""
    initial_file: PathOrFrame | None = None
    """A separate file of initial examples.

    It needs the stream's time columns, and none of its rows may be later than the stream's first.
    """
    test_files: Annotated[list[PathOrFrame], BeforeValidator(_listed)] = Field(default_factory=list)
    """A held-out file for each concept.

    They need no time columns. An episode is tested on the whole file of the concept in force.
    """
    induced_drift: bool = False
    """Reorder a static data set so that it drifts once."""
    seed: int | None = Field(default=None, ge=0, lt=2**32)
    """Fixes that order in all repeats."""

    date_format: str | None = Field(default=None, pattern="%|^(unix|unix_ms|excel)$")
    """A `strptime` format, `"unix"`, `"unix_ms"` or `"excel"`."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""
    timezone: Annotated[str, AfterValidator(_known_zone)] | None = None
    """The zone of times that have none: `"Europe/Berlin"`.

    Without it, every day has 24 hours. With it, a clock time that came twice is the first for an
    event and the second for a label, so that no label is early. One that was skipped is the moment
    at which the clocks jumped.
    """
    missing: Names | None = None
    """The words that mean a gap, replacing the usual ones.

    Those are ?, NA, N/A, n/a, #N/A, <NA>, NaN, nan, NaT, NULL, null and a backslash with N. Among
    numbers and dates, NA, N/A, NULL, None, a dash, a point and spreadsheet errors are always gaps.
    """
    decimal: Literal[".", ","] | None = None
    """`"."` or `","`.

    By default it is found. In a file separated by commas, a point is a decimal mark, except in
    1.200 beside 950.
    """
    delimiter: str | None = Field(default=None, pattern=r"^[\t !#-~]$")
    """One character.

    By default it is found among comma, semicolon, tab and bar.
    """
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """A Python codec.

    By default it is found among UTF-8, UTF-16 and Windows-1252.
    """
    header: bool | int | None = None
    """`true`, `false`, or the line with the column names.

    Without a header, columns are "column 1", "column 2" and so on.
    """
    sheet: str | int | None = None
    """A sheet's name, or its number from 1.

    By default, the only sheet with a table.
    """
    names: FilePath | None = None
    """A C4.5 names file. By default, the one beside the data.

    Its ignore and label attributes, exclusions and formulas are not used. Without one, or with
    `header` set, the data is read as delimited text.
    """

    @model_validator(mode="after")
    def _check_log(self) -> Self:
        ways = [k for k in ("label_time", "positive_time", "label_delay") if getattr(self, k)]
        if len(ways) > 1:
            raise ValueError(f"give {ways[0]} or {ways[1]}, not both")
        if self.time is None and (ways or self.as_of is not None):
            key = ways[0] if ways else "as_of"
            raise ValueError(f"{key} needs time, the column with the time of each event")
        if self.horizon is not None and not ways:
            raise ValueError("horizon needs label_time, positive_time or label_delay")
        if self.delay_unit is not None and self.label_delay is None:
            raise ValueError("delay_unit needs label_delay, the column of delays")
        if self.positive_time is not None and (self.class_ or self.reported is False):
            raise ValueError(
                "positive_time is for a one-sided log with no class; otherwise give label_time"
            )
        if (self.labels is None) != (self.on is None):
            raise ValueError("labels and on go together: a second table, and the id in both")
        if self.test_files and (self.labels is not None or self.positive_time is not None):
            raise ValueError(
                "test_files need a class column in file, so no labels or positive_time"
            )
        return self

    @model_validator(mode="after")
    def _check_together(self) -> Self:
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
        if self.history and self.score is not None:
            raise ValueError("history makes attributes for a learner, and with score there is none")
        if self.history and self.test_files:
            raise ValueError("the rows of test_files have no times, so they can have no history")
        if self.seed is not None and not self.induced_drift:
            raise ValueError("this seed is only for induced_drift; a run's seed is a top-level key")
        return self

    def build(
        self,
        seeds: Seeds,
        columns: Sequence[str] = (),
        flags: Sequence[str] = (),
        live: bool = False,
    ) -> "FileStream":
        from elise.streams.tables.loading import load

        layout = replace(self._layout(seeds, columns, flags), live=live)
        options = self._options(columns)
        labels = None if self.labels is None else (self.labels, self._options_of_labels(options))
        stream = load(self.file, layout, options, self.initial_file, self.test_files, labels)
        points = [moment(at, stream.dated, "stream.drift_points") for at in self.drift_points]
        if any(later <= earlier for earlier, later in pairwise(points)):
            raise EliseError(f"stream.drift_points is {self.drift_points}. List them in order.")
        stream.drift_points, stream.seed = tuple(points), self.seed
        stream.drifts_listed = "drift_points" in self.model_fields_set
        stream.history = keyed_spans(self.history, stream) if self.history else ()
        return stream

    def _layout(self, seeds: Seeds, columns: Sequence[str], flags: Sequence[str]) -> "Layout":
        from elise.streams.tables.layout import Layout

        seed = self.seed
        if self.induced_drift and seed is None:
            seed = int(seeds.rng("data").integers(2**32))
        values = self._values_for(Layout)
        values["keys"] = tuple(self.history or ())
        return Layout(**values, side_columns=tuple(columns), flags=tuple(flags), drift_seed=seed)

    def _options(self, columns: Sequence[str]) -> "Options":
        from elise.streams.readers.table import Options, folded

        values = self._values_for(Options)
        times, ids = _given(self.time), _given(self.on, self.id)
        if self.labels is None:
            times += _given(self.label_time, self.positive_time)
        if self.labels is not None or self.positive_time is not None:
            values["class_"] = _NO_CLASS
        used = (*times, *ids, *columns, *(self.history or ()))
        needed = {*map(folded, _given(self.class_, self.label_delay, *used))}
        values["ignore"] = tuple(name for name in self.ignore if folded(name) not in needed)
        as_text = (*self.nominal, *self._spelled(times))
        return Options(**values, as_text=as_text, named=(*times, *ids), ids=ids)

    def _options_of_labels(self, options: "Options") -> "Options":
        """The second table shares how values are written, but not where its rows stand."""
        times = _given(self.label_time, self.positive_time)
        return replace(
            options,
            header=self.header if isinstance(self.header, bool) else None,
            sheet=None,
            names=None,
            class_=_NO_CLASS if self.positive_time else self.class_,
            as_text=self._spelled(times),
            named=_given(self.on, *times),
            ids=_given(self.on),
            ignore=(),
        )

    def _spelled(self, times: tuple[str, ...]) -> tuple[str, ...]:
        return times if self.date_format and "%" in self.date_format else ()

    def _values_for(self, kind: Any) -> dict[str, Any]:
        values = {key: value for key, value in self if key in kind.__dataclass_fields__}
        return {key: tuple(v) if isinstance(v, list) else v for key, v in values.items()}
