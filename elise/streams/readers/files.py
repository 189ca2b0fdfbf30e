"""Opening a text file, compressed or not, and taking it in pieces of whole lines."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import pyarrow as pa

from elise.core.errors import EliseError

PIECE = 2**21  # characters taken at a time
LONGEST_LINE = 2**24


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
        names = [name for name in names if not name.endswith("/")]
        if len(names) != 1:
            raise EliseError(f"{path.name} holds {len(names)} files. Unpack it and name one.")
        return archive.open(names[0])


DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(str(path), compression="zstd")),
}


def uncompressed_name(path: Path) -> Path:
    """Return a path without the suffix of its compression."""
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


def open_bytes(path: Path) -> IO[bytes]:
    decompress = DECOMPRESSORS.get(path.suffix.lower())
    return decompress(path) if decompress else path.open("rb")


def find_encoding(path: Path) -> str:
    """Return the encoding of a file, judged by its first piece that is not plain ASCII."""
    with open_bytes(path) as file:
        while (piece := file.read(2**16) + file.readline(LONGEST_LINE)) and piece.isascii():
            pass
    if len(piece) % 2:
        piece = piece.removesuffix(b"\n")  # half a character in UTF-16
    best = charset_normalizer.from_bytes(piece, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if best is None:
        raise EliseError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as UTF-8, or set encoding."
        )
    return "utf_8_sig" if best.encoding == "utf_8" else best.encoding


def pieces(path: Path, encoding: str) -> Iterator[str]:
    """Yield the text of a file in pieces that end with a line. Every line end is a newline."""
    with io.TextIOWrapper(open_bytes(path), encoding) as file:
        while piece := file.read(PIECE):
            rest = "" if piece.endswith("\n") else file.readline(LONGEST_LINE)
            if len(rest) == LONGEST_LINE:
                raise EliseError(
                    f"{path.name} has a line of over {LONGEST_LINE:,} characters, so it is no "
                    "table. Save it with one row on each line."
                )
            piece += rest
            yield piece if piece.endswith("\n") else piece + "\n"


def numbered(pieces: Iterable[str], first_line: int) -> Iterator[tuple[int, str]]:
    """Yield the text from `first_line` on, each piece with the number of its first line."""
    line = 1
    for piece in pieces:
        if line < first_line:
            *skipped, piece = piece.split("\n", first_line - line)
            line += len(skipped)
        if piece:
            yield line, piece
            line += piece.count("\n")
