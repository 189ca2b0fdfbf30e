"""What the examples of a stream look like, and the forms in which a learner can take them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from elise.core.arrays import Array, Ints

Form: TypeAlias = Literal["array", "codes", "frame"]


@dataclass(frozen=True)
class Attribute:
    """A nominal attribute with its `values`, or a numeric one, whose `values` is None."""

    name: str
    values: tuple[str, ...] | None = None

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
