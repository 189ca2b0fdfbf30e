"""Running a scenario, and opening a base."""

import os
from typing import Any

from elise.api.result import Result
from elise.base.store import Store
from elise.scenario.learner import Learner
from elise.scenario.loading import ScenarioLike, load_scenario
from elise.studies.running import Progress, Variant, run_variants

DEFAULT_BASE = "elise.db"


def run(
    scenario: ScenarioLike,
    *,
    base: str | os.PathLike[str] = DEFAULT_BASE,
    learner: Any = None,
    stream: Any = None,
    set: dict[str, Any] | None = None,
    progress: Progress | None = None,
) -> Result:
    """Play a scenario and add its runs to a base. `base=":memory:"` writes no file.

    `scenario` is a built-in name, a path, a dict shaped like the file, or a `Scenario`.
    `learner` is a name, a class or an instance; the scenario's window stays in force.
    `stream` is a DataFrame, a path or a whole table. `set` changes values by dotted keys.
    """
    changes = {} if stream is None else {"stream": stream}
    if isinstance(learner, dict | Learner):
        changes["learner"] = learner
    elif learner is not None:
        changes["learner.name"] = learner
    loaded = load_scenario(scenario, changes | (set or {}))
    with Store(base, write=True) as store:
        return Result(store, run_variants([Variant(loaded)], store, progress))


def open(base: str | os.PathLike[str] = DEFAULT_BASE) -> Result:
    """Return all the runs of a base, for reading."""
    with Store(base) as store:
        return Result(store)
