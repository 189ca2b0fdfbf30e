"""The tables that can be exported, as Arrow batches of bounded size."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from elise.base.reading import exporting
from elise.base.reading.exporting import TIME, Selection
from elise.base.reading.run_row import RunRow
from elise.base.store import Store
from elise.base.storing.attributes import column_names
from elise.core.errors import EliseError, suggest
from elise.report.inspection.times import LAST_SECOND
from elise.streams.schema import Attribute, Schema

LAYOUTS = ("examples", "log", "river")
_CELLS_AT_ONCE = 400_000
_TYPES = {"INTEGER": pa.int64(), "REAL": pa.float64(), TIME: pa.float64(), "TEXT": pa.string()}


@dataclass(frozen=True)
class Sheet:
    """Rows that have not been read yet. There is always a first batch, if only an empty one."""

    batches: Generator[pa.RecordBatch, None, None]
    notes: list[str] = field(default_factory=list)


def table_sheet(store: Store, table: str, run: RunRow | None) -> Sheet:
    selection = exporting.whole_table(store, table, run)
    dated = exporting.all_runs_are_dated(store) if run is None else run["dated"]
    parts = _columns(store, selection, dated, len(selection.types))
    return Sheet(pa.record_batch(columns) for columns in parts)


def run_sheet(store: Store, run: RunRow, layout: str) -> Sheet:
    """Return a run's examples with their attributes."""
    if layout not in LAYOUTS:
        raise EliseError(f"There is no layout {layout!r}. {suggest(str(layout), LAYOUTS)}")
    run.require_examples()
    if layout == "examples":
        selection, notes = exporting.examples(store, run), []
    else:
        selection = exporting.river(run) if layout == "river" else exporting.log(run)
        notes = list(_caveats(run, layout))
    # The attributes come second, so theirs is the name that gives way in a collision.
    own = [name for name in selection.types if name != "example_id"]
    everything = Schema((*map(Attribute, own), *run.schema.attributes), run.classes)
    names = column_names(everything)[len(own) :]
    notes += [
        f"The attribute {wanted!r} is in the column {name!r}."
        for wanted, name in zip(run.schema.names, names, strict=True)
        if wanted != name
    ]
    return Sheet(_with_attributes(store, run, selection, names, layout == "examples"), notes)


def _caveats(run: RunRow, layout: str) -> Iterator[str]:
    if "provisional" in run.settings:
        yield "A row has one label, the verified one. The table deliveries has the provisional too."
    if run.settings.get("noise"):
        yield "The class is the one that the oracle gave, mistakes included."
    if run["initial"]:
        yield f"The first {run['initial']:,} rows are initial examples, which ELISE did not score."
    if layout == "river" and (run["period"] or run.setting("learner", "mature_after")):
        yield "River learns each label once it has arrived. In this run the learner waited longer."


def _with_attributes(
    store: Store, run: RunRow, selection: Selection, names: list[str], keep_id: bool
) -> Generator[pa.RecordBatch, None, None]:
    values = [pa.array(a.values, pa.string()) if a.nominal else None for a in run.schema.attributes]
    for columns in _columns(store, selection, run["dated"], len(selection.types) + len(names)):
        ids = columns["example_id"] if keep_id else columns.pop("example_id")
        codes = run.codes(ids[0].as_py(), ids[-1].as_py()) if len(ids) else run.codes(1, 0)
        attributes = {
            name: _attribute(codes[:, index], values[index]) for index, name in enumerate(names)
        }
        yield pa.record_batch(columns | attributes if keep_id else attributes | columns)


def _attribute(codes: np.ndarray, values: Any) -> pa.Array:
    missing = np.isnan(codes)
    if values is None:
        return pa.array(codes, mask=missing)
    indices = pa.array(np.where(missing, 0, codes).astype(np.int32), mask=missing)
    return values.take(indices)


def _columns(
    store: Store, selection: Selection, dated: bool, width: int
) -> Iterator[dict[str, pa.Array]]:
    size = _CELLS_AT_ONCE // width
    kinds = pa.struct([(name, _TYPES[kind]) for name, kind in selection.types.items()])
    with store.cursor(selection.query) as cursor:
        while True:
            rows = cursor.fetchmany(size)
            columns = zip(selection.types.items(), pa.array(rows, kinds).flatten(), strict=True)
            yield {
                name: _date_times(column) if dated and kind == TIME else column
                for (name, kind), column in columns
            }
            if len(rows) < size:
                return


def _date_times(seconds: pa.Array) -> pa.Array:
    values = seconds.to_numpy(zero_copy_only=False).clip(max=LAST_SECOND)
    microseconds = np.rint(np.nan_to_num(values) * 1e6).astype(np.int64)
    return pa.array(microseconds, pa.timestamp("us", "UTC"), mask=np.isnan(values))
