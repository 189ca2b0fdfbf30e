"""The three kinds of column that every reader produces."""

import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elise.core.arrays import Array, Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Numbers:
    """Numbers of any NumPy type, with NaN where one is missing. Durations are `in_seconds`."""

    values: Array
    in_seconds: bool = False
    in_percent: bool = False  # each was written with a percent sign
    dtype: Any = None  # in the DataFrame that it came from

    def missing(self) -> Mask:
        return np.isnan(self.values)


@dataclass(frozen=True, eq=False)
class Times:
    """Date-times as Unix seconds. Those without a zone are `local`, and counted as if in UTC."""

    values: Floats
    local: Mask | bool
    format: str
    dtype: Any = None

    def missing(self) -> Mask:
        return np.isnan(self.values)


@dataclass(frozen=True, eq=False)
class Text:
    """Indexes into distinct `words`, with -1 where a value is missing.

    It is `nominal` if its source says so. Otherwise it may yet spell numbers or dates.
    Only in a column of ids may words repeat, since those are matched later.
    """

    codes: Ints
    words: pa.Array
    nominal: bool = False
    dtype: Any = None

    def missing(self) -> Mask:
        return self.codes < 0

    def spread(self, per_word: Array, missing: object = np.nan) -> Array:
        """Return for each row the entry of its word."""
        return np.append(per_word, np.array(missing, per_word.dtype))[self.codes]

    def first_row(self, chosen_words: Mask) -> tuple[int, str]:
        """Return the first row that holds one of some words, and that word."""
        row = int(self.spread(chosen_words, False).argmax())
        return row, self.words[self.codes[row]].as_py()

    def respelled(self, words: pa.Array) -> "Text":
        """Return the column with each word replaced. Equal words merge; a null is missing."""
        if words.equals(self.words):
            return self
        merged = encode(words)
        return replace(self, codes=self.spread(merged.codes, -1), words=merged.words)

    def without(self, missing: Collection[str]) -> "Text":
        """Return the column with some words taken as missing."""
        gone = pc.is_in(self.words, pa.array(list(missing), self.words.type))
        return self.respelled(pc.if_else(gone, None, self.words)) if gone.true_count else self

    def tidied(self, missing: Collection[str]) -> "Text":
        """Return the column without stray spaces, and with each accent spelled one way."""
        words = pc.utf8_trim(self.words, " \t\r\n\0\u00a0\ufeff")
        if not pc.all(pc.string_is_ascii(words), min_count=0).as_py():
            spaced = pc.replace_substring(words, "\u00a0", " ").to_pylist()
            composed = [unicodedata.normalize("NFC", word) for word in spaced]
            words = pa.array(composed, words.type)
        return self.respelled(words).without(["", *missing])


Column: TypeAlias = Numbers | Times | Text


def encode(cells: pa.Array | pa.ChunkedArray, nominal: bool = False) -> Text:
    """Return Arrow strings, plain or in a dictionary, as a column."""
    encoded = pc.dictionary_encode(cells)
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    codes = encoded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    words = encoded.dictionary.cast(pa.large_string())
    return Text(codes.astype(np.min_scalar_type(-len(words) - 1), copy=False), words, nominal)


def as_text(column: Column) -> Text:
    """Return any column as text. A whole number has no decimals.

    >>> as_text(Numbers(np.array([1.0, np.nan, 2.5, 1.0]))).words.to_pylist()
    ['1', '2.5']
    """
    if isinstance(column, Text):
        return column
    encoded = pa.array(column.values + 0, from_pandas=True).dictionary_encode()  # -0.0 is 0
    words = encoded.dictionary
    if isinstance(column, Times):
        moments = pa.array((words.to_numpy() * 1e6).round().astype("datetime64[us]"))
        zone = "" if np.any(column.local) else "Z"
        words = pc.replace_substring_regex(moments.cast(pa.string()), r"(\.0+)?$", zone)
    elif pa.types.is_floating(words.type):
        with suppress(pa.ArrowInvalid):  # unless one has decimals; a long float gets an exponent
            words = words.cast(pa.int64())
    text = encode(pa.DictionaryArray.from_arrays(encoded.indices, words.cast(pa.string())))
    return replace(text, dtype=column.dtype)


def concatenate(parts: Sequence[Column]) -> Column:
    """Return the columns of several files as one. Where their kinds differ, it is text."""
    dtypes = [part.dtype for part in parts if not part.missing().all()]
    alike = len(set(map(str, dtypes))) == 1  # categories of any values count as alike
    return replace(_joined(parts), dtype=dtypes[0] if alike else None)


def _joined(parts: Sequence[Column]) -> Column:
    numbers = [part for part in parts if isinstance(part, Numbers)]
    if len(numbers) == len(parts):
        in_seconds = any(part.in_seconds for part in numbers)
        return Numbers(np.concatenate([part.values for part in numbers]), in_seconds)
    times = [part for part in parts if isinstance(part, Times)]
    if times and all(isinstance(part, Times) or part.missing().all() for part in parts):
        return _joined_times(parts, times[0].format)
    texts = [as_text(part) for part in parts]
    starts = np.cumsum([0, *(len(text.words) for text in texts)])
    codes = [
        text.spread(np.arange(start, start + len(text.words)), -1)
        for text, start in zip(texts, starts, strict=False)
    ]
    merged = encode(pa.concat_arrays([text.words for text in texts]))
    nominal = any(text.nominal for text in texts)
    return Text(np.append(merged.codes, -1)[np.concatenate(codes)], merged.words, nominal)


def _joined_times(parts: Sequence[Column], date_format: str) -> Times:
    gaps = [part.missing() for part in parts]
    values, local = [], []
    for part, gap in zip(parts, gaps, strict=True):
        values.append(part.values if isinstance(part, Times) else np.full(len(gap), np.nan))
        local.append(~gap & (isinstance(part, Times) and part.local))
    flags = np.concatenate(local)
    everywhere = bool((flags | np.concatenate(gaps)).all())
    return Times(np.concatenate(values), everywhere or flags, date_format)


def matches(words: pa.Array, pattern: str) -> Mask:
    """Return which words match a regular expression from end to end."""
    return pc.match_substring_regex(words, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def whole_numbers_merged(text: Text) -> Text:
    """Return text in which 1.0 is 1, if it is a column of whole numbers saved as floats.

    Beside 250.1 or 250.00, the code 250.0 stays as it was written.
    """
    decimals = pc.extract_regex(text.words, r"^-?\d+(?P<decimals>[.,]\d+)$").flatten()[0]
    if decimals.drop_null().unique().to_pylist() not in ([".0"], [".00"], [",0"], [",00"]):
        return text
    return text.respelled(pc.replace_substring_regex(text.words, r"^(-?\d+)[.,]0+$", r"\1"))
