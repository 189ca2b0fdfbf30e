"""A column of ids, which match whether they are saved as text or as numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elise.core.arrays import Array, Ints
from elise.streams.readers.columns import Column, Numbers, Text, as_text, matches
from elise.streams.tables.ordering import Rows

_WHOLE_NUMBER = r"\d+(?:[., ']\d{3})*(?:[.,]00?)?"


@dataclass(frozen=True, eq=False)
class Ids:
    """Numbers stay numbers until they are shown, since text takes five times as long to match."""

    column: Column

    @cached_property
    def _numbers(self) -> pd.Index | None:
        """The ids, if they are all different numbers."""
        if not isinstance(self.column, Numbers) or self.column.missing().any():
            return None
        index = pd.Index(self.column.values, float)
        return index if index.is_unique else None

    @cached_property
    def _text(self) -> Text:
        return as_text(self.column)

    @cached_property
    def codes(self) -> Ints:
        """For each row, the place of its id among the different ones, or -1."""
        return self._text.codes if self._numbers is None else np.arange(len(self._numbers))

    def codes_of(self, other: "Ids") -> Ints:
        """Return for each row of another column the code of its id in this one, or -1."""
        if self._numbers is not None and isinstance(other.column, Numbers):
            return np.asarray(self._numbers.get_indexer(other.column.values.astype(float)))
        return other._text.spread(_positions(other._text.words, self._text.words), -1)

    def spelled(self, rows: Rows) -> Array:
        """Return the ids of some rows as text, with None where there is none."""
        codes = self._text.codes[rows]
        return self._text.words.take(pa.array(codes, mask=codes < 0)).to_numpy(zero_copy_only=False)


def loses_its_spelling(column: Column) -> bool:
    """Return whether ids were read as something that merges them, as 1.10 with 1.1."""
    return isinstance(column, Numbers) and bool((column.values > np.floor(column.values)).any())


def _positions(words: pa.Array, among: pa.Array) -> Ints:
    """Return where each word stands among others, or -1. 7, 007 and 7.0 match if need be."""
    found = _index(words, among)
    lost = found < 0
    lost[lost] = matches(words.filter(lost), _WHOLE_NUMBER)
    if lost.any() and len(among):
        plain_words, plain_among = _as_whole_numbers(words.filter(lost)), _as_whole_numbers(among)
        first = _index(plain_words, plain_among)
        # Where either table has two spellings of a number, they are different ids.
        doubtful = plain_among.to_pandas().duplicated(keep=False).to_numpy()[first]
        found[lost] = np.where(doubtful | np.isin(first, found[~lost]), -1, first)
    return found


def _index(words: pa.Array, among: pa.Array) -> Ints:
    return np.array(pc.index_in(words, among).fill_null(-1))


def _as_whole_numbers(words: pa.Array) -> pa.Array:
    """Return words with one spelling for each whole number.

    >>> _as_whole_numbers(pa.array(["007", "7.0", "7.000", "0", "A-07"])).to_pylist()
    ['7', '7', '7000', '0', 'A-07']
    """
    digits = pc.replace_substring_regex(words, r"[.,]00?$|\D", "")
    plain = pc.replace_substring_regex(digits, r"^0+(\d+)$", r"\1")
    return pc.if_else(matches(words, _WHOLE_NUMBER), plain, words)
