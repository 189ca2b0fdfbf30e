"""What a stream that was made from a table holds."""

from dataclasses import dataclass, field

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.streams.readers.columns import Column
from elise.streams.schema import Schema
from elise.streams.static_drift import InducedDrift
from elise.streams.stream import Revised, Stream
from elise.streams.tables.coding import Coded
from elise.streams.tables.ordering import Rows
from elise.streams.tables.origin import Origin


@dataclass(eq=False, repr=False)
class Contents(Stream):
    """Rows in time order. `classes`, `times` and `label_times` hold those of the whole stream.

    Attributes stay in their columns, in file order. So a large file is held once, and a DataFrame
    is not copied.
    """

    name: str
    schema: Schema
    attributes: list[Coded]
    rows: Rows
    classes: Ints
    origin: Origin
    n_initial: int = 0
    times: Floats | None = None
    label_times: Floats | None = None
    dated: bool = False
    side_columns: dict[str, Floats] = field(default_factory=dict)
    keys: dict[str, Ints] = field(default_factory=dict)  # of `history`, by column
    tests: list[tuple[Rows, Ints]] = field(default_factory=list)  # rows and classes, by concept
    drift_points: tuple[float, ...] = ()
    drift: InducedDrift | None = None
    revised: Revised | None = None
    silent: int | None = None
    id_column: Column | None = None

    def __post_init__(self) -> None:
        self.n_rows = len(self.classes)
        self.logged = self.label_times is not None
        self.tested = bool(self.tests)
        self.revises = self.revised is not None
        if self.silent is not None:
            self.positive = 1 - self.silent
        elif len(self.schema.classes) == 2:
            self.positive = int(np.argmin([np.count_nonzero(self.classes == c) for c in (0, 1)]))
        self.drift_rows = (self.drift.drift_row,) if self.drift else ()
        if self.drift and self.drift.drift_row >= self.n_rows:
            self.drift_rows = ()
