"""Samples of one universe, as a DataFrame or as CSV."""

import csv
import io
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from elise.core import limits
from elise.core.arrays import Array
from elise.core.output import spreadsheet_text
from elise.core.seeds import Seeds
from elise.streams.universes.files import UniverseLike, read_universe
from elise.streams.universes.generate import check_whole
from elise.streams.universes.stream import UniverseStream
from elise.streams.universes.universe import Universe

if TYPE_CHECKING:
    import pandas as pd

_CELLS_AT_ONCE = 200_000
_PADDING = b"\xff"  # never part of UTF-8


def sample_universe(universe: UniverseLike, examples: int, seed: int = 1) -> "pd.DataFrame":
    """Return examples in categorical columns, with the class last.

    They are those that a scenario with this seed draws from the universe in its first repeat.

    >>> sample_universe("u1", 5).shape
    (5, 11)
    """
    import pandas as pd

    source = read_universe(universe)
    codes = np.concatenate(list(_blocks(source, examples, seed)))
    columns = zip(_columns(source).items(), codes.T, strict=True)
    return pd.DataFrame(
        {name: pd.Categorical.from_codes(column, values) for (name, values), column in columns}
    )


def sample_csv(universe: UniverseLike, examples: int, seed: int = 1) -> Iterator[bytes]:
    """Yield the same examples as UTF-8 CSV, a block at a time.

    Each distinct cell is quoted once, so that a row is only looked up.
    """
    source = read_universe(universe)
    columns, blocks = _columns(source), _blocks(source, examples, seed)
    ends = [b","] * (len(columns) - 1) + [b"\n"]
    yield b"".join(_cell(name) + end for name, end in zip(columns, ends, strict=True))
    tables = []
    for values, end in zip(columns.values(), ends, strict=True):
        cells = [_cell(value) + end for value in values]
        width = max(map(len, cells))
        tables.append(np.array([cell.ljust(width, _PADDING) for cell in cells], f"V{width}"))
    for codes in blocks:
        rows = np.rec.fromarrays([t.take(c) for t, c in zip(tables, codes.T, strict=True)])
        yield rows.tobytes().replace(_PADDING, b"")


def _cell(text: str) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow([spreadsheet_text(text)])
    return line.getvalue().removesuffix("\r\n").encode()


def _columns(universe: Universe) -> dict[str, tuple[str, ...]]:
    columns = {a.name: a.values or () for a in universe.schema.attributes}
    name = "class"
    while name in columns:
        name += "_"
    return columns | {name: universe.schema.classes}


def _blocks(universe: Universe, examples: int, seed: int) -> Iterator[Array]:
    """Check the request at once, and return the blocks of codes and classes lazily."""
    check_whole(1, examples=examples)
    check_whole(0, seed=seed)
    limits.refuse_above(limits.EXAMPLES, examples, "Examples", "Ask for fewer.")
    stream = UniverseStream([universe], Seeds(seed), examples)
    step = _CELLS_AT_ONCE // len(universe.sizes)
    drawn = (
        stream.examples(start, np.zeros(min(step, examples - start)))
        for start in range(0, examples, step)
    )
    return (np.column_stack([block.codes, block.classes.astype(np.uint8)]) for block in drawn)
