"""Exporting from a base."""

import gzip
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from elise.api.bases import Base, chosen_run, store_of
from elise.api.inspection import looking_at
from elise.base.store import Store
from elise.core.errors import EliseError, suggest
from elise.core.output import new_file
from elise.report.inspection.layouts import run_sheet, table_sheet
from elise.report.inspection.times import GivenMoment
from elise.report.inspection.writing import Exported, write_csv, write_parquet

_WRITERS = {"csv": write_csv, "parquet": write_parquet}
_ENDINGS = {".csv": "csv", ".csv.gz": "csv", ".parquet": "parquet", ".pq": "parquet"}


def export(
    base: Base,
    out: str | os.PathLike[str] | BinaryIO,
    *,
    run: int | None = None,
    table: str | None = None,
    layout: str = "examples",
    at: GivenMoment | None = None,
    format: str | None = None,
    overwrite: bool = False,
) -> Exported:
    """Write a run's examples with their attributes, or a `table` of the base, as CSV or Parquet.

    The `layout` "log" is a delayed stream for ELISE to read, and "river" one for River to replay.
    Both hold the attributes, then `time`, `label_time` and `class`, or `moment`, `delay` and
    `class`. The label is the verified one, with the oracle's mistakes. Initial examples come first.
    For River, a label that never came is due after the last event.

    A table covers the whole base unless `run` is given. Nothing later than `at` is written; the
    tables then hold one run, `metrics` is empty, and the final figures of `runs` are NULL.
    The `format` follows the ending of `out`, and is CSV for an open binary file. A file is replaced
    only with `overwrite`, and only once the new one is whole. Date-times are in UTC, to the
    microsecond. An attribute named like another column gets a suffix such as `_2`.

    >>> import elise, io
    >>> result, out = elise.run("one-drift", learner="majority", base=":memory:"), io.BytesIO()
    >>> _ = elise.export(result, out, layout="log")
    >>> out.getvalue().splitlines()[0].split(b",")[-3:]
    [b'"time"', b'"label_time"', b'"class"']
    """
    if table is not None and layout != "examples":
        raise EliseError("A table is exported as it is. Give a table or a layout, not both.")
    path = Path(out) if isinstance(out, str | os.PathLike) else None
    write = _WRITERS[_format(path, format)]
    with store_of(base) as store, looking_at(base, store, run, at):
        if table is None:
            chosen = chosen_run(base, store, run)
            sheet, exported = run_sheet(store, chosen, layout), Exported(chosen.id)
        elif run is None and at is None:
            sheet, exported = table_sheet(store, table, None), Exported(None)
        else:
            chosen = chosen_run(base, store, run)
            sheet, exported = table_sheet(store, table, chosen), Exported(chosen.id)
        target: Any = nullcontext(out) if path is None else _opened(path, store, overwrite)
        with closing(sheet.batches), target as file:
            write(sheet, file, exported)
    return exported


def _format(path: Path | None, asked: str | None) -> str:
    if asked is not None and asked not in _WRITERS:
        raise EliseError(f"There is no format {asked!r}. {suggest(asked, _WRITERS)}")
    if path is None:
        return asked or "csv"
    named = next((form for end, form in _ENDINGS.items() if path.name.lower().endswith(end)), None)
    if named is None and asked is None:
        raise EliseError(f"{path}: end the name in .csv, .csv.gz or .parquet, or give the format.")
    if named and asked and named != asked:
        raise EliseError(f"{path} is named as {named}, but the format is {asked}. Change one.")
    return str(named or asked)


@contextmanager
def _opened(path: Path, store: Store, overwrite: bool) -> Iterator[Any]:
    _refuse_the_base(path, store)
    with new_file(path, overwrite) as scratch:
        zipped = path.suffix.lower() == ".gz"
        with gzip.open(scratch, "wb", compresslevel=4) if zipped else scratch.open("wb") as file:
            yield file


def _refuse_the_base(path: Path, store: Store) -> None:
    if store.path is None:
        return
    parts = [os.path.realpath(store.path) + ending for ending in ("", "-wal", "-shm", "-journal")]
    if os.path.realpath(path) in parts or (os.path.exists(path) and path.samefile(store.path)):
        raise EliseError(f"{path} is the base itself, or one of its side files. Name another file.")
