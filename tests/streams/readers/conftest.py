from pathlib import Path

import numpy as np
import pytest

from elise.core.seeds import Seeds
from elise.scenario.sources.data import Data


@pytest.fixture
def read():
    """A function from a file's text, bytes or path, or from a DataFrame, to its stream."""

    def read(content, name="log.csv", columns=(), flags=(), **keys):
        if isinstance(content, str | bytes):
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
            content = name
        return Data(file=content, **keys).build(Seeds(1), columns, flags)

    return read


@pytest.fixture
def rows():
    """A function from a stream to its rows as plain values: the attributes, then the class."""

    def rows(stream):
        examples = stream.examples(0, np.zeros(stream.n_rows))
        features = stream.schema.features(examples.codes).tolist()
        classes = stream.schema.class_names(examples.classes)
        return [
            [None if value != value else value for value in (*row, name)]
            for row, name in zip(features, classes, strict=True)
        ]

    return rows


@pytest.fixture
def small_pieces(monkeypatch):
    """Cut files into many pieces, as large ones are."""
    monkeypatch.setattr("elise.streams.readers.files.PIECE", 64)
