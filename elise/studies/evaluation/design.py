"""Which runs an evaluation makes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from elise.core.errors import EliseError
from elise.scenario.learner import Learner
from elise.scenario.loading import load_scenario
from elise.scenario.metrics import affirmative
from elise.scenario.planning import build_plan, build_stream
from elise.scenario.scenario import Scenario
from elise.streams.tables.file_stream import FileStream
from elise.streams.tables.strength import Strength, strongest_columns
from elise.studies.evaluation.maturity import Maturity, maturity
from elise.studies.sweeping.running import Variant

DEFAULT_LEARNER = "tree"  # the most accurate built-in on the real logs tried

Role: TypeAlias = Literal["asked", "twin", "baseline", "mature"]
_LABELS = {"asked": "delayed", "twin": "instant", "baseline": "delayed", "mature": "mature"}


class Entry(NamedTuple):
    """One line of the comparison."""

    learner: str
    role: Role
    scenario: Scenario

    @property
    def labels(self) -> str:
        """How the labels come back: delayed, instant or mature."""
        return _LABELS[self.role] if _has_delays(self.scenario) else "instant"

    @property
    def variant(self) -> Variant:
        return Variant(self.scenario, {"learner": self.learner, "labels": self.labels})


@dataclass(frozen=True)
class Design:
    """An evaluation that has been checked, and has not run yet."""

    scenario: Scenario  # of the runs asked for
    stream: FileStream
    strongest: list[Strength]
    maturity: Maturity | None
    entries: list[Entry]


def design(
    stream: dict[str, Any], learners: Sequence[Any], changes: dict[str, Any] | None = None
) -> Design:
    """Read the data and check every run. `stream` is the [stream] table of a file."""
    stem = stream["file"].name.partition(".")[0] if isinstance(stream["file"], Path) else ""
    table = {"name": stem or "evaluation", "seed": 1, "stream": stream}
    asked = [
        load_scenario(table | {"learner": _learner_table(learner)}, changes)
        for learner in learners or [DEFAULT_LEARNER]
    ]
    if asked[0].sweep or not hasattr(asked[0].stream, "file"):
        raise EliseError("evaluate takes one file and no sweep. Use `elise run` for those.")
    data = cast(FileStream, build_stream(asked[0]))
    positive = _positive_class(asked[0], data)
    asked = [
        scenario.changed({"metrics.positive": positive} if positive else {}) for scenario in asked
    ]
    names = _distinct([scenario.learner.label() for scenario in asked])
    entries = [Entry(name, "asked", scenario) for name, scenario in zip(names, asked, strict=True)]
    for entry in entries:
        build_plan(entry.scenario)

    twins = [_changed(e, "twin", {"instant": True}) for e in entries if _has_delays(e.scenario)]
    baselines = _baselines(asked[0])
    found = maturity(baselines[0].scenario, data) if twins else None
    mature = [
        _changed(entry, "mature", {"learner.mature_after": found.mature_after})
        for entry in entries
        if found and found.mature_after and entry.scenario.learner.mature_after is None
    ]
    baselines = [baseline for baseline in baselines if baseline.learner not in names]
    everything = [*entries, *twins, *baselines, *mature]
    return Design(_together(asked), data, strongest_columns(data), found, everything)


def _learner_table(learner: Any) -> dict[str, Any]:
    if isinstance(learner, Learner):
        learner = learner.as_table()
    return {"name": DEFAULT_LEARNER} | (learner if isinstance(learner, dict) else {"name": learner})


def _positive_class(scenario: Scenario, stream: FileStream) -> str | None:
    """Return the class to write down as positive: of two, the rarer, unless the names tell."""
    if scenario.metrics.positive is not None or len(stream.schema.classes) != 2:
        return None
    counts = stream.reading.classes
    return affirmative(stream.schema.classes) or min(counts, key=counts.__getitem__)


def _distinct(names: list[str]) -> list[str]:
    """Number the learners that share a name.

    >>> _distinct(["Pipeline", "cd3", "Pipeline"])
    ['Pipeline 1', 'cd3', 'Pipeline 2']
    """
    counts = Counter(names)
    return [
        f"{name} {names[: at + 1].count(name)}" if counts[name] > 1 else name
        for at, name in enumerate(names)
    ]


def _has_delays(scenario: Scenario) -> bool:
    simulated = scenario.verification, scenario.administration, scenario.review, scenario.filters
    others = scenario.learner.mature_after, getattr(scenario.stream, "label_time", None)
    return any(simulated + others) and not scenario.instant


def _changed(entry: Entry, role: Role, changes: dict[str, Any]) -> Entry:
    return Entry(entry.learner, role, entry.scenario.changed(changes))


def _baselines(scenario: Scenario) -> list[Entry]:
    """Return the baselines in the scenario's world, with nothing that tunes a learner."""
    untuned = {"learner": {"name": "majority"}, "active": None, "metrics.threshold": None}
    majority = scenario.changed(
        untuned | {"learner.mature_after": scenario.learner.mature_after},
    )
    baselines = [Entry("majority", "baseline", majority)]
    if scenario.review is None:  # reviewers may go by probabilities, and it has none
        latest = majority.changed({"learner.name": "latest-label", "episodes.every": None})
        baselines.append(Entry("latest-label", "baseline", latest))
    return baselines


def _together(scenarios: list[Scenario]) -> Scenario:
    """Return one scenario that makes the runs of all, which differ only in their learner."""
    if len(scenarios) == 1:
        return scenarios[0]
    learners = [scenario.learner.as_table() for scenario in scenarios]
    changes = {"learner": None, "record": scenarios[0].record or "examples"}
    return scenarios[0].changed(changes | {"sweep": {"learner": learners}})
