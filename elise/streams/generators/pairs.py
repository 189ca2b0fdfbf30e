"""Reading `(X, y)`, a River data set, a CapyMOA stream or any iterable of pairs into a table."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from elise.core.errors import EliseError, plugin_failed
from elise.core.plugins import is_from
from elise.core.words import counted

MOST_UNASKED = 1_000_000  # pairs that are read in the hope of an end

_ROWS_AT_A_TIME = 10_000  # as dicts, rows take many times the memory of columns


class Pairs(NamedTuple):
    """Examples in order. Columns whose values a library declares are categorical."""

    features: pd.DataFrame
    classes: pd.Series

    def __len__(self) -> int:
        return len(self.classes)


def joined(parts: list[Pairs]) -> Pairs:
    features, classes = (pd.concat(each, ignore_index=True) for each in zip(*parts, strict=True))
    return Pairs(features, classes)


class PairReader:
    """Takes examples from a source, each time from where it stopped.

    >>> reader = PairReader([({"size": 3}, "a"), ({"size": 5}, "b")], "sizes")
    >>> reader.take(1).classes.tolist(), reader.take(None).features["size"].tolist()
    (['a'], [5])
    """

    def __init__(self, source: Any, name: str) -> None:
        self._name, self._n_taken = name, 0
        self._header: Any = None  # CapyMOA's schema
        self._arrays = _arrays(source, name)
        self._endless = self._sized = False
        if self._arrays is not None:
            return
        if not isinstance(source, Iterable) or isinstance(source, str | Mapping | pd.DataFrame):
            raise EliseError(
                f"{name} gives {type(source).__name__}, which is no stream. Give (X, y), or "
                "pairs of attributes and a class, one for each example."
            )
        self._sized = isinstance(source, Sized)
        self._pairs: Iterator[Any]
        if is_from("capymoa", source):
            self._pairs = self._from_capymoa(source)
        else:
            self._pairs = self._from_river(source) if is_from("river", source) else iter(source)

    def take(self, n: int | None) -> Pairs:
        """Return the next `n` examples, or fewer at the end. None takes all."""
        if self._arrays is not None:
            rows = slice(self._n_taken, None if n is None else self._n_taken + n)
            taken = Pairs(*(part.iloc[rows].reset_index(drop=True) for part in self._arrays))
            self._n_taken += len(taken)
            return taken
        if n is None and self._endless:
            raise EliseError(f"{self._name} never ends. Set stream.examples.")
        guarded = n is None and not self._sized
        pairs = islice(self._pairs, MOST_UNASKED + 1 if guarded else n)
        parts = [self._table(pairs)]
        while len(parts[-1]) == _ROWS_AT_A_TIME:
            parts.append(self._table(pairs))
        taken = joined([part for part in parts if len(part)] or parts)
        if guarded and len(taken) > MOST_UNASKED:
            raise EliseError(
                f"{self._name} has not ended after {MOST_UNASKED:,} examples. Set stream.examples."
            )
        return taken

    def _table(self, pairs: Iterator[Any]) -> Pairs:
        try:
            some = list(islice(pairs, _ROWS_AT_A_TIME))
        except Exception as error:
            raise plugin_failed(f"The stream {self._name}", error) from error
        for number, pair in enumerate(some, self._n_taken + 1):
            if not (isinstance(pair, tuple | list) and len(pair) == 2 and _is_row(pair[0])):
                raise EliseError(
                    f"{self._name}: example {number:,} is {pair!r:.80}. Give a pair (x, y), where "
                    "x is a dict or a row of values."
                )
        self._n_taken += len(some)
        rows, classes = [x for x, _ in some], pd.Series([y for _, y in some], dtype=object)
        if self._header is not None:
            return _as_declared(self._header, rows)
        if rows and not isinstance(rows[0], Mapping) and len({len(row) for row in rows}) > 1:
            raise EliseError(f"{self._name}: its rows differ in length. Give gaps as None or NaN.")
        return Pairs(pd.DataFrame(rows), classes)

    def _from_river(self, source: Any) -> Iterator[Any]:
        task = getattr(source, "task", "classification")
        if "classification" not in task or "output" in task:
            raise EliseError(f"{self._name} is for {task.lower()}, and ELISE predicts one class.")
        if not getattr(source, "is_downloaded", True):
            raise EliseError(
                f"River's {self._name} is not on this machine, and ELISE downloads nothing. Call "
                f"river.datasets.{type(source).__name__}(...).download() once, in Python."
            )
        self._sized = bool(getattr(source, "n_samples", None))
        self._endless = hasattr(source, "_get_params") and not self._sized  # a generator
        return iter(source)

    def _from_capymoa(self, source: Any) -> Iterator[Any]:
        self._header = source.get_schema()
        if not self._header.is_classification():
            raise EliseError(f"{self._name} is for regression, and ELISE predicts one class.")
        self._endless = type(source).__module__ == "capymoa.stream.generator"
        source.restart()
        return _from_instances(source)


def _from_instances(stream: Any) -> Iterator[Any]:
    """Yield whole rows, class and all: `instance.x` would call Java once for each value."""
    while stream.has_more_instances():
        yield memoryview(stream.next_instance().java_instance.getData().toDoubleArray()).tolist(), 0


def _is_row(x: Any) -> bool:
    return isinstance(x, dict | list | tuple | Mapping) or getattr(x, "ndim", 0) == 1


def _arrays(source: Any, name: str) -> Pairs | None:
    """Return `(X, y)` as it is. Two pairs are no such thing, as their second holds a row."""
    if not (isinstance(source, tuple | list) and len(source) == 2):
        return None
    x, y = source
    if not (hasattr(x, "shape") or isinstance(x, list | tuple)) or not isinstance(y, Sized):
        return None
    if isinstance(y, tuple | list) and len(y) == 2 and _is_row(y[0]):
        return None
    if hasattr(x, "toarray"):
        x = x.toarray()
    features = x.to_pandas() if hasattr(x, "to_pandas") else pd.DataFrame(x)
    classes = np.asarray(y, dtype=object)
    if classes.shape not in ((len(features),), (len(features), 1)):
        raise EliseError(
            f"{name}: X has {counted(len(features), 'row')}, and y has the shape {classes.shape}. "
            "Give one class for each row."
        )
    return Pairs(features.infer_objects(), pd.Series(classes.ravel()))


def _as_declared(header: Any, rows: list[Any]) -> Pairs:
    """MOA holds a nominal value, and a class, as its place in the header's list."""
    moa = header.get_moa_header()
    names = [str(moa.attribute(n).name()) for n in range(moa.numAttributes())]
    table = pd.DataFrame(np.reshape(rows, (-1, len(names))), columns=names)
    class_name = names[moa.classIndex()]
    declared = header.get_nominal_attributes() | {class_name: header.get_label_values()}
    for name, values in declared.items():
        places = table[str(name)].fillna(-1).astype(int)
        table[str(name)] = pd.Categorical.from_codes(places, values)
    return Pairs(table.drop(columns=class_name), table[class_name])
