"""Choosing the reader of a file, and reading each file once."""

import lzma
import zipfile
import zlib
from collections.abc import Callable, Hashable
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from elise.core.errors import EliseError, suggest
from elise.streams.readers import files
from elise.streams.readers.delimited import read_delimited
from elise.streams.readers.frames import read_parquet
from elise.streams.readers.table import Options, Table

_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def read_file(path: Path, options: Options, contents: Hashable = None) -> Table:
    """Return the table in a file. It is parsed again only if its fingerprint, `contents`, is new."""
    return _read(path, options, contents or fingerprint(path, options))


def fingerprint(path: Path, options: Options) -> Hashable:
    """Return a value that changes with the file. Its time alone can miss a quick rewrite."""
    if not path.is_file():
        if path.is_dir():
            raise EliseError(f"{path} is a folder. Name one file.")
        nearby = sorted(other.name for other in path.parent.glob("*") if other.is_file())
        raise EliseError(f"There is no file {path}. {suggest(path.name, nearby)}")
    checksum = 0
    try:
        with path.open("rb") as file:
            while piece := file.read(2**18):
                checksum = zlib.crc32(piece, checksum)
    except OSError as error:
        raise EliseError(f"{path} cannot be read: {error.strerror}.") from None
    return path.stat().st_mtime_ns, path.stat().st_size, checksum


@lru_cache(maxsize=4)
def _read(path: Path, options: Options, _fingerprint: Hashable) -> Table:
    try:
        return _reader(path, options)(path, options)
    except UnicodeError as error:
        raise EliseError(
            f"{path.name} is not in one encoding throughout ({error}). "
            "Save it as UTF-8, or set encoding."
        ) from None
    except _DAMAGE as error:
        raise EliseError(
            f"{path.name} is damaged, or is not what its name says ({error}). "
            "Save or download it again."
        ) from None


def _reader(path: Path, options: Options) -> Callable[[Path, Options], Table]:
    suffix = files.uncompressed_name(path).suffix.lower()
    if suffix in (".parquet", ".pq"):
        return read_parquet
    return read_delimited
