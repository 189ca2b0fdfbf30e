"""Numbers as people write them: decimal commas, thousands marks, a currency or a unit."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from elise.core.arrays import Floats
from elise.core.errors import EliseError
from elise.streams.readers.columns import Numbers, Text, matches
from elise.streams.readers.table import WORDS_IN_DOUBT

# These can be values of a nominal attribute. Among numbers or dates they are gaps.
GAPS: tuple[str, ...] = (*WORDS_IN_DOUBT, "None", "none", "-", "--", "–", ".", "na", "NAN")
GAPS += ("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!")
GAPS += ("0000-00-00", "0000-00-00 00:00:00")  # MySQL's empty dates
EXACT_BELOW = 2**53  # a float holds every whole number below this
_MOST_NUMBERS_AMONG_WORDS = 20  # as in 1, 2, 3, "4 or more"
_PROBE = 1_000
_NO_CENTS = r"(\d[.,])[-–]+"  # 950,- is a whole amount, and no negative one
# Any three capitals would also take identifiers, such as INV 1042, for amounts.
_CURRENCIES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD"
_STARTS_AS_NUMBER = re.compile(rf"-?(?:{_CURRENCIES}|[A-Z]{{1,2}}\$)?\W{{0,3}}\d")
_UNIT = rf"^(?P<sign>[-+]?)(?P<before>(?:[A-Z]{{1,2}}\$|\p{{Sc}}|{_CURRENCIES}) ?)?"
_UNIT += r"(?P<number>[-+]?\d[\d.,' ]*?)(?P<after> ?[%\p{Sc}]| [\p{L}°/]{1,10})?$"


def _pattern(decimal: str) -> str:
    point, marks = (r"\.", "[, ']") if decimal == "." else (",", "[. ']")
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if decimal == "." else ""  # 12,34,567 in India
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{marks}\d{{3}})+{lakhs})"
    return rf"[-+]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))"


NUMBER = f"{_pattern('.')}|{_pattern(',')}"


def find_decimal(columns: Iterable[Iterable[str]], points_are_usual: bool) -> str | None:
    """Return the decimal mark that some columns of numbers prove and none contradicts.

    Where `points_are_usual`, 1.234 needs no proof. But 1.200 beside 950 still does: what drops
    the decimals of 950 would drop the zeros of 1.200. Where points are not usual, those of another
    column, which may be versions or codes, are no such proof.

    >>> find_decimal([["1.234", "7"], ["0,5", "2"]], points_are_usual=True)
    ','
    """
    proved, likely, in_doubt = set(), set(), False
    for cells in map(set, columns):
        marked = {cell for cell in cells if "," in cell or "." in cell} - {"."}
        words = [_bare(cell) for cell in marked]
        fitting = [mark for mark in ".," if all(map(re.compile(_pattern(mark)).fullmatch, words))]
        if len(fitting) == 1:
            proved.update(fitting)
        elif fitting and any("." in word for word in words):
            whole = any(_bare(cell).lstrip("0").isdigit() for cell in cells - marked)
            doubtful = whole and any(word.endswith("0") for word in words)
            in_doubt |= doubtful
            if points_are_usual:
                likely.add(None if doubtful else ".")
    if in_doubt and not points_are_usual and proved == {"."}:
        return None
    found = proved or likely
    return found.pop() if len(found) == 1 else None


def _bare(cell: str) -> str:
    """Return a number without its sign or currency."""
    return re.sub(_NO_CENTS, r"\g<1>00", unicodedata.normalize("NFKC", cell)).strip(" $€£¥%+-")


def are_codes(text: Text) -> bool:
    """Return whether a column has leading zeros, or whole numbers that a float would round."""
    words = text.without(GAPS).words
    long = words.filter(matches(words, r"-?\d{16,}")).cast(pa.float64()).to_numpy()
    odd = matches(words, r"0\d+").any() or (abs(long) >= EXACT_BELOW).any()
    return bool(odd) and not matches(words, ".*[.,].*").any()


def read_numbers(
    text: Text, name: str, where: Callable[[int], str], decimal: str | None, required: bool
) -> Numbers | None:
    """Return the numbers that a column spells, or None if it is a column of words.

    A column of numbers with a stray word is an error, not a nominal attribute.
    """
    text = text.without(GAPS)
    if not required and not any(map(_STARTS_AS_NUMBER.match, text.words[:_PROBE].to_pylist())):
        return None
    words = _without_unit(_sign_first(_with_cents(_plain(text.words))))
    readings = {mark: _parse(words, mark) for mark in ".,"}
    mark = min(
        readings, key=lambda mark: (np.isnan(readings[mark]).sum(), mark != (decimal or "."))
    )
    values = readings[mark]
    if np.isnan(values).any():
        if not required and not _mostly_numbers(text, values):
            return None
        row, word = text.first_row(np.isnan(values))
        raise EliseError(
            f"{where(row)}: {word[:80]!r} in the column {name!r} is not a number. Correct or "
            "remove the row, list the value under missing, or list the column under nominal."
        )
    in_percent = _are_percentages(text, values, name, where)
    other = readings["," if mark == "." else "."]
    if decimal is None and not np.isnan(other).any() and (other != values).any():
        row, word = text.first_row(other != values)
        raise EliseError(
            f"{where(row)}: {word!r} in the column {name!r} could have a decimal mark or a "
            'thousands mark. Set decimal = "." or decimal = ",".'
        )
    return Numbers(text.spread(values), in_percent=in_percent)


def _are_percentages(text: Text, values: Floats, name: str, where: Callable[[int], str]) -> bool:
    marked = pc.ends_with(text.words, "%").to_numpy(zero_copy_only=False)
    if marked.any() and (bare := ~marked & (values != 0)).any():
        row, word = text.first_row(bare)
        raise EliseError(
            f"{where(row)}: {word!r} in the column {name!r} stands among percentages, so it could "
            "be a share or a percentage. Write the whole column one way."
        )
    return bool(marked.any())


def _plain(words: pa.Array) -> pa.Array:
    """Return words with ASCII for full-width digits, no-break spaces and typeset signs."""
    if pc.all(pc.string_is_ascii(words), min_count=0).as_py():
        return words
    signs = str.maketrans("−’", "-'")
    plain = [unicodedata.normalize("NFKC", word).translate(signs) for word in words.to_pylist()]
    return pa.array(plain, words.type)


def _with_cents(words: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(words, _NO_CENTS, r"\100")


def _sign_first(words: pa.Array) -> pa.Array:
    """Return words with -23 for the (23) and 23- of accounts."""
    if matches(words, r"\(\d+(,\d+)?\)").all():  # numbered choices, or pairs
        return words
    return pc.replace_substring_regex(words, r"^(?:\((.+)\)|(.+)-)$", r"-\1\2")


def _without_unit(words: pa.Array) -> pa.Array:
    """Return words without the currency or unit that they share, if they share one."""
    if not len(words) or matches(words.slice(0, _PROBE), NUMBER).all():
        return words
    parts = pc.extract_regex(words.cast(pa.string()), _UNIT)
    sign, before, number, after = parts.flatten()
    units = before.drop_null().unique().to_pylist() + after.drop_null().unique().to_pylist()
    if len({unit.strip() for unit in units} - {""}) > 1:
        return words
    return pc.coalesce(pc.binary_join_element_wise(sign, number, "").cast(words.type), words)


def _parse(words: pa.Array, decimal: str) -> Floats:
    numbers = pc.if_else(matches(words, _pattern(decimal)), words, None)
    for mark in " '" + ("," if decimal == "." else "."):
        numbers = pc.replace_substring(numbers, mark, "")
    numbers = pc.replace_substring(numbers, ",", ".")
    return numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _mostly_numbers(text: Text, values: Floats) -> bool:
    numbers = values[~np.isnan(values)]
    if len(numbers) <= _MOST_NUMBERS_AMONG_WORDS and (numbers == numbers.round()).all():
        return False
    return bool((~np.isnan(text.spread(values))).sum() > (~text.missing()).sum() / 2)
