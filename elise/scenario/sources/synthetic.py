"""The [stream] table of a generated stream."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from elise.core import limits
from elise.core.seeds import Seeds
from elise.scenario.sources.source import Source
from elise.streams.stream import Stream
from elise.streams.synthetic.side_columns import with_columns

GeneratorName = Literal["d0", "d1", "d2", "blobs", "line", "moving", "loans", "payments"]
Length = Annotated[float, Field(ge=1e-6, le=1e12)]

_PAPER = ("d0", "d1", "d2")
_BLOB_OPTIONS = ("classes", "attributes", "centres", "spread", "drift_width")
_OPTIONS = {
    **dict.fromkeys((*_PAPER, "blobs"), _BLOB_OPTIONS),
    "line": ("drift_points", "spread"),
    "moving": ("classes", "spread", "period"),
    "loans": ("drift_points",),
    "payments": ("drift_points",),
}
_SHAPE_KEYS = tuple(dict.fromkeys(key for keys in _OPTIONS.values() for key in keys))
_EXAMPLES = {"line": 2_000, "moving": 10_000, "loans": 20_000, "payments": 50_000}
_BLOB_ROWS = 4_000


class Synthetic(Source):
    """A built-in stream.

    D0 to D2 are data sets, the same in every repeat. The other streams are drawn afresh for each
    repeat, unless `seed` fixes them.

    >>> Synthetic(synthetic="payments", examples=1000).build(Seeds(1)).schema.classes
    ('fraud', 'legitimate')
    """

    synthetic: GeneratorName
    """`d0`, `d1`, `d2`, `blobs`, `line`, `moving`, `loans` or `payments`."""
    examples: Annotated[int, Field(ge=1, le=limits.EXAMPLES)] | None = None
    """Examples after the initial ones. By default `line` has 2,000, `moving` 10,000, `loans` 20,000
    and `payments` 50,000. The others are blobs, with 4,000 in all.
    """
    initial: Annotated[int, Field(ge=0, le=limits.EXAMPLES)] = 0
    """Examples labelled from the start."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None
    """Makes the stream the same in every repeat."""

    classes: Annotated[int, Field(ge=2, le=limits.CLASSES)] | None = None
    """How many, in blobs and `moving`. By default 2; `d1` has 3, and `d2` 4."""
    attributes: Annotated[int, Field(ge=1, le=limits.COLUMNS)] | None = None
    """How many, in blobs. By default 2."""
    centres: Annotated[int, Field(ge=1)] | None = None
    """Blobs for each class. By default 10."""
    spread: Length | None = None
    """A blob's standard deviation, by default 1, or the width of `line`'s boundary, 0.04."""
    drift_width: Length | None = None
    """The scale of the blobs' drift, by default 50 rows."""
    period: Length | None = None
    """The time that `moving` takes to go round. By default 20,000."""
    drift_points: list[Annotated[float, Field(gt=0)]] | None = None
    """When `line`, `loans` or `payments` drifts. By default only `line` does, halfway."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        allowed = _OPTIONS[self.synthetic]
        if foreign := [key for key in self._shape() if key not in allowed]:
            raise ValueError(
                f"the stream {self.synthetic!r} has no option {foreign[0]!r}. "
                f"Its options are: examples, initial, seed, {', '.join(allowed)}"
            )
        if self.drift_points and self.drift_points != sorted(set(self.drift_points)):
            raise ValueError("drift_points should rise, with none given twice")
        if self.initial >= self._n_rows():
            raise ValueError(
                f"initial is {self.initial:,}, which leaves none of the stream's "
                f"{self._n_rows():,} rows to classify. Lower it, or set examples"
            )
        return self

    def build(self, seeds: Seeds, columns: Sequence[str] = (), flags: Sequence[str] = ()) -> Stream:
        if self.synthetic in _PAPER or self.seed is not None:
            seeds = Seeds(self.seed or 0)
        shape = tuple(self._shape().items())
        stream = _stream(self.synthetic, self._n_rows(), self.initial, self.seed, seeds, shape)
        return with_columns(stream, columns) if columns else stream

    def _n_rows(self) -> int:
        examples = self.examples or _EXAMPLES.get(self.synthetic)
        return _BLOB_ROWS if examples is None else self.initial + examples

    def _shape(self) -> dict[str, Any]:
        given = {key: value for key in _SHAPE_KEYS if (value := getattr(self, key)) is not None}
        return {key: tuple(v) if isinstance(v, list) else v for key, v in given.items()}


@lru_cache(maxsize=4)
def _stream(
    name: str,
    n_rows: int,
    n_initial: int,
    seed: int | None,
    seeds: Seeds,
    shape: tuple[tuple[str, Any], ...],
) -> Stream:
    from elise.streams.synthetic.blobs import Blobs, BlobShape
    from elise.streams.synthetic.finance import Loans, Payments
    from elise.streams.synthetic.shapes import Line, Moving

    options = dict(shape)
    if name in _PAPER:
        number = _PAPER.index(name)
        blobs = BlobShape(**{"classes": 2 + number, **options})
        return Blobs(name, n_rows, n_initial, blobs, number if seed is None else seed)
    if name == "blobs":
        merge, old, new = seeds.rng("data").integers(2**32, size=3).tolist()
        merge = merge if seed is None else seed
        return Blobs(name, n_rows, n_initial, BlobShape(**options), merge, (old, new))
    if name == "line":
        options.setdefault("drift_points", ((n_rows - n_initial) // 2 + 1.0,))
    kind = {"line": Line, "moving": Moving, "loans": Loans, "payments": Payments}[name]
    stream: Stream = kind(n_rows, n_initial, seeds, **options)
    if seed is not None:
        stream.seed = seed
    return stream
