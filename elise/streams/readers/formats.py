"""Choosing the reader of a file, and reading each file once."""

import lzma
import stat
import time
import zipfile
import zlib
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from elise.core.errors import EliseError, suggest
from elise.streams.readers import files
from elise.streams.readers.arff import read_arff
from elise.streams.readers.c45 import names_file, read_c45
from elise.streams.readers.delimited import read_delimited
from elise.streams.readers.frames import read_parquet
from elise.streams.readers.sheets import read_sheet
from elise.streams.readers.table import Options, Table

SETTLED_AFTER = 2.0  # seconds; no file system keeps coarser times
_seen_new: set[Hashable] = set()

_READERS = {".arff": read_arff, ".parquet": read_parquet, ".pq": read_parquet}
_READERS |= {".xlsx": read_sheet, ".xlsm": read_sheet}
_UNREAD = {".xls", ".xlsb", ".ods", ".json", ".jsonl", ".pkl", ".pickle", ".npy", ".npz", ".db"}
_UNREAD |= {".feather", ".h5", ".tar", ".sqlite"}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def fingerprint(path: Path, options: Options) -> Hashable:
    """Return a value that changes with a file and its names file."""
    path = _data_file(path)
    return tuple(_contents(file) for file in (path, names_file(path, options)) if file)


def _data_file(path: Path) -> Path:
    """Return the file with the rows, also when the user names the file that declares them."""
    return path.with_suffix(".data") if path.suffix.lower() == ".names" else path


def _contents(path: Path) -> Hashable:
    """Return a file's times and size. A quick rewrite can keep those, so a new file is summed."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise EliseError(f"{path} is a folder or a pipe. Name one ordinary file.")
        stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        if time.time() - max(status.st_mtime, status.st_ctime) < SETTLED_AFTER:
            _seen_new.add(stamp)
        checksum = 0
        with path.open("rb") as file:
            while stamp in _seen_new and (piece := file.read(2**18)):
                checksum = zlib.crc32(piece, checksum)
    except FileNotFoundError:
        if not str(path).isprintable():  # as after "data\new.csv" in TOML
            raise EliseError(f"There is no file {str(path)!r}. Write / for a backslash.") from None
        nearby = sorted(other.name for other in path.parent.glob("*") if other.is_file())
        raise EliseError(f"There is no file {path}. {suggest(path.name, nearby)}") from None
    except OSError as error:
        raise EliseError(f"{path} cannot be read: {error.strerror}.") from None
    return stamp, checksum


@lru_cache(maxsize=8)
def read_file(path: Path, options: Options, _fingerprint: Hashable) -> Table:
    """Return the table in a file. The file's `fingerprint` is the key to the cache."""
    path = _data_file(path)
    try:
        return _read_by_name(path, options)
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


def _read_by_name(path: Path, options: Options) -> Table:
    suffix = files.uncompressed_name(path).suffix.lower()
    if suffix in _UNREAD:
        raise EliseError(
            f"{path.name}: {suffix} files are not read. Save it as CSV, Parquet or xlsx."
        )
    if suffix in _READERS:
        return _READERS[suffix](path, options)
    names = names_file(path, options)
    return read_c45(path, names, options) if names else read_delimited(path, options)
