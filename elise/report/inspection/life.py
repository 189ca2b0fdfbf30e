"""The life of one example."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from elise.base.reading import inspecting
from elise.base.reading.as_of import as_of
from elise.base.reading.inspecting import Row
from elise.base.reading.run_row import RunRow
from elise.base.running.retained import LearnerWindow
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.report.inspection.heading import Heading, heading
from elise.report.inspection.times import Moment, TimeScale


@dataclass(frozen=True)
class Event:
    """`elise.inspect` lists the kinds of event."""

    at: Moment
    event: str
    class_name: str | None = None
    episode: int | None = None  # that made the classifier, learned the label, or purged it


@dataclass(frozen=True)
class Life:
    run: Heading
    example_id: int
    initial: bool
    concept: int | None
    attributes: dict[str, Any]
    true_class: str | None  # as of an earlier time, the class that had been delivered
    predicted_class: str | None
    probabilities: dict[str, float]
    offered: bool | None
    utility: float | None
    queried: bool | None
    chance: float | None
    fate: str
    events: list[Event]


class _Step(NamedTuple):
    at: float | None  # None if it never happened
    event: str
    class_name: str | None = None
    episode_at: float | None = None


def life_of(store: Store, run: RunRow, example_id: int, now: float | None) -> Life:
    run.require_examples()
    n_examples = run["initial"] + run["examples"]
    if not (isinstance(example_id, int | np.integer) and 1 <= example_id <= n_examples):
        raise EliseError(
            f"Run {run.id} has no example {example_id!r}. Give one from 1 to {n_examples}."
        )
    example_id = int(example_id)
    with as_of(store, run, now):
        row = inspecting.example(store, run.id, example_id)
        if row is None:
            raise EliseError(f"Example {example_id} had not come by then. Give a later time.")
        events = _events(store, run, row, _watched_until(run, now))
    values = run.schema.features(run.codes(example_id, example_id))[0].tolist()
    return Life(
        run=heading(run, now),
        attributes={
            name: None if isinstance(value, float) and math.isnan(value) else value
            for name, value in zip(run.schema.names, values, strict=True)
        },
        events=events,
        **{name: row[name] for name in _AS_STORED},
        **{name: None if row[name] is None else bool(row[name]) for name in _FLAGS},  # type: ignore[arg-type]
    )


_AS_STORED = (
    "example_id", "concept", "true_class", "predicted_class", "probabilities", "utility", "chance",
    "fate",
)  # fmt: skip
_FLAGS = ("initial", "offered", "queried")


def _watched_until(run: RunRow, now: float | None) -> float:
    """Periodic episodes go on after the stream, and those on every label end with it."""
    until = TimeScale(run["dated"]).parse(run.settings.get("until"))
    ends = (now, until, run["last_at"] if run["period"] is None else None)
    return min((end for end in ends if end is not None), default=math.inf)


def _events(store: Store, run: RunRow, row: Row, until: float) -> list[Event]:
    first = "given" if row["initial"] else "classified"
    steps = [
        _Step(row["classified_at"], first, row["predicted_class"], row["episode_at"]),
        _Step(row["queued_at"], "queued"),
        _Step(row["reviewed_at"], "review began"),
        _Step(row["verified_at"], "verified"),
        *_deliveries(store, run, row, until),
        _Step(row["purged_at"], "purged", None, row["purged_at"]),
    ]
    window = run.span("learner", "window")
    if window and row["purged_at"] is None and any(step.event == "learned" for step in steps):
        left_at = row["classified_at"] + window
        if inspecting.episode_after(store, run.id, left_at) is not None:
            steps.append(_Step(left_at, "left the window"))

    def number(at: float | None) -> int | None:
        return None if at is None else inspecting.episodes_until(store, run.id, at)

    times = TimeScale(run["dated"])
    events = [
        Event(times.moment(step.at), step.event, step.class_name, number(step.episode_at))
        for step in steps
        if step.at is not None
    ]
    return sorted(events, key=lambda event: event.at)


def _deliveries(store: Store, run: RunRow, row: Row, until: float) -> Iterator[_Step]:
    """Yield each delivery to the base, and the episode that took it."""
    window, assumed = LearnerWindow(run.span("learner", "window")), None
    classified_at = np.array(row["classified_at"])
    for delivery in row["deliveries"]:
        at, name = delivery["arrived_at"], delivery["class"]
        if name == assumed:  # the learner is not told again
            yield _Step(at, "confirmed", name)
            continue
        kind = "arrived" if assumed is None else "corrected"
        yield _Step(at, "assumed" if delivery["provisional"] else kind, name)
        assumed = name
        due = run.due_at(classified_at, np.array(at), np.array(bool(row["initial"])))
        learned_at = inspecting.episode_after(store, run.id, float(due))
        if learned_at is not None and window.holds(classified_at, learned_at):
            yield _Step(learned_at, "learned", name, learned_at)
        elif not window.holds(classified_at, max(at, until)):
            yield _Step(max(at, row["classified_at"] + window.span), "too old to learn", name)
