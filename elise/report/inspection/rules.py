"""A tree's rules at any episode, found by training it again from the base alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from elise.base.reading import inspecting
from elise.base.reading.run_row import RunRow
from elise.base.running.labels import Labels, due_order
from elise.base.running.live import LiveBase
from elise.base.running.retained import LearnerWindow
from elise.base.store import Store
from elise.core.arrays import Floats
from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.learners.builtin import BUILT_IN
from elise.learners.capabilities import capabilities_of
from elise.learners.classifier import Classifier, start
from elise.learners.protocol import Context
from elise.report.inspection.heading import Heading, heading
from elise.report.inspection.times import Moment, TimeScale
from elise.results.stored_lives import StoredLives
from elise.scenario.learner import Learner
from elise.streams.stream import UNKNOWN

_SPANS = ("window", "mature_after")  # an older run may spell these as settings no longer can


@dataclass(frozen=True)
class Mismatch:
    """The first way in which training again did not give what the base holds."""

    episode: int
    what: str


@dataclass(frozen=True)
class Rules:
    run: Heading
    episode: int  # counted from 1
    at: Moment
    rules: str
    predictions_checked: int
    difference: Mismatch | None


def rules_at(store: Store, run: RunRow, episode: int | None, now: float | None) -> Rules:
    """Return the rules after an episode: by default the last one, or the last up to `now`."""
    name = run.setting("learner", "name") or Learner().name
    if not _has_rules(name):
        choices = ", ".join(filter(_has_rules, BUILT_IN))
        raise EliseError(
            f"Run {run.id} used the learner {name!r}. Rules are found by training again, which "
            f"never runs code that a base names, so only for {choices}."
        )
    if run.setting("learner", "correct") and not run.settings.get("instant"):
        raise EliseError(
            f"Run {run.id} used learner.correct, which averages two fits, so it has no one set of "
            "rules. Inspect a run without it."
        )
    if "detector" in run.settings and run.setting("detector", "on_alarm") != "nothing":
        raise EliseError(
            f"Run {run.id} had a detector that acts on its alarms, and training again does not "
            'repeat that. Inspect a run with detector.on_alarm = "nothing".'
        )
    run.require_examples()
    lives = StoredLives(store, run.id)
    at = lives.episodes["at"]
    n_episodes = len(at) if now is None else int(at.searchsorted(now, side="right"))
    if not n_episodes:
        raise EliseError(f"Run {run.id} has no episode{'' if now is None else ' by that time'}.")
    episode = n_episodes if episode is None else episode
    if not (isinstance(episode, int | np.integer) and 1 <= episode <= n_episodes):
        raise EliseError(f"There is no episode {episode!r}. Give one from 1 to {n_episodes}.")

    ends = np.append(at[1:], np.inf)[:episode]
    if now is not None:
        ends = ends.clip(max=np.nextafter(now, np.inf))
    training = _Training(store, run, lives, until=ends[-1])
    differences = [
        Mismatch(row + 1, what)
        for row, end in enumerate(ends)
        for what in training.repeat(row, end)
    ]
    return Rules(
        run=heading(run, now),
        episode=int(episode),
        at=TimeScale(run["dated"]).moment(at[episode - 1]),
        rules=training.classifier.learner.describe(),
        predictions_checked=training.n_checked,
        difference=differences[0] if differences else None,
    )


def _has_rules(name: object) -> bool:
    if not isinstance(name, str) or name not in BUILT_IN:
        return False
    return capabilities_of(Learner(name=name).make()).describes


class _Training:
    """Gives a fresh learner the stored labels, through the engine's own base and classifier."""

    def __init__(self, store: Store, run: RunRow, lives: StoredLives, until: float) -> None:
        self._lives = lives
        self._codes = run.codes(1, int(lives["classified_at"].searchsorted(until)))
        self._labels = _delivered(run, lives, self._codes)
        self._purged = inspecting.purged_ids(store, run.id)
        self._n_initial = run["initial"]
        self._n_taken = self.n_checked = 0
        self.classifier = _classifier(run, self._labels.part(0, 0), corrections=bool(lives.interim))

    def repeat(self, row: int, end: float) -> Iterator[str]:
        """Repeat an episode and the predictions up to `end`. Yield how they differ, if they do."""
        base, stored = self.classifier.base, self._lives.episodes
        now = base.now = float(stored["at"][row])
        first, self._n_taken = self._n_taken, int(self._labels.due_at.searchsorted(now))
        labels = self._labels.part(first, self._n_taken)
        labels = labels.where(base.window.holds(labels.classified_at, now))
        n_purged = self.classifier.learn(labels, now) if labels.size else 0
        found = {"batch_size": labels.size, "purged": n_purged, "retained": base.retained.size(now)}
        for name, count in found.items():
            if count != stored[name][row]:
                yield f"{name} is {count:,}, and the base holds {stored[name][row]:,.0f}"
        purged = {id_ for ids, _ in base.purges for id_ in ids.tolist()}
        base.purges.clear()
        if purged != self._purged.get(now, set()):
            yield "other examples are purged"
        if n_wrong := self._predictions_that_differ(now, end):
            yield f"{n_wrong:,} of the predictions that follow it differ"

    def _predictions_that_differ(self, since: float, before: float) -> int:
        bounds = self._lives["classified_at"].searchsorted([since, before])
        rows = slice(*bounds.clip(self._n_initial))
        if rows.start >= rows.stop or self.classifier.first_learned_at > since:
            return 0
        features, lives = self.classifier.features(self._codes[rows]), self._lives
        ruled = "decision" in lives.run.settings or lives.scoring.threshold is not None
        predicted, probabilities = self.classifier.classify(features, ruled)
        self.n_checked += len(predicted)
        if probabilities is not None and lives.probabilities is not None:  # a rule chose the class
            same = np.isclose(probabilities, lives.probabilities[rows]).all(axis=1)
            return int(np.count_nonzero(~same))
        return int(np.count_nonzero(predicted != lives["predicted_code"][rows]))


def _classifier(run: RunRow, no_labels: Labels, corrections: bool) -> Classifier:
    given = run.settings.get("learner", {})
    settings = Learner(**{key: given[key] for key in given if key not in _SPANS})
    window = LearnerWindow(run.span("learner", "window"), settings.window_examples)
    context = Context(
        schema=run.schema,
        rng=Seeds(run["seed"], run["repeat"]).rng("learner"),
        tie_order=tuple(range(len(run.classes))),
        window=window.span,
        window_examples=window.examples,
        dated=bool(run["dated"]),
        period=run["period"],
        n_initial=run["initial"],
        corrections=corrections,
        positive=run.positive,
    )
    learner = settings.make_uncorrected()
    start(learner, context)
    base = LiveBase(run.schema, no_labels, window, "codes", uses_examples=True, uses_sql=False)
    return Classifier(learner, context, base)


def _delivered(run: RunRow, lives: StoredLives, codes: Floats) -> Labels:
    """Return every delivery of the examples in `codes`, in the order of learning."""
    news = lives.news
    came = np.flatnonzero((news.rows < len(codes)) & (news.arrived_at < np.inf))
    rows, weights = news.rows[came], np.ones(len(came))
    if run.setting("learner", "weighted"):
        np.divide(1, lives.chance[rows], out=weights, where=lives.chance[rows] > 0)
    times = lives.classified_at[rows], news.arrived_at[came], news.usable_at[came]
    corrects = news.replaced[came] != UNKNOWN
    labels = Labels(rows + 1, codes[rows], news.classes[came], weights, *times, corrects)
    return labels.take(due_order(labels.due_at, labels.ids))
