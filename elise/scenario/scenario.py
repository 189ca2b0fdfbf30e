"""The settings of a run, or of a sweep of runs."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from elise.core.errors import EliseError
from elise.scenario.active import Active
from elise.scenario.changes import apply_changes, texts_in
from elise.scenario.decision import Decision
from elise.scenario.delays import Arrivals, Delay
from elise.scenario.detector import Detector
from elise.scenario.episodes import Episodes
from elise.scenario.feedback import Filter, Noise, Provisional, Review
from elise.scenario.learner import Learner
from elise.scenario.metrics import Metrics
from elise.scenario.settings import Moment, Plugin, Settings, explain
from elise.scenario.sources.given import check_source, with_iterators_read
from elise.scenario.sources.source import Source

_ONE_OR_MANY = BeforeValidator(
    lambda value: list(value) if type(value) in (list, tuple) else [value]
)


class Scenario(Settings):
    """All that a scenario file can say. Each table is a dict or the object of that name."""

    name: str = "scenario"
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    repeats: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    until: Moment | None = None
    record: Literal["examples", "summary"] | None = None  # by default, a summary only in a sweep
    draws: Literal["elise", "pham2021"] = "elise"
    instant: bool = False  # the same world, but every label comes back at once

    stream: Annotated[Source, PlainValidator(check_source)] | None = None
    arrivals: Arrivals | None = None
    verification: Delay | None = None
    administration: Delay | None = None
    filters: Annotated[list[Filter], _ONE_OR_MANY] = Field(default_factory=list)
    noise: Annotated[list[Noise], _ONE_OR_MANY] = Field(default_factory=list)
    provisional: Provisional | None = None
    review: Review | None = None
    processes: list[Plugin] = Field(default_factory=list)
    active: Active | None = None
    learner: Learner = Field(default_factory=Learner)
    episodes: Episodes = Field(default_factory=Episodes)
    detector: Detector | None = None
    decision: Decision | None = None
    metrics: Metrics = Field(default_factory=Metrics)
    sweep: Annotated[dict[str, Any], AfterValidator(with_iterators_read)] = Field(
        default_factory=dict
    )

    _file: Path | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _let_scores_stand_for_the_learner(cls, table: Any) -> Any:
        stream = table.get("stream") if isinstance(table, dict) else None
        score = stream.get("score") if isinstance(stream, dict) else getattr(stream, "score", None)
        if not isinstance(score, str):
            return table
        learner = table.get("learner", {})
        learner = learner.as_table() if isinstance(learner, Learner) else learner
        learner = {"name": "score"} | (learner if isinstance(learner, dict) else {"name": learner})
        if learner["name"] != "score":
            raise ValueError(
                "stream.score stands in place of a learner. Remove one of them; to judge a learner "
                f"on this log, list {score!r} under stream.ignore"
            )
        return table | {"learner": learner}

    @classmethod
    def from_table(
        cls, table: dict[str, Any], file: Path | None = None, typed: dict[str, Any] | None = None
    ) -> Self:
        """Check a table. Its paths are relative to `file`, but for those in the changes `typed`."""
        context = {"folder": file.parent if file else Path(), "typed": texts_in(typed)}
        where = str(file or table.get("name", "scenario"))
        try:
            scenario = cls.model_validate(apply_changes(table, typed or {}), context=context)
        except ValidationError as error:
            raise explain(error, where) from None
        except EliseError as error:
            raise EliseError(f"{where}: {error}") from None
        scenario._file = file
        return scenario

    @property
    def file(self) -> Path | None:
        """The file that the scenario was read from."""
        return self._file

    def changed(self, changes: dict[str, Any]) -> Self:
        """Return a copy with other values, by dotted keys. None removes a key.

        >>> Scenario(verification=5).changed({"verification.mean": 9}).verification.mean
        9.0
        """
        return self.from_table(apply_changes(self.as_table(), changes), self._file)
