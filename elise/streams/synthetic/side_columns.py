"""Lending a generated stream's numeric attributes to other settings, such as costs."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from elise.core.arrays import Floats
from elise.core.errors import EliseError, suggest
from elise.streams.stream import Examples, Stream


def with_columns(stream: Stream, names: Sequence[str]) -> Stream:
    """Return the stream with some attributes also among `Examples.columns`."""
    attributes = enumerate(stream.schema.attributes)
    numeric = {attribute.name: index for index, attribute in attributes if not attribute.nominal}
    for name in names:
        if name not in numeric:
            raise EliseError(
                f"The column {name!r} is asked for, but it is no numeric attribute of the stream "
                f"{stream.name}. {suggest(name, numeric)}"
            )

    def examples(start: int, times: Floats) -> Examples:
        rows = stream.examples(start, times)
        return replace(rows, columns={name: rows.codes[:, numeric[name]].copy() for name in names})

    lending = copy(stream)  # the original is cached, and shared with other runs
    lending.examples = examples  # type: ignore[method-assign]
    return lending
