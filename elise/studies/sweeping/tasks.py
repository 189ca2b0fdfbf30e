"""The runs that a study is made of, and what becomes of each."""

import json
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias

from elise.base.storing.record import RunRecord
from elise.core.errors import EliseError
from elise.lifecycle.engine import Progress
from elise.scenario.playing import play, settings_json, to_json
from elise.scenario.scenario import Scenario
from elise.studies.identity.fingerprints import Inputs, digest_of, fingerprint
from elise.studies.sweeping.variant import Variant


class Point:
    """A variant, and what all its runs have in common."""

    def __init__(self, variant: Variant, inputs: Inputs) -> None:
        self.variant, self.scenario = variant, variant.scenario
        self._inputs = inputs
        self.identity = inputs.identify(variant.scenario)
        self.values, _ = to_json(variant.values)
        # A run counts only for its own place in its own study, where comparisons look for it.
        place = [variant.study, json.loads(self.values)]
        self.digest = self.identity.digest and digest_of([self.identity.digest, place])

    @cached_property
    def columns(self) -> dict[str, Any]:
        """What `runs` and `failures` say of it. A worker's own paths do not belong there."""
        return {
            "scenario": self.scenario.name,
            "seed": self.scenario.seed,
            "variant": self.values,
            "settings": settings_json(self.scenario, self._inputs.name_of)[0],
        }


class Task(NamedTuple):
    """One run that is to be played."""

    number: int  # its place in the study
    point: Point
    repeat: int
    fingerprint: str | None

    @property
    def columns(self) -> dict[str, Any]:
        return self.point.columns | {"repeat": self.repeat, "fingerprint": self.fingerprint}


@dataclass(frozen=True)
class Failure:
    error: str
    traceback: str = ""

    @classmethod
    def of(cls, error: BaseException) -> Self:
        said = str(error) if isinstance(error, EliseError) else f"{type(error).__name__}: {error}"
        texts = said, "".join(traceback.format_exception(error))
        return cls(*(text.encode(errors="backslashreplace").decode() for text in texts))


Played: TypeAlias = RunRecord | Failure


def tasks_of(variants: Sequence[Variant], inputs: Inputs) -> list[Task]:
    tasks: list[Task] = []
    for variant in variants:
        point = Point(variant, inputs)
        for repeat in range(variant.scenario.repeats):
            tasks.append(Task(len(tasks), point, repeat, fingerprint(point.digest, repeat)))
    return tasks


def attempt(scenario: Scenario, repeat: int, progress: Progress | None = None) -> Played:
    try:
        return play(scenario, repeat, progress)
    except Exception as error:
        return Failure.of(error)
