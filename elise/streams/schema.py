"""What the examples of a stream look like, and the forms in which a learner can take them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from elise.core.arrays import Array, Ints

Form: TypeAlias = Literal["array", "codes", "frame"]

_TRUTH = {"false": False, "true": True}
_WHOLE = re.compile(r"[+-]?(0|[1-9]\d{0,17})(\.0+)?")


@dataclass(frozen=True, eq=False)
class SourceType:
    """How a DataFrame holds an attribute. With nothing set, that is as floats or as text."""

    dtype: Any = None  # of a numeric attribute
    values: Any = None  # a Series, with an entry for each value of a nominal attribute
    zone: str | None = None  # whose clock is shown by date-times that have no zone

    @property
    def is_whole(self) -> bool:
        return self.dtype is not None and self.dtype.kind in "iu"


@dataclass(frozen=True)
class Attribute:
    """A nominal attribute with its `values`, or a numeric one, whose `values` is None."""

    name: str
    values: tuple[str, ...] | None = None
    # Equal codes are stored once, under a digest of the repr, whatever types they came in.
    source: SourceType = field(default=SourceType(), repr=False, compare=False)

    @property
    def nominal(self) -> bool:
        return self.values is not None


@dataclass(frozen=True)
class Schema:
    """The attributes of a stream, and its classes in sorted order.

    Inside ELISE, attribute values are *codes*: a C-ordered matrix with a number for a numeric
    value and an index into `values` for a nominal one. It is float64, with NaN for a missing
    value, or uint8 where all attributes are nominal, small and never missing.
    """

    attributes: tuple[Attribute, ...]
    classes: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return [attribute.name for attribute in self.attributes]

    def features(self, codes: Array, form: Form = "array") -> Any:
        """Return codes in the form that a learner asked for. A missing nominal value is None.

        >>> schema = Schema((Attribute("size"), Attribute("colour", ("red", "blue"))), ("a", "b"))
        >>> schema.features(np.array([[2.5, 1], [np.nan, np.nan]])).tolist()
        [[2.5, 'blue'], [nan, None]]
        """
        if form == "codes" or (form == "array" and not self._value_names):
            return codes
        if form == "frame":
            import pandas as pd

            columns = {name: self._column(codes, index) for index, name in enumerate(self.names)}
            return pd.DataFrame(columns, index=range(len(codes)))
        features = np.empty(codes.shape, dtype=object)
        for index in range(len(self.attributes)):
            features[:, index] = self._column(codes, index)
        return features

    def class_names(self, classes: Ints) -> Array:
        """Return the names of class codes; the code -1 gives None."""
        return self._class_names[classes]

    def _column(self, codes: Array, index: int) -> Array:
        column = codes[:, index]
        if index not in self._value_names:
            return column
        return self._value_names[index][
            np.where(np.isnan(column), -1, column.astype(float)).astype(int)
        ]

    @cached_property
    def _value_names(self) -> dict[int, Array]:
        return {
            index: np.array([*attribute.values, None], dtype=object)
            for index, attribute in enumerate(self.attributes)
            if attribute.values is not None
        }

    @cached_property
    def _class_names(self) -> Array:
        return np.array([*self.classes, None], dtype=object)


def as_written(names: Sequence[str]) -> Array:
    """Return the names of classes or values as a DataFrame would hold them.

    >>> [as_written(names).tolist() for names in (["-1", "1"], ["TRUE", "FALSE"], ["01", "2"])]
    [[-1, 1], [True, False], ['01', '2']]
    """
    values = [value_of(name) for name in names]
    if len(set(values)) == len(names) and {type(value) for value in values} in ({int}, {bool}):
        return np.array(values)
    return np.array(names, dtype=object)


def value_of(name: str) -> bool | int | str:
    if _WHOLE.fullmatch(name):
        return int(name.partition(".")[0])
    return _TRUTH.get(name.lower(), name)
