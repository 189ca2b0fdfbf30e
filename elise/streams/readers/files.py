"""Opening a text file, compressed or not, and taking it in pieces of whole lines."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import chardet
import numpy as np
import pyarrow as pa

from elise.core.errors import EliseError

PIECE = 2**21  # bytes taken at a time
LONGEST_LINE = 2**24
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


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


def pieces(path: Path, encoding: str | None) -> Iterator[str]:
    """Yield the text of a file in pieces that end with a line. Every line end is a newline."""
    rest, newlines = "", io.IncrementalNewlineDecoder(None, translate=True)
    for text in _decoded(path, encoding):
        text = rest + (newlines.decode(text) if "\r" in text or newlines.getstate()[1] else text)
        end = text.rfind("\n") + 1
        rest = text[end:]
        if max(text.find("\n"), len(rest)) > LONGEST_LINE:  # the others lie within one piece
            raise EliseError(
                f"{path.name} has a line of over {LONGEST_LINE:,} characters, so it is no table. "
                "Save it with one row on each line."
            )
        if end:
            yield text[:end]
    if rest:
        yield rest + "\n"


def _decoded(path: Path, encoding: str | None) -> Iterator[str]:
    """Yield text. Unless it is given, the encoding is that of the first piece beyond ASCII."""
    decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
    with open_bytes(path) as file:
        while piece := file.read(PIECE) + file.readline(PIECE):
            if decoder is None and not piece.isascii():
                decoder = codecs.getincrementaldecoder(_encoding(piece, path))()
            yield decoder.decode(piece) if decoder else piece.decode()
    yield decoder.decode(b"", final=True) if decoder else ""


def _encoding(piece: bytes, path: Path) -> str:
    found = chardet.detect(piece, max_bytes=len(piece), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise EliseError(f"{path.name} is not text. Save it as UTF-8, or set encoding.")
    return found


def count(text: str, mark: str) -> int:
    """Return how often an ASCII character occurs, three times as fast as `str.count`."""
    return int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord(mark)))
