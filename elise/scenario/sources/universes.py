"""The [stream] table that names universes."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from elise.core import limits
from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.core.shipped import shipped
from elise.scenario.settings import Settings, Share, resolve_path
from elise.scenario.sources.source import Source
from elise.streams.stream import Stream
from elise.streams.universes.document import from_document, to_document
from elise.streams.universes.drift import Change, drift_universe
from elise.streams.universes.files import read_universe
from elise.streams.universes.stream import UniverseStream
from elise.streams.universes.triple import NAMES, generate_triple
from elise.streams.universes.universe import Universe

MOST_UNIVERSES = 10_000


class Drift(Settings):
    """A universe made from the one before it in `universes`.

    `drift_universe` says more.

    >>> Universes(universes=["u1", Drift(share=0.3)], drift_points=3001).universes[1].share
    0.3
    """

    change: Change = "rules"
    """Or `"population"`, or `"both"`."""
    xcr: Share | None = None
    """The wanted accuracy of the old best classifier."""
    share: Share | None = None
    """Only relabel rules that cover this share of cases.

    They get another best class. The Bayes rate stays, unless the population changes too.
    """
    relabel: int | None = None
    """Only relabel this many rules."""
    rules: int | None = None
    """The new number of rules."""
    length: float | None = None
    """Their mean number of conditions."""
    bayes_rate: Share | None = None
    """The new Bayes rate."""
    concentration: float | None = None
    """The lower, the more uneven the new population. By default 5.

    Noise attributes stay as they are, unless they share a factor with a relevant one.
    """
    tolerance: Share | None = None
    """The error allowed: by default 0.0002 in `xcr`, and 0.005 in `share`.

    Universes with few rules need more. A target that is out of reach is an error, which gives the
    nearest found.
    """
    seed: int = Field(1, ge=0)
    """Fixes the drift."""
    steps: int = Field(1, ge=1, le=MOST_UNIVERSES)
    """How many times the drift is made."""
    every: float | None = Field(None, gt=0)
    """The time between steps."""

    @model_validator(mode="after")
    def _check_steps(self) -> Self:
        if self.steps > 1 and self.every is None:
            raise ValueError("steps needs `every`, the time from one step to the next")
        return self


@lru_cache(maxsize=128)
def _drifted(universe: Universe, name: str, drift: Drift) -> list[Universe]:
    """Return the universe after each step. Equal universes differ in `name`, hence that key."""
    settings = drift.model_dump(exclude={"steps", "every", "seed"})
    steps = [universe]
    for step in range(drift.steps):
        steps.append(drift_universe(steps[-1], seed=drift.seed + step * 2**32, **settings))
    return steps[1:]


def _check_entry(entry: Any, info: ValidationInfo) -> str | Path | Universe | Drift:
    if isinstance(entry, Universe | Drift):
        return entry
    if isinstance(entry, dict) and "format" in entry:
        tables = {key: value for key, value in entry.items() if key != "name"}
        try:
            return from_document(tables, str(entry.get("name", "universe")))
        except EliseError as error:
            raise ValueError(str(error)) from None
    if isinstance(entry, dict):
        return Drift.model_validate(entry)
    if isinstance(entry, str) and entry in shipped("universes"):
        return entry
    if not isinstance(entry, str | Path):
        raise ValueError("should be a built-in name, a path, or a table such as { share = 0.3 }")
    return resolve_path(entry, info)


def _dump_entry(entry: Any) -> Any:
    if isinstance(entry, Universe):  # in full, so that a stored run can be played again
        return {"name": entry.name, **to_document(entry)}
    return entry.as_table() if isinstance(entry, Drift) else entry


def _check_triple(value: Any) -> int | str | None:
    if value in (None, "fresh") or (type(value) is int and value >= 0):
        return value
    raise ValueError('should be a seed, 0 or more, or "fresh" for another triple in each repeat')


def _listed(value: Any) -> list[Any]:
    """Take a tuple, a range or an array as a list, and anything else as a list of one."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, list | tuple | range) else [value]


_Listed = Annotated[Any, PlainValidator(_check_entry), PlainSerializer(_dump_entry)]
_LIST = BeforeValidator(_listed)


