"""The [stream] table that names a generator: River's, CapyMOA's or a user's."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator

from elise.core import limits
from elise.core.errors import EliseError
from elise.core.parameters import check_parameters
from elise.core.seeds import Seeds
from elise.scenario.plugins import resolve, short_name, split
from elise.scenario.settings import Plugin
from elise.scenario.sources.data import Names
from elise.scenario.sources.source import Source
from elise.streams.stream import Stream
from elise.streams.synthetic.side_columns import with_columns

if TYPE_CHECKING:
    from elise.streams.generators.pairs import Pairs


class Generator(Source):
    """Examples from River, CapyMOA or your own code. Other keys go to the generator.

    >>> sea = Generator(generator="river.datasets.synth:SEA", examples=100, noise=0.1)
    >>> sea.build(Seeds(1)).schema.classes
    ('False', 'True')
    """

    model_config = ConfigDict(extra="allow")

    generator: Plugin
    """A class or function that gives pairs of attributes and a class."""
    examples: Annotated[int, Field(ge=1, le=limits.EXAMPLES)] | None = None
    """How many to take after the initial ones. An endless generator needs it."""
    initial: Annotated[int, Field(ge=0, le=limits.EXAMPLES)] = 0
    """Examples labelled from the start."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None
    """Makes the stream the same in every repeat.

    Otherwise each repeat draws `random_state`, and every parameter that has "seed" in its name.
    """
    drift_points: list[Annotated[int, Field(ge=1)]] = Field(default_factory=list)
    """Each new concept's first example, counted from 1 after the initial ones."""
    concepts: list[dict[str, Any]] | None = None
    """For each concept, the parameters that differ.

    Equal tables are one concept, which goes on where it stopped.
    """
    nominal: Names = Field(default_factory=list)
    """Attributes to read as categories.

    Text, and what CapyMOA declares to be nominal, is so already.
    """
    ignore: Names = Field(default_factory=list)
    """Attributes to leave out."""

    @model_validator(mode="before")
    @classmethod
    def _gather_parameters(cls, table: Any) -> Any:
        """They may also stand in a table with the name, as those of any plug-in do."""
        if not (isinstance(table, dict) and isinstance(table.get("generator"), dict)):
            return table
        if "name" not in table["generator"]:
            return table
        name, parameters = split(table["generator"])
        return table | parameters | {"generator": name}

    @model_validator(mode="after")
    def _check(self) -> Self:
        name, points = self.generator, self.drift_points
        if not (callable(name) or (isinstance(name, str) and ":" in name)):
            raise ValueError(
                f"generator is {name!r:.60}. Name a class or a function, such as "
                "'river.datasets.synth:SEA' or 'mine.py:stream'"
            )
        if points != sorted(set(points)):
            raise ValueError("drift_points should rise, with none given twice")
        if self.concepts is not None and len(self.concepts) != len(points) + 1:
            raise ValueError(
                f"concepts needs one table for each concept, so {len(points) + 1} with these "
                f"drift_points, but has {len(self.concepts)}"
            )
        return self

    def build(self, seeds: Seeds, columns: Sequence[str] = (), flags: Sequence[str] = ()) -> Stream:
        from elise.streams.generators.making import Seeding, seed_names
        from elise.streams.generators.stream import FixedPairStream, PairStream

        maker, name = resolve(self.generator), short_name(self.generator)
        if not callable(maker):
            raise EliseError(f"stream.generator: {name} is no class or function. Name one.")
        if self.seed is not None and not seed_names(maker):
            raise EliseError(f"stream.seed is set, but {name} takes no seed. Remove it.")
        if self.drift_points and self.concepts is None and seed_names(maker):
            raise EliseError(
                f"stream.drift_points is set, but not what changes in {name}. Give stream.concepts "
                "a table of parameters for each concept; empty ones if it drifts by itself."
            )
        data_seeds = seeds if self.seed is None else Seeds(self.seed)
        seeding = Seeding(data_seeds.rng("data"), self.seed)
        pairs = self._pairs(maker, seeding.filled(maker, self.model_extra or {}), name)
        rows = [row for row in self._drift_rows() if row < len(pairs)]
        kind = PairStream if seeding.has_drawn else FixedPairStream
        stream = kind(name, pairs, self.initial, rows, self.nominal, self.ignore)
        stream.drifts_listed = "drift_points" in self.model_fields_set
        return with_columns(stream, columns) if columns else stream

    def _drift_rows(self) -> list[int]:
        return [self.initial + point - 1 for point in self.drift_points]

    def _pairs(self, maker: Any, shared: dict[str, Any], name: str) -> "Pairs":
        """A concept that comes again goes on from where it stopped."""
        from elise.streams.generators.making import for_concept, reader_of
        from elise.streams.generators.pairs import joined

        n_rows = None if self.examples is None else self.initial + self.examples
        concepts = self.concepts or [{}]
        rows = self._drift_rows() if self.concepts else []
        bounds = [0, *(row for row in rows if n_rows is None or row < n_rows), n_rows]
        readers, parts = {}, []
        for concept, (start, stop) in zip(concepts, pairwise(bounds), strict=False):
            assert start is not None
            number = concepts.index(concept)
            if number not in readers:
                parameters = for_concept(maker, shared, number) | concept
                if concept:
                    key = f"stream.concepts.{number}"
                    check_parameters(maker, concept, name, key, shared.keys() - concept.keys())
                readers[number] = reader_of(maker, parameters, name)
            parts.append(readers[number].take(None if stop is None else stop - start))
            if stop is not None and len(parts[-1]) < stop - start:
                raise EliseError(
                    f"{name} ends after {start + len(parts[-1]):,} examples, and {stop:,} are "
                    "needed. Lower stream.examples, or leave it out."
                )
        parts = [part for part in parts if len(part)] or parts
        if self.concepts and len({frozenset(part.features) for part in parts}) > 1:
            raise EliseError(f"stream.concepts: the attributes of {name} must stay the same.")
        return joined(parts)
