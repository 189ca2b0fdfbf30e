"""The rows that every run of an evaluation should be scored on."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

import numpy as np

from elise.lifecycle.plan import Plan
from elise.streams.tables.file_stream import FileStream

_ENOUGH_FOR_TWO_CLASSES = 20  # rows


@dataclass(frozen=True)
class ScoredRows:
    n_before: int  # rows that are classified before scoring starts
    classes: dict[str, int]  # the number of each
    constant_costs: dict[str, float]  # the mean cost of always saying each, where costs are set

    @classmethod
    def of(cls, plan: Plan, stream: FileStream, since: float) -> "ScoredRows":
        n_before = bisect_left(plan.timetable, since)
        n_old = bisect_right(plan.timetable, stream.true_until)
        rows = slice(stream.n_initial + n_before, stream.n_initial + n_old)
        classes, names = stream.classes[rows], stream.schema.classes
        counts = np.bincount(classes[classes >= 0], minlength=len(names)).tolist()
        amounts = {name: column[rows] for name, column in stream.side_columns.items()}
        constant_costs = {}
        for code, name in enumerate(names if plan.scoring.fixed_costs is not None else ()):
            costs = plan.scoring.costs(classes, np.full(len(classes), code), amounts)
            if costs is not None and not np.isnan(costs).all():
                constant_costs[name] = float(np.nanmean(costs))
        return cls(n_before, dict(zip(names, counts, strict=True)), constant_costs)

    @property
    def count(self) -> int:
        return sum(self.classes.values())

    @property
    def commonest(self) -> str:
        return max(self.classes, key=self.classes.__getitem__)

    @property
    def commonest_share(self) -> float:
        return self.classes[self.commonest] / self.count

    @property
    def lack_a_second_class(self) -> bool:
        """Whether any score would be empty, as naming the one class is always right."""
        return self.classes[self.commonest] == self.count >= _ENOUGH_FOR_TWO_CLASSES
