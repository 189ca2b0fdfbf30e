"""What the estimates of a log come to: the latest window, changes, and the requirements."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from elise.core.time import DAY, format_moment, format_span
from elise.core.words import joined
from elise.pending.estimates import Estimate, Estimates
from elise.pending.worsening import ALARM, STILL_THERE, Worsening
from elise.results.wording import figure, metric_name
from elise.studies.monitoring.changes import earlier_change
from elise.studies.monitoring.watch import WatchedLog
from elise.studies.requirements import Requirement

_LOOKS_AT_THE_PAST = 3  # a false alarm there would last, so it is held to more


@dataclass(frozen=True)
class Status:
    watch: WatchedLog
    estimates: Estimates

    def course(self, metric: str, segment: int | None = None) -> list[Estimate]:
        """Return a metric in each window, the oldest first."""
        windows = self.estimates.windows
        return [each for each in windows if (each.metric, each.segment) == (metric, segment)]

    def latest(self, metric: str, segment: int | None = None) -> Estimate:
        return self.course(metric, segment)[-1]

    @property
    def segments(self) -> dict[int, str]:
        """The names of the segments that have rows, by code."""
        if self.watch.segments is None:
            return {}
        present = {each.segment for each in self.estimates.windows}
        return {c: name for c, name in enumerate(self.watch.segments.names) if c in present}

    def worsening(self, metric: str, segment: int | None = None) -> Worsening | None:
        """Return a change for the worse that is beyond chance, and that has lasted until now."""
        change = self.change(metric, segment)
        if change is None:
            return None
        now = self.latest(metric, segment).estimate
        undone = (now - change.before) / (change.after - change.before) < STILL_THERE
        return None if undone else change

    def change(self, metric: str, segment: int | None = None) -> Worsening | None:
        """Return a change for the worse that is beyond chance, even if it has passed.

        Among many metrics or segments one would soon look worse by luck. So all but the verdict's
        own share its rate of false alarms.
        """
        n_looks = 1
        if segment is not None:
            n_looks = len(self.segments)
        elif metric != self.watch.metric:
            n_looks = len(self.watch.decisions.metrics) - 1
        recent, earlier = (
            found if found and found.worse and found.chance * n_tests < ALARM else None
            for found, n_tests in (
                (self.estimates.worsening(metric, segment), n_looks),
                (earlier_change(self.course(metric, segment)), n_looks * _LOOKS_AT_THE_PAST),
            )
        )
        if recent is None or earlier is None or recent.since <= earlier.since:
            return recent or earlier
        is_new = abs(recent.after - earlier.after) > abs(earlier.after - earlier.before) / 2
        return recent if is_new else earlier

    def name(self, metric: str) -> str:
        """Return a metric's name, with its class where a reader could not tell."""
        positive = self.watch.positive
        if metric == "positive_rate":
            return f"share of {positive!r}"
        of_a_class = metric in ("precision", "recall")
        if of_a_class or (metric == "roc_auc" and len(self.watch.classes) > 2):
            return f"{metric_name(metric)} for {positive!r}"
        return metric_name(metric)

    def names(self, metrics: list[str]) -> str:
        return joined(map(self.name, metrics))

    def span(self, length: float) -> str:
        text = format_span(length, self.watch.reading.dated)
        return "1 day" if text == "1d" else text.replace("d", " days")

    def window_up_to(self, until: float) -> str:
        length = self.span(self.watch.window)
        return f"the {'day' if length == '1 day' else length} up to {self.end(until)}"

    def end(self, moment: float) -> str:
        """Return the end of a window, which is a day if windows are whole days."""
        text = format_moment(moment, self.watch.reading.dated)
        return text[:10] if self._in_days else text

    def start(self, moment: float) -> str:
        """Return the start of a window. With whole days, that is the nearest midnight."""
        return self.end(moment + DAY / 2 if self._in_days else moment)

    @property
    def _in_days(self) -> bool:
        return self.watch.reading.dated and self.watch.window >= DAY

    def unmet(self) -> list[str]:
        """Return a sentence for each test that the whole interval of the latest window fails.

        A test also fails if the labels stopped before that window, or any model would pass it.
        """
        sentences = []
        for test, latest, n_ends in self._tests():
            if n_ends == 0 and not math.isnan(latest.low):
                sentences.append(f"The model fails {test.text}: {self._range(latest)}.")
            elif self._is_unheard(latest):
                sentences.append(
                    f"{test.text} cannot be vouched for, as labels had stopped before "
                    f"{self.window_up_to(latest.until)}. Check their feed."
                )
        return sentences

    def undecided(self) -> Iterator[str]:
        """Yield a sentence for each test that neither fails nor surely holds."""
        for test, latest, n_ends in self._tests():
            if math.isnan(latest.low):
                yield f"{test.text} cannot be tested, as the latest window has no such value."
            elif n_ends == 1 and not self._is_unheard(latest):
                yield f"{test.text} is in doubt, and does not fail: {self._range(latest)}."

    def _is_unheard(self, latest: Estimate) -> bool:
        pace = self.estimates.pace
        since = pace.stall.since if pace.stall and not pace.stall.in_doubt else pace.stopped_since
        return since is not None and since <= latest.since

    def _tests(self) -> Iterator[tuple[Requirement, Estimate, int]]:
        """Yield each test with the latest estimate, and how many ends of its interval pass."""
        for test in self.watch.requirements:
            latest = self.latest(test.measure.metric)
            yield test, latest, sum(map(test.holds_for, (latest.low, latest.high)))

    def _range(self, latest: Estimate) -> str:
        low, high = (figure(latest.metric, end) for end in (latest.low, latest.high))
        found = f"is {low}" if low == high else f"lies between {low} and {high}"
        return f"in {self.window_up_to(latest.until)}, the {self.name(latest.metric)} {found}"
