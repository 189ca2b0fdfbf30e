"""A drift detector, and the alarms that it has raised."""

from math import inf
from typing import Any, Literal

from elise.base.running.batch import Batch
from elise.core.errors import plugin_failed
from elise.learners.steps import COLD
from elise.metrics.detection import Alarm

OnAlarm = Literal["reset", "refit", "nothing"]


class Watch:
    """Feeds a detector the error of each first prediction, in the order in which labels come."""

    def __init__(self, detector: Any, on_alarm: OnAlarm, within: float) -> None:
        self._detector, self.on_alarm = detector, on_alarm
        self.within = within  # a later alarm does not count as detecting a drift
        self.alarms: list[Alarm] = []
        self.fed_by_learner = False  # and so not by the engine
        self._newest = -inf

    def feed(self, batch: Batch) -> bool:
        """Tell whether these labels, which are in codes, raise an alarm."""
        n_before = len(self.alarms)
        columns = batch.predicted.tolist(), batch.classes.tolist(), batch.classified_at.tolist()
        for row, (predicted, class_, classified_at) in enumerate(zip(*columns, strict=True)):
            if predicted == COLD:
                continue
            self._newest = max(self._newest, classified_at)
            if self._alarms_at(int(predicted != class_)):
                self.alarms.append(Alarm(float(batch.due_at[row]), self._newest))
        return len(self.alarms) > n_before

    def _alarms_at(self, error: int) -> bool:
        try:
            self._detector.update(error)
            return bool(self._detector.drift_detected)
        except Exception as failure:
            raise plugin_failed(f"{type(self._detector).__name__}.update", failure) from failure
