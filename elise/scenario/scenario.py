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
    """All that a scenario file can say. Each table is a dict or the class of that name.

    A table is checked when it is made, and cannot be changed. `changed` returns a copy.

    >>> Scenario(stream={"synthetic": "loans"}, verification=500, learner="tree").learner.name
    'tree'
    """

    name: str = "scenario"
    """Stored as `runs.scenario`. A file gives its own name."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1
    """Fixes every random draw."""
    repeats: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    """Runs with other draws, numbered from 0."""
    until: Moment | None = None
    """The last moment that is played."""
    record: Literal["examples", "summary"] | None = None
    """`"examples"`, or `"summary"`, the default in a sweep.

    A summary keeps the metrics, the periodic episodes and a curve of 100 points.
    """
    draws: Literal["elise", "pham2021"] = "elise"
    """`"pham2021"` takes that paper's seeds and tie order."""
    instant: bool = False
    """The same world with every label back at once. Noise and the strategy stay.

    There is then no delay, filter, review, provisional label or maturing.
    """

    stream: Annotated[Source, PlainValidator(check_source)] | None = None
    """Where the examples come from: `Data`, `Universes`, `Synthetic` or `Generator`."""
    arrivals: Arrivals | None = None
    """The gaps between examples: `Arrivals`."""
    verification: Delay | None = None
    """The `Delay` until an example's class is known."""
    administration: Delay | None = None
    """A further `Delay`, until the label reaches the base."""
    filters: Annotated[list[Filter], _ONE_OR_MANY] = Field(default_factory=list)
    """Which examples can get a label: a list of `Filter`."""
    noise: Annotated[list[Noise], _ONE_OR_MANY] = Field(default_factory=list)
    """Wrong labels: a list of `Noise`."""
    provisional: Provisional | None = None
    """The class to assume while a label is out: `Provisional`."""
    review: Review | None = None
    """People who check cases: `Review`."""
    processes: list[Plugin] = Field(default_factory=list)
    """Your own SimPy processes."""
    active: Active | None = None
    """Which labels are bought: `Active`."""
    learner: Learner = Field(default_factory=Learner)
    """What learns, and from which labels: `Learner`."""
    episodes: Episodes = Field(default_factory=Episodes)
    """When it learns and is tested: `Episodes`."""
    detector: Detector | None = None
    """A drift detector: `Detector`."""
    decision: Decision | None = None
    """How probabilities become decisions: `Decision`."""
    metrics: Metrics = Field(default_factory=Metrics)
    """What is scored: `Metrics`."""
    sweep: Annotated[dict[str, Any], AfterValidator(with_iterators_read)] = Field(
        default_factory=dict
    )
    """Lists of values to try, by dotted key."""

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
