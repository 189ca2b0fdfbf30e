"""Finding the mistakes that show only when a run is built, before a study starts."""

from collections.abc import Sequence

from elise.core.errors import EliseError, PluginError
from elise.scenario.planning import build_plan
from elise.scenario.plugins import find_learner
from elise.scenario.scenario import Scenario
from elise.studies.sweep import in_variant
from elise.studies.tasks import Task

_ALL_ARE_BUILT_UP_TO = 100


def check(tasks: Sequence[Task]) -> None:
    """Build one run of each variant. In a large study, of enough to show each swept value."""
    variants = [point.variant for point in dict.fromkeys(task.point for task in tasks)]
    seen: set[str] = set()
    for variant in variants:
        scenario = variant.scenario
        shown = {f"{key}={value}" for key, value in variant.values.items() if key != "seed"}
        if len(variants) <= _ALL_ARE_BUILT_UP_TO or not shown <= seen:
            seen |= shown
            if error := mistake_in(scenario):
                raise in_variant(error, variant.values) if variant.values else error


def mistake_in(scenario: Scenario, repeat: int = 0) -> EliseError | None:
    """Return what is wrong with the settings. A plug-in that loads and then fails is no mistake."""
    try:
        find_learner(scenario.learner.name)
    except EliseError as error:
        return error
    try:
        build_plan(scenario, repeat)
    except PluginError:
        return None
    except EliseError as error:
        return EliseError(f"{scenario.file}: {error}" if scenario.file else str(error))
    return None
