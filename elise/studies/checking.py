"""Finding the mistakes that show only when a run is built, before a study starts."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from elise.core.errors import EliseError, PluginError
from elise.scenario.playing import plan_of
from elise.scenario.plugins import find_learner
from elise.studies.identity.imported import use_own_neighbours
from elise.studies.sweep import in_variant
from elise.studies.tasks import Task
from elise.studies.variant import Variant

_ALL_ARE_BUILT_UP_TO = 100


def check(tasks: Sequence[Task]) -> None:
    """Build a run of each variant, or in a large study of those that stand for the rest."""
    variants = [point.variant for point in dict.fromkeys(task.point for task in tasks)]
    for variant in variants if len(variants) <= _ALL_ARE_BUILT_UP_TO else _covering(variants):
        try:
            use_own_neighbours(variant.scenario)
            find_learner(variant.scenario.learner.name)
            with suppress(PluginError):  # code that loads and then raises is one run's failure
                plan_of(variant.scenario)
        except EliseError as error:
            if variant.values:
                raise in_variant(error, variant.values) from error.__cause__
            raise


def _covering(variants: list[Variant]) -> list[Variant]:
    """Return the first variant with each swept name, and with the ends of each range of numbers."""
    first: dict[str, dict[Any, int]] = {}
    for number, variant in enumerate(variants):
        for key, value in variant.values.items():
            plain = value if isinstance(value, int | float) else str(value)
            first.setdefault(key, {}).setdefault(plain, number)
    chosen = {0}
    for places in first.values():
        numbers = sorted(value for value in places if not isinstance(value, str))
        inner = set(numbers[1:-1]) if len(numbers) > _ALL_ARE_BUILT_UP_TO else set()
        chosen |= {place for value, place in places.items() if value not in inner}
    return [variants[number] for number in sorted(chosen)]
