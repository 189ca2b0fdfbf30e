"""The examples that a generator gave, as a stream."""

from collections.abc import Collection, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from elise.core import limits
from elise.core.arrays import Floats, Ints, read_only
from elise.core.errors import EliseError, suggest
from elise.streams.generators.pairs import Pairs
from elise.streams.schema import Attribute, Schema
from elise.streams.stream import Examples, Stream

_NUMBERS = ("floating", "integer", "mixed-integer-float", "boolean", "decimal", "empty")
_WORDS = ("string", "categorical")


class PairStream(Stream):
    """Holds all its rows. Numbers are numeric attributes, and text is nominal."""

    def __init__(
        self,
        name: str,
        pairs: Pairs,
        n_initial: int,
        drift_rows: Sequence[int],
        nominal: Collection[str],
        ignore: Collection[str],
    ) -> None:
        self.name, self.n_rows, self.n_initial = name, len(pairs), n_initial
        self.drift_rows = tuple(drift_rows)
        features = pairs.features.rename(columns=str)
        for column in (*nominal, *ignore):
            if column not in features:
                raise EliseError(f"{name} has no attribute {column!r}. {suggest(column, features)}")
        features = features.drop(columns=list(ignore))
        limits.refuse_above(limits.COLUMNS, features.shape[1], f"{name}: attributes", "Use fewer.")
        attributes, codes = [], np.empty(features.shape)
        for index, column in enumerate(features):
            attribute, codes[:, index] = _coded(name, column, features[column], column in nominal)
            attributes.append(attribute)
        names, classes = _classes(name, pairs.classes)
        self.schema = Schema(tuple(attributes), names)
        self._codes, self._classes = read_only(codes), read_only(classes)

    def examples(self, start: int, times: Floats) -> Examples:
        stop = start + len(times)
        concepts = 1 + np.searchsorted(self.drift_rows, np.arange(start, stop), side="right")
        return Examples(self._codes[start:stop], self._classes[start:stop], concepts)


class FixedPairStream(PairStream):
    """The same in every repeat, so that it is judged as a file is: by stretches of its rows."""

    drift = None

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.classes = self._classes
        if len(self.schema.classes) == 2:
            self.positive = int(np.argmin([np.count_nonzero(self.classes == c) for c in (0, 1)]))


def _coded(stream: str, name: str, column: pd.Series, nominal: bool) -> tuple[Attribute, Floats]:
    kind = infer_dtype(column)
    if kind in _NUMBERS and not nominal:
        numbers = column.astype("Float64").to_numpy(float, na_value=np.nan)
        return Attribute(name), np.where(np.isinf(numbers), np.nan, numbers)
    if kind not in _WORDS and not nominal:
        raise EliseError(
            f"{stream}: the attribute {name!r} holds neither only numbers nor only text, but "
            f"{kind} values. List it under stream.ignore or stream.nominal."
        )
    # Values are numbered as they come, or as they were declared, so their names decide nothing.
    if kind == "categorical":
        places, values = column.cat.codes.to_numpy(), column.cat.categories
    else:
        places, values = pd.factorize(column.map(_text, na_action="ignore"))
    what = f"{stream}: different values of {name!r}"
    limits.refuse_above(limits.DISTINCT_VALUES, len(values), what, "List it under stream.ignore.")
    return Attribute(name, tuple(map(_text, values))), np.where(places < 0, np.nan, places)


def _classes(stream: str, column: pd.Series) -> tuple[tuple[str, ...], Ints]:
    """Return the names in sorted order, and each row's. A missing class has the code -1."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        places, values = column.cat.codes.to_numpy(), column.cat.categories
    elif all(isinstance(y, str | Real | np.bool_) for y in column.dropna()):
        places, values = pd.factorize(column)
    else:
        raise EliseError(f"{stream}: a class is neither a number nor text. Give one class a row.")
    if amounts := [value for value in values if isinstance(value, Real) and value % 1]:
        raise EliseError(
            f"{stream} gives the target {amounts[0]}, and ELISE predicts classes, not amounts."
        )
    limits.refuse_above(limits.CLASSES, len(values), f"{stream}: classes", "Group them.")
    names, order = np.unique([_text(value) for value in values], return_inverse=True)
    if len(names) < 2:
        raise EliseError(f"{stream} gives fewer than two classes. Take more examples.")
    return tuple(names.tolist()), np.where(places < 0, -1, order[places])


def _text(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
