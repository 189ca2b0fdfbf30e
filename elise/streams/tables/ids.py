"""Columns of ids, which match whether they are saved as text or as numbers.

So 7, 007 and 7.0 are one id, unless a table has two of those spellings.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from elise.core.arrays import Array, Ints
from elise.streams.readers.columns import Column, Numbers, Text, as_text, encode, matches
from elise.streams.readers.numbers import EXACT_BELOW
from elise.streams.tables.ordering import Rows

_WHOLE_NUMBER = r"\d+(?:[., ']\d{3})*(?:[.,]00?)?"
_MOST_SPREAD = 2  # numbers to a row, since each takes room in a table


def id_codes(ours: Column, theirs: Column) -> tuple[Ints, Ints]:
    """Return a code for the id in each row of two columns, or -1 where there is none.

    Both are coded in one go, since looking ids up is most of the work of a join.
    """
    if isinstance(ours, Numbers) and isinstance(theirs, Numbers):
        codes = _number_codes(np.concatenate([ours.values, theirs.values]))
        return codes[: len(ours.values)], codes[len(ours.values) :]
    one, other = as_text(ours), as_text(theirs)
    both = encode(pa.concat_arrays([one.words, other.words]))
    own, wanted = np.split(both.codes.astype(np.int32, copy=False), [len(one.words)])
    matched = _with_other_spellings(wanted, both.words, n_own=int(own.max(initial=-1)) + 1)
    return one.spread(own, -1), other.spread(matched, -1)


def key_codes(column: Column) -> Ints:
    """Return a code for the value in each row, or -1 where there is none."""
    if isinstance(column, Text):
        return column.spread(encode(column.words).codes.astype(np.int32), -1)  # words may repeat
    return _number_codes(column.values)


def spelled(ids: Column, rows: Rows) -> Array:
    """Return the ids of some rows as text, with None where there is none."""
    text = as_text(ids)
    codes = text.codes[rows]
    return text.words.take(pa.array(codes, mask=codes < 0)).to_numpy(zero_copy_only=False)


def loses_its_spelling(column: Column) -> bool:
    """Return whether ids were read as something that merges them, as 1.10 with 1.1."""
    return isinstance(column, Numbers) and bool((column.values > np.floor(column.values)).any())


def _number_codes(values: Array) -> Ints:
    """Return codes that rise with the row in which a number first stands, as a join prefers."""
    if (values == np.floor(values)).all() and np.abs(values).max() < EXACT_BELOW:
        values = values.astype(np.int64)  # which hash twice as fast as floats
        values -= values.min()
        if values.max() < _MOST_SPREAD * len(values):  # serial numbers need no hashing
            rows = np.empty(values.max() + 1, np.int32)
            rows[values[::-1]] = np.arange(len(values), dtype=np.int32)[::-1]
            return rows.take(values)
    return np.asarray(pd.factorize(values)[0], np.int32)


def _with_other_spellings(wanted: Ints, words: pa.Array, n_own: int) -> Ints:
    """Return codes in which 7, 007 and 7.0 stand for one of the first `n_own` words, if need be."""
    lost = n_own + np.flatnonzero(matches(words[n_own:], _WHOLE_NUMBER))
    if not len(lost) or not n_own:
        return wanted
    own = _as_whole_numbers(words[:n_own])
    found = np.array(pc.index_in(_as_whole_numbers(words.take(lost)), own).fill_null(-1))
    # Where either table has two spellings of a number, they are different ids.
    doubtful = own.to_pandas().duplicated(keep=False).to_numpy()[found] | np.isin(found, wanted)
    codes = np.arange(len(words), dtype=np.int32)
    codes[lost] = np.where(doubtful, -1, found)
    return codes[wanted]


def _as_whole_numbers(words: pa.Array) -> pa.Array:
    """Return words with one spelling for each whole number.

    >>> _as_whole_numbers(pa.array(["007", "7.0", "7.000", "0", "A-07"])).to_pylist()
    ['7', '7', '7000', '0', 'A-07']
    """
    digits = pc.replace_substring_regex(words, r"[.,]00?$|\D", "")
    plain = pc.replace_substring_regex(digits, r"^0+(\d+)$", r"\1")
    return pc.if_else(matches(words, _WHOLE_NUMBER), plain, words)
