"""Simulate how a classifier does when its labels come late, never, or only on request.

With a log, start from `evaluate`, `monitor` or `advise`. To simulate, `run` a scenario, and `open`
its base later. The help of each name has an example.

>>> import elise
>>> result = elise.run("one-drift", learner="majority", base=":memory:")
>>> result.runs["learner"].tolist()
['majority']
"""

from importlib import import_module
from typing import Any

from elise.core.version import __version__ as __version__

# Each name is imported when it is first used, so that commands start quickly.
_HOMES = {
    "api.running": "run dry_run open",
    "api.evaluate": "evaluate Evaluation",
    "api.monitor": "monitor Monitoring",
    "api.advise": "advise",
    "api.advice": "Advice",
    "api.replay": "replay",
    "api.reproduce": "reproduce Reproduction",
    "api.export": "export",
    "api.inspection": "inspect",
    "api.result": "Result",
    "active.adjustable": "AdjustableBudget",
    "core.errors": "EliseError PluginError",
    "learners.conformance": "conformance",
    "scenario.scenario": "Scenario",
    "scenario.active": "Active",
    "scenario.conditions": "When Between",
    "scenario.decision": "Decision",
    "scenario.delays": "Arrivals Case Delay",
    "scenario.detector": "Detector",
    "scenario.feedback": "Filter Noise Provisional Review",
    "scenario.episodes": "Episodes",
    "scenario.learner": "Learner",
    "scenario.metrics": "Metrics",
    "scenario.sources.data": "Data",
    "scenario.sources.generator": "Generator",
    "scenario.sources.synthetic": "Synthetic",
    "scenario.sources.universes": "Drift Universes",
    "studies.statistics.comparison": "Comparison",
    "streams.synthetic.payments_log": "make_log",
    "streams.universes.describe": "describe_universe",
    "streams.universes.drift": "drift_universe",
    "streams.universes.files": "read_universe write_universe",
    "streams.universes.generate": "generate_universe",
    "streams.universes.samples": "sample_universe",
    "streams.universes.triple": "generate_triple",
    "streams.universes.universe": "Universe",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'elise' has no attribute {name!r}")
    return getattr(import_module(f"elise.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
