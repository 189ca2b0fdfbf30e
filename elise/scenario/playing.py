"""Playing one repeat of a scenario, and noting what is needed to play it again."""

import json
import platform
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from elise.base.storing.record import RunRecord
from elise.core.errors import EliseError, PluginError
from elise.core.plugins import no_exit
from elise.core.version import exact_version
from elise.lifecycle.engine import LifeCycle, Progress
from elise.lifecycle.plan import Plan
from elise.scenario.planning import build_plan
from elise.scenario.plugins import short_name
from elise.scenario.scenario import Scenario
from elise.streams.universes.document import to_document
from elise.streams.universes.universe import Universe

_LIBRARIES = ("numpy", "scipy", "numba", "simpy", "scikit-learn")


class Refused(EliseError):
    """Settings that cannot work. No run was started, so none has failed."""


def plan_of(scenario: Scenario, repeat: int = 0) -> Plan:
    try:
        with no_exit("A plug-in"):
            return build_plan(scenario, repeat)
    except PluginError:
        raise
    except EliseError as error:
        raise Refused(f"{scenario.file}: {error}" if scenario.file else str(error)) from None


def play(scenario: Scenario, repeat: int = 0, progress: Progress | None = None) -> RunRecord:
    """Play one run. Nothing is stored until its record is given to a `Store`."""
    with no_exit("A plug-in"):
        record = LifeCycle(plan_of(scenario, repeat), progress).run()
    settings, replayable = settings_json(scenario)
    record.run |= {
        "scenario": scenario.name,
        "seed": scenario.seed,
        "repeat": repeat,
        "learner": scenario.learner.label(),
        "strategy": scenario.active and scenario.active.label(),
        "record": scenario.record or "examples",
        "variant": "{}",
        "settings": settings,
        "replayable": int(replayable),
        "versions": _versions(),
    }
    return record


def settings_json(scenario: Scenario, name: Callable[[Any], str] = short_name) -> tuple[str, bool]:
    """Return the settings of a run as JSON, and whether that holds all of them."""
    table = {"seed": scenario.seed} | scenario.as_table()
    table.pop("sweep", None)
    return to_json(table, name)


def to_json(value: Any, name: Callable[[Any], str] = short_name) -> tuple[str, bool]:
    """Return JSON in which a Python object is only named, and whether there was none."""
    objects = []

    def describe(thing: Any) -> Any:
        if isinstance(thing, Path):
            return str(thing)
        if isinstance(thing, Universe):
            return {"name": thing.name, **to_document(thing)}
        if isinstance(thing, np.ndarray | np.generic):
            return thing.tolist()
        objects.append(thing)
        return f"<Python object {name(thing)}>"

    return json.dumps(value, default=describe, separators=(",", ":")), not objects


@cache
def _versions() -> str:
    from importlib.metadata import version

    versions = {"elise": exact_version(), "python": platform.python_version()}
    return json.dumps(
        versions | {name: version(name) for name in _LIBRARIES}, separators=(",", ":")
    )
