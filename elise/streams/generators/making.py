"""Making a generator, with the seeds of one repeat."""

from collections.abc import Callable
from typing import Any

import numpy as np

from elise.core.errors import EliseError
from elise.core.parameters import made, parameters_of
from elise.core.plugins import is_from
from elise.streams.generators.pairs import PairReader

_HIGHEST_SEED = 2**30  # Java's seeds have 31 bits, and each concept adds one
_EXAMPLES_TRIED_TWICE = 20


def seed_names(maker: Callable[..., Any]) -> list[str]:
    """Return the parameters by which a generator takes its seeds."""
    return [
        name
        for name in parameters_of(maker)
        if "seed" in name.lower().split("_") or name == "random_state"
    ]


def recipe_of(generator: Any) -> tuple[type, dict[str, Any]] | None:
    """Return the class of one of River's data sets, and what differs from its defaults."""
    kind = type(generator)
    if not kind.__module__.startswith("river.datasets."):
        return None
    declared = parameters_of(kind)
    if not all(hasattr(generator, name) for name in declared):
        return None
    values = {name: getattr(generator, name) for name in declared}
    return kind, {name: value for name, value in values.items() if value != declared[name].default}


class Seeding:
    """Fills in the seeds that a user has left open."""

    def __init__(self, rng: np.random.Generator, fixed: int | None) -> None:
        self._rng, self._fixed = rng, fixed
        self.has_drawn = False  # so another repeat has other examples

    def filled(self, maker: Callable[..., Any], parameters: dict[str, Any]) -> dict[str, Any]:
        filled = {name: self._inner(value) for name, value in parameters.items()}
        for name in seed_names(maker):
            if filled.get(name) is None:
                filled[name] = self._drawn() if self._fixed is None else self._fixed
        return filled

    def _inner(self, value: Any) -> Any:
        """River's ConceptDriftStream is made of two other generators."""
        if (recipe := recipe_of(value)) is None:
            return value
        kind, parameters = recipe
        if self._fixed is not None:  # one seed for both would give them the same examples
            return kind(**Seeding(self._rng, None).filled(kind, parameters))
        return kind(**self.filled(kind, parameters))

    def _drawn(self) -> int:
        self.has_drawn = True
        return int(self._rng.integers(_HIGHEST_SEED))


def for_concept(
    maker: Callable[..., Any], parameters: dict[str, Any], number: int
) -> dict[str, Any]:
    """Move the seeds of the examples on, or a later concept would begin with the first one's.

    A seed for the generator's model stays, so that only what the user changes does change.
    """
    moved = [
        name
        for name in seed_names(maker)
        if isinstance(parameters[name], int) and not {"model", "tree"} & set(name.split("_"))
    ]
    return parameters | {name: parameters[name] + number for name in moved}


def reader_of(maker: Callable[..., Any], parameters: dict[str, Any], name: str) -> PairReader:
    if "auto_download" in parameters_of(maker):  # CapyMOA's data sets
        parameters = {"auto_download": False} | parameters
    source = made(maker, parameters, name, "stream")
    if not (is_from("river", source) or is_from("capymoa", source)):
        _refuse_chance(source, made(maker, parameters, name, "stream"), name)
        source = made(maker, parameters, name, "stream")
    return PairReader(source, name)


def _refuse_chance(first: Any, second: Any, name: str) -> None:
    """Every run makes the stream anew, and runs are compared as if they had the same examples."""
    one, other = (PairReader(each, name).take(_EXAMPLES_TRIED_TWICE) for each in (first, second))
    if not (one.features.equals(other.features) and one.classes.equals(other.classes)):
        raise EliseError(
            f"{name} gives other examples each time it is made, so no two runs would have the "
            "same ones. Give it a parameter `seed`, and draw only from that."
        )
