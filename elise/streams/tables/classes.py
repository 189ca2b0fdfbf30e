"""Refusing a class column that holds something else, or spells a class in two ways."""

import numpy as np
import pyarrow.compute as pc

from elise.core import limits
from elise.core.arrays import Ints, Mask
from elise.core.errors import EliseError
from elise.streams.readers.columns import Text, matches
from elise.streams.readers.table import Table, folded
from elise.streams.tables.layout import Layout

_MANY_CLASSES = 50
_MANY_AMOUNTS = 20


def check_classes(table: Table, layout: Layout, text: Text, used: Mask) -> None:
    """Check the words of the class column that are `used` as classes."""
    name = layout.class_
    assert name is not None
    seen = np.flatnonzero(used)
    advice = (
        "ELISE predicts classes, not amounts: set class to another column, or group its values."
    )
    what = f"{table.name}: different values in the class column {name!r}"
    limits.refuse_above(limits.CLASSES, len(seen), what, advice)
    if not len(seen):
        raise EliseError(
            f"{table.name}: no row has a class in the column {name!r}"
            f"{' and a label time' if layout.label_time else ''}. Check that it is the right one."
        )
    if name not in layout.nominal and name not in table.declared:
        _refuse_odd_classes(table, name, text, seen)


def _refuse_odd_classes(table: Table, name: str, text: Text, seen: Ints) -> None:
    words = text.words.take(seen)
    escape = f"If these really are the classes, list {name!r} under nominal."
    amounts = len(seen) > _MANY_AMOUNTS and matches(words, r"-?\d*[.,]\d+(e-?\d+)?").mean() > 0.5
    if amounts or len(seen) > max(_MANY_CLASSES, table.n_rows / 2):
        raise EliseError(
            f"{table.name}: the class column {name!r} has {len(seen):,} different values, such as "
            f"{words[0].as_py()[:40]!r}, so it looks like an amount or an identifier. Set class to "
            f"the column to predict. {escape}"
        )
    if pair := look_alikes(words.to_pylist()):
        row, _ = text.first_row(pc.equal(text.words, pair[1]).to_numpy(zero_copy_only=False))
        raise EliseError(
            f"{table.where(row)}: the class {pair[1]!r} is also spelled {pair[0]!r}. "
            f"Spell it one way. {escape}"
        )


def look_alikes(words: list[str] | tuple[str, ...]) -> tuple[str, str] | None:
    """Return two words that differ only in letter case, width or a closing full stop.

    >>> look_alikes(["A", "a", "yes", "Yes."])
    ('yes', 'Yes.')
    """
    first: dict[str, str] = {}
    for word in words:
        key = folded(word).rstrip(".")
        if (len(key) > 2 or key == "no") and first.setdefault(key, word) != word:
            return first[key], word
    return None
