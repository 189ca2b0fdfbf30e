"""Finding the mistakes that show only when a run is built, before a study starts."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from elise.core.errors import EliseError, PluginError
from elise.scenario.playing import plan_of
from elise.scenario.plugins import find_learner
from elise.scenario.scenario import Scenario
from elise.studies.identity.reads import watch_run
from elise.studies.sweeping.sweep import in_variant
from elise.studies.sweeping.tasks import Failure, Sources, Task

_ALL_ARE_BUILT_UP_TO = 100


def check(tasks: Sequence[Task]) -> None:
    """Build the runs that stand for a study, and raise the first mistake."""
    for task in representatives(tasks):
        try:
            _build(task.planned.scenario, task.planned.sources)
        except EliseError as error:
            raise in_variant(error, task.planned.variant.values) from error.__cause__


def mistake_in(scenario: Scenario, _repeat: int, sources: Sources) -> Failure | None:
    """Build a run on a worker, and return what is wrong with it."""
    try:
        _build(scenario, sources)
    except EliseError as error:
        return Failure.of(error)
    return None


def _build(scenario: Scenario, sources: Sources) -> None:
    if sources is None:
        _plan(scenario)
    else:  # what the user's code reads now, it may keep for its runs
        watch_run(partial(_plan, scenario), scenario)


def _plan(scenario: Scenario) -> None:
    find_learner(scenario.learner.name)
    with suppress(PluginError):  # code that loads and then raises is one run's failure
        plan_of(scenario)


def representatives(tasks: Sequence[Task]) -> list[Task]:
    """Return a run of each variant or, in a large study, of enough to show the swept values."""
    runs = list({task.planned: task for task in tasks}.values())
    return runs if len(runs) <= _ALL_ARE_BUILT_UP_TO else _covering(runs)


def _covering(runs: list[Task]) -> list[Task]:
    """Return the first run with each swept name, and with the ends of each range of numbers."""
    first: dict[str, dict[Any, int]] = {}
    for number, run in enumerate(runs):
        for key, value in run.planned.variant.values.items():
            plain = value if isinstance(value, int | float) else str(value)
            first.setdefault(key, {}).setdefault(plain, number)
    chosen = {0}
    for places in first.values():
        numbers = sorted(value for value in places if not isinstance(value, str))
        inner = set(numbers[1:-1]) if len(numbers) > _ALL_ARE_BUILT_UP_TO else set()
        chosen |= {place for value, place in places.items() if value not in inner}
    return [runs[number] for number in sorted(chosen)]
