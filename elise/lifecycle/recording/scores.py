"""The metrics of a run, in each reading."""

from copy import deepcopy
from typing import Any

import numpy as np

from elise.base.storing.spool import Columns
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.block_lives import BlockLives
from elise.lifecycle.recording.estimate import Estimator, is_estimated
from elise.lifecycle.recording.time_blocks import (
    TimeBlocks,
    data_digest,
    has_fixed_rows,
    sums_as_json,
)
from elise.metrics.tally import Tally
from elise.results.readings import BY_BLOCK, ESTIMATED, READINGS, CountedRows, add_to, readings_of

_COLUMNS = ("reading", "metric", "class", "value", "coverage", "reason", "by_block", "low", "high")


class Tallies:
    """A tally for each reading. The owner's view is taken when the stream ends, or at `until`."""

    def __init__(self, plan: Plan) -> None:
        self._observed_at = plan.until if plan.until < np.inf else plan.last_at
        self._data = data_digest(plan.stream)
        self._time_blocks = TimeBlocks(plan) if has_fixed_rows(plan) else None
        n_blocks = self._time_blocks.count if self._time_blocks else 1
        filtered = plan.knows_chance and (plan.feedback.selection or plan.feedback.trackability)
        self._tallies = {
            reading: Tally(
                plan.context.classes,
                plan.scoring.positive,
                n_blocks=n_blocks if reading in BY_BLOCK else 1,
                extras=plan.scoring.extras,
            )
            for reading in readings_of(bool(filtered))
        }
        self._estimator = Estimator(plan, self._observed_at) if is_estimated(plan) else None
        self._flaws: dict[str, str] = {}
        self._is_empty = True

    def add(self, lives: BlockLives) -> None:
        if self._estimator:
            self._estimator.add(lives)
        time_blocks = self._time_blocks.add(lives) if self._time_blocks else None
        tallies = self._tallies
        found = {reading: READINGS[reading](lives, self._observed_at) for reading in tallies}
        # Up to the first label that is missing or wrong, one tally serves two readings.
        if self._is_empty or tallies["observed"] is tallies["true"]:
            if _agree(found["true"], found["observed"]):
                tallies["observed"] = tallies["true"]
                del found["observed"]
            elif not self._is_empty:
                tallies["observed"] = deepcopy(tallies["true"])
        self._is_empty = False
        for reading, evidence in found.items():
            add_to(tallies[reading], lives, evidence, time_blocks if reading in BY_BLOCK else None)
            if evidence.flaw:
                self._flaws[reading] = evidence.flaw

    def finish(self) -> tuple[dict[str, Any], Columns]:
        """Return the headline figures, and the rows of the table of scores."""
        rows: list[tuple[Any, ...]] = []
        of_tally: dict[Tally, list[tuple[Any, ...]]] = {}
        for reading, tally in self._tallies.items():
            if tally not in of_tally:
                of_tally[tally] = self._rows(reading)
            rows += [(reading, *row, None, None) for row in of_tally[tally]]
        for score, low, high in self._estimator.finish() if self._estimator else ():
            rows.append((ESTIMATED, *score, None, low, high))
        columns = dict(zip(_COLUMNS, zip(*rows, strict=True), strict=True))
        accuracy = {row[0]: row[3] for row in rows if row[1] == "accuracy"}
        headline: dict[str, Any] = {
            "accuracy": accuracy["true"],
            "observed_accuracy": accuracy["observed"],
        }
        headline |= {
            "data": self._data,
            "blocks": self._time_blocks and self._time_blocks.as_json(),
        }
        return headline, columns | {"position": list(range(len(rows)))}

    def _rows(self, reading: str) -> list[tuple[Any, ...]]:
        """Return each score of a reading, followed by its sums for the blocks of time."""
        tally = self._tallies[reading]
        scores = tally.scores()
        if reading in self._flaws:
            return [("accuracy", None, None, scores[0].coverage, self._flaws[reading], None)]
        if self._time_blocks is None or reading not in BY_BLOCK:
            return [(*score, None) for score in scores]
        return [
            (*score, None if score.value is None or sums is None else sums_as_json(sums))
            for score, sums in zip(scores, tally.by_block(), strict=True)
        ]


def _agree(one: CountedRows, other: CountedRows) -> bool:
    return np.array_equal(one.counted, other.counted) and np.array_equal(one.classes, other.classes)
