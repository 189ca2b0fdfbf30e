"""What only the making of a stream can tell about it."""

from dataclasses import dataclass, field

from elise.streams.tables.bad_rows import BadRow
from elise.streams.tables.layout import Layout

HIDDEN = "the induced drift hides it"


@dataclass(frozen=True)
class LeftOut:
    """A column that is no attribute, though the user did not say so."""

    name: str
    reason: str
    leak: bool = False


@dataclass
class Origin:
    format: str
    names: list[str]
    layout: Layout
    date_format: str | None = None
    notes: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    timezone: str | None = None
    labels: str | None = None  # the second table
    as_of: float | None = None
    horizon_fitted: bool = False
    late: int = 0
    unsettled: int = 0
    n_bad: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)
