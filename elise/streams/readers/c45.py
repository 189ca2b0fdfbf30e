"""The .data and .test files of C4.5 and C5.0."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from elise.core import limits
from elise.streams.readers import files
from elise.streams.readers.cells import CellBlock, Lines, split_pieces
from elise.streams.readers.declared import Declaration, declared_columns, null_where
from elise.streams.readers.delimited import split_cells
from elise.streams.readers.names import STAND_INS, parse_names, without_comments
from elise.streams.readers.table import Options, Table

LONGEST_NAMES_FILE = 2**24


def names_file(path: Path, options: Options) -> Path | None:
    """Return the names file that goes with a data file, if it is to be read with one."""
    plain = files.uncompressed_name(path)
    if plain.suffix.lower() not in (".data", ".test", ".cases"):
        return options.names
    if options.names or options.header is not None:
        return options.names
    nearby = (plain.with_suffix(suffix) for suffix in (".names", ".NAMES"))
    return next((names for names in nearby if names.is_file()), None)


def read_c45(path: Path, names_path: Path, options: Options) -> Table:
    size, advice = names_path.stat().st_size, "Check that it is a names file."
    limits.refuse_above(LONGEST_NAMES_FILE, size, f"{names_path.name}: bytes", advice)
    text = "".join(files.pieces(names_path, options.encoding))
    names = parse_names(text, names_path.name)
    declarations = names.declarations

    def split(piece: str, line: int) -> Iterator[CellBlock]:
        escaped = "\\" in piece or '"' in piece
        piece = without_comments(piece).replace('"', STAND_INS['"'])  # quotes are plain text
        block = split_cells(piece, line, len(declarations), ",", path.name)
        last = pc.utf8_rtrim(block.cells[-1], ". \t")
        pairs = zip([*block.cells[:-1], last], declarations, strict=True)
        yield CellBlock([_cells(*pair, escaped) for pair in pairs], block.lines)

    def blocks() -> Iterator[CellBlock]:
        return split_pieces(files.pieces(path, options.encoding), 1, split)

    lines = Lines(path.name)
    columns = declared_columns(blocks, declarations, names.class_, lines, options)
    formulas = f", without the formulas {', '.join(names.formulas)}" if names.formulas else ""
    return Table(
        path.name,
        columns,
        lines.n_rows,
        lines,
        f"C4.5, declared in {names_path.name}{formulas}",
        class_=names.class_,
        unused=tuple(d.name for d in declarations if d.type == "unused"),
        declared={d.name: d.values for d in declarations if d.values},
    )


def _cells(cells: pa.Array, declared: Declaration, escaped: bool) -> pa.Array:
    cells = null_where(cells, ["?"] if "N/A" in (declared.values or ()) else ["?", "N/A"])
    if any(" " in value for value in declared.values or ()):
        cells = pc.replace_substring_regex(cells, r"\s+", " ")
    for mark, stand_in in STAND_INS.items() if escaped else ():
        cells = pc.replace_substring(cells, stand_in, mark)
    return cells