class Universes(Source):
    """Examples drawn from one universe after another.

    >>> Universes(universes=["u1", "u2"], drift_points=3001, examples=6000).drift_points
    [3001.0]
    """

    universes: Annotated[list[_Listed], Field(min_length=1, max_length=MOST_UNIVERSES), _LIST]
    """Built-in names, paths or drifts, all with the same attributes and classes.

    From Python, an entry may also be a `Universe`.
    """
    drift_points: Annotated[list[Annotated[float, Field(gt=0)]], _LIST] = Field([])
    """The time at which each universe after the first takes over."""
    drift_width: Annotated[list[Annotated[float, Field(ge=0)]], _LIST] = Field([0.0])
    """How long a drift takes: one number, or one for each."""
    initial: int = Field(0, ge=0, le=limits.EXAMPLES)
    """Examples of the first universe, labelled at time 0."""
    examples: int = Field(10_000, ge=1, le=limits.EXAMPLES)
    """Examples after those."""
    triple: Annotated[int | Literal["fresh"] | None, BeforeValidator(_check_triple)] = None
    """A seed that generates `u1`, `u2` and `u3` afresh, or `"fresh"` for each repeat."""

    @model_validator(mode="after")
    def _check_plan(self) -> Self:
        n_drifts = len(self.universes) - 1
        if isinstance(self.universes[0], Drift):
            raise ValueError("the first universe cannot be a drift, as there is none before it")
        if len(self.drift_points) != n_drifts:
            raise ValueError(
                f"there are {len(self.universes)} universes and {len(self.drift_points)} "
                "drift_points. Give one time for each universe after the first"
            )
        if len(self.drift_width) not in (1, n_drifts):
            raise ValueError("drift_width should be one number, or one for each drift point")
        if sum(getattr(entry, "steps", 1) for entry in self.universes) > MOST_UNIVERSES:
            raise ValueError(f"there are more than {MOST_UNIVERSES:,} universes, steps included")
        for (start, width), (following, _) in pairwise(self._changes()):
            if following <= start or following < start + width:
                raise ValueError(
                    f"the drift at {following:g} does not come after the one at {start:g}, which "
                    f"ends at {start + width:g}. Put drift_points in order, and leave room for "
                    "drift_width and steps"
                )
        if self.triple is not None and not any(entry in NAMES for entry in self.universes):
            raise ValueError("triple replaces u1, u2 and u3, but none of them is among universes")
        return self

    def as_table(self) -> dict[str, Any]:
        return super().as_table() | {"universes": [_dump_entry(e) for e in self.universes]}

    def build(self, seeds: Seeds, columns: Sequence[str] = (), flags: Sequence[str] = ()) -> Stream:
        if columns:
            raise EliseError(
                f"The column {columns[0]!r} is asked for, but universes have only attributes and "
                "a class. Give a number in its place, or use a file as the stream."
            )
        changes = self._changes()
        return UniverseStream(
            self._universes(seeds),
            seeds,
            n_rows=self.initial + self.examples,
            n_initial=self.initial,
            drift_points=[start for start, _ in changes],
            widths=[width for _, width in changes],
        )

    def _changes(self) -> list[tuple[float, float]]:
        """Return the start and the width of every change, with each step as one."""
        widths = self.drift_width * (len(self.drift_points) if len(self.drift_width) == 1 else 1)
        changes = []
        for entry, point, width in zip(self.universes[1:], self.drift_points, widths, strict=True):
            steps, every = (entry.steps, entry.every or 0) if isinstance(entry, Drift) else (1, 0)
            changes += [(point + step * every, width) for step in range(steps)]
        return changes

    def _universes(self, seeds: Seeds) -> list[Universe]:
        seed = int(seeds.rng("triple").integers(2**63)) if self.triple == "fresh" else self.triple
        fresh = {} if seed is None else dict(zip(NAMES, generate_triple(seed), strict=True))
        named = dict.fromkeys(entry for entry in self.universes if isinstance(entry, str | Path))
        known = {entry: fresh.get(str(entry)) or read_universe(entry) for entry in named}
        universes: list[Universe] = []
        for number, entry in enumerate(self.universes, 1):
            if not isinstance(entry, Drift):
                universes.append(known.get(entry, entry))
                continue
            try:
                universes += _drifted(universes[-1], universes[-1].name, entry)
            except EliseError as error:
                raise EliseError(f"stream.universes, entry {number}: {error}") from None
        return universes
