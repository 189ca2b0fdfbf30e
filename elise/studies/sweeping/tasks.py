"""The runs that a study is made of, and what becomes of each."""

import json
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, Self, TypeAlias

from elise.base.storing.record import RunRecord
from elise.core.errors import EliseError
from elise.lifecycle.engine import Progress
from elise.scenario.playing import play, settings_json, to_json
from elise.scenario.scenario import Scenario
from elise.studies.identity.fingerprints import Inputs, digest_of, fingerprint
from elise.studies.identity.reads import with_reads
from elise.studies.sweeping.variant import Variant

# The files of the user's code that a run uses. None if all its parts are built in.
Sources: TypeAlias = list[str] | None


class PlannedVariant:
    """A variant, and what all its runs have in common."""

    def __init__(self, variant: Variant, inputs: Inputs) -> None:
        self.variant, self.scenario = variant, variant.scenario
        self._inputs = inputs
        self.identity = inputs.identify(variant.scenario)
        self.sources = sorted(self.identity.sources) if self.identity.has_own_code else None
        self.values, _ = to_json(variant.values)
        # A run counts only for its own place in its own study, where comparisons look for it.
        place = [variant.study, json.loads(self.values), inputs.surroundings]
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
    planned: PlannedVariant
    repeat: int
    fingerprint: str | None

    @property
    def columns(self) -> dict[str, Any]:
        return self.planned.columns | {"repeat": self.repeat, "fingerprint": self.fingerprint}

    @property
    def run(self) -> tuple[Scenario, int, Sources]:
        return self.planned.scenario, self.repeat, self.planned.sources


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
        planned = PlannedVariant(variant, inputs)
        for repeat in range(variant.first_repeat, variant.first_repeat + variant.scenario.repeats):
            tasks.append(Task(len(tasks), planned, repeat, fingerprint(planned.digest, repeat)))
    return tasks


def play_watched(
    scenario: Scenario, repeat: int, sources: Sources, progress: Progress | None = None
) -> RunRecord:
    if sources is None:
        return play(scenario, repeat, progress)
    return with_reads(partial(play, scenario, repeat, progress), scenario, sources)


def attempt(
    scenario: Scenario, repeat: int, sources: Sources = None, progress: Progress | None = None
) -> Played:
    try:
        return play_watched(scenario, repeat, sources, progress)
    except Exception as error:
        return Failure.of(error)
