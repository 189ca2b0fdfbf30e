"""Keeping the example base in step with a stretch."""

import numpy as np

from elise.core.arrays import Floats, Ints, starts_of_runs
from elise.learners.classifier import Classifier
from elise.learners.steps import Stretch
from elise.lifecycle.recording.recorder import Recorder


def learned_at(due_at: Floats, times: Floats) -> Floats:
    """Return the first classification time after each due time."""
    return times[times.searchsorted(due_at, side="right")]


class Bookkeeper:
    """Brings the base up to date with a stretch: when a learner looks at it, and at the end."""

    def __init__(self, classifier: Classifier, stretch: Stretch, recorded: bool) -> None:
        self._classifier, self._base = classifier, classifier.base
        self._stretch, self._recorded = stretch, recorded
        self._n_learned = self._n_classified = 0
        self._episodes: list[tuple[Floats, Ints, Ints]] = []
        self.purged: dict[float, int] = {}
        self.notes: dict[float, str] | None = None  # by episode, if the learner is asked for any

    def catch_up(self, n_learned: int, now: float, n_classified: int | None = None) -> None:
        stretch, base = self._stretch, self._base
        if base.past is not None:
            stop = int(stretch.times.searchsorted(now)) if n_classified is None else n_classified
            rows, self._n_classified = slice(self._n_classified, stop), stop
            ids = stretch.first_id + np.arange(rows.start, rows.stop)
            base.note_classified(
                ids, stretch.times[rows], stretch.codes[rows], stretch.predicted[rows]
            )
        if n_learned > self._n_learned:
            taken, self._n_learned = stretch.taken[self._n_learned : n_learned], n_learned
            labels = stretch.labels.take(taken)
            if self._recorded or self.notes is not None:
                at = learned_at(labels.due_at, stretch.times)
                starts = starts_of_runs(at)
                ends = np.append(starts[1:], len(at))
                sizes = base.retained.sizes_after(labels, ends, at[starts])
                self._episodes.append((at[starts], ends - starts, sizes))
            first_at, last_at = learned_at(labels.due_at[[0, -1]], stretch.times)
            self._classifier.note_learned(float(first_at))
            # The latest batch is what fell due since the time step before it.
            row = stretch.times.searchsorted(last_at)
            batch_due_from = stretch.times[row - 1] if row else labels.due_at[0]
            base.retain(labels, now, batch_due_from)
        base.now = now

    def close(self, n_learned: int, recorder: Recorder) -> None:
        times = self._stretch.times
        self.catch_up(n_learned, float(times[-1]), len(times))
        if self._episodes:
            at, batch_sizes, retained = map(np.concatenate, zip(*self._episodes, strict=True))
            purged = np.zeros_like(retained)
            purged[at.searchsorted(list(self.purged))] = list(self.purged.values())
            recorder.label_episodes(at, batch_sizes, retained - purged, purged, self.notes or {})
