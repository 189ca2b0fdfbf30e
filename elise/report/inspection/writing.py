"""Writing batches as CSV or Parquet."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import BinaryIO

import pyarrow as pa

from elise.core.output import spreadsheet_text
from elise.report.inspection.layouts import Sheet

_GUARDED = (
    "Text that a spreadsheet would run as a formula, such as {!r}, got a leading apostrophe. "
    "Parquet keeps it as it is."
)


@dataclass
class Exported:
    """What was written."""

    run_id: int | None  # None for a table of all runs
    rows: int = 0
    columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def write_parquet(sheet: Sheet, file: BinaryIO, exported: Exported) -> None:
    from pyarrow import parquet

    batches = _counted(sheet, exported)
    first = next(batches)
    with parquet.ParquetWriter(file, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_batch(batch)


def write_csv(sheet: Sheet, file: BinaryIO, exported: Exported) -> None:
    from pyarrow import csv

    guarded: list[str] = []
    for number, batch in enumerate(_counted(sheet, exported)):
        columns = [_for_csv(column, guarded) for column in batch.columns]
        batch = pa.record_batch(columns, _guard(batch.schema.names, guarded))
        text = io.BytesIO()  # so that a closed pipe raises in our code, and not inside Arrow
        csv.write_csv(batch, text, csv.WriteOptions(include_header=number == 0))
        file.write(text.getvalue())
    exported.notes += map(_GUARDED.format, guarded)


def _counted(sheet: Sheet, exported: Exported) -> Iterator[pa.RecordBatch]:
    exported.notes += sheet.notes
    for batch in sheet.batches:
        exported.rows += len(batch)
        exported.columns = batch.schema.names
        yield batch


def _for_csv(column: pa.Array, guarded: list[str]) -> pa.Array:
    if pa.types.is_timestamp(column.type):  # spreadsheets take no zone; it is UTC
        return column.view(pa.timestamp("us"))
    if column.type != pa.string():
        return column
    encoded = column.dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    safe = _guard(texts, guarded)
    return column if safe == texts else pa.array(safe).take(encoded.indices)


def _guard(texts: list[str], guarded: list[str]) -> list[str]:
    """Return the texts as a spreadsheet may see them, and note the first that had to change."""
    safe = list(map(spreadsheet_text, texts))
    if not guarded and safe != texts:
        guarded.append(next(old for old, new in zip(texts, safe, strict=True) if old != new))
    return safe
