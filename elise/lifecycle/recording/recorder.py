"""Collects what happens in a run into a record for the base."""

import json
from collections import Counter, deque
from typing import Any

import numpy as np

from elise.base import strict_json
from elise.base.storing.costs import costs_as_json
from elise.base.storing.record import FATES, RunRecord
from elise.base.storing.spool import Columns
from elise.core.arrays import Floats, Ints
from elise.learners.classifier import Classifier
from elise.learners.detection.watch import Watch
from elise.lifecycle.block import Block
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.block_lives import BlockLives
from elise.lifecycle.recording.curve import Curve
from elise.lifecycle.recording.examples import example_rows
from elise.lifecycle.recording.scores import Tallies
from elise.lifecycle.recording.usage import Usage
from elise.lifecycle.reevaluation import Reevaluation
from elise.metrics.detection import detection_scores

_EPISODE = ("at", "batch_size", "retained", "purged", "test_accuracy", "bayes_rate", "notes")
_EPISODES_HELD = 10_000
_COUNTED = (*FATES, "cold", "early", "young", "purged")


class Recorder:
    def __init__(
        self, plan: Plan, classifier: Classifier, reevaluation: Reevaluation | None
    ) -> None:
        self._plan, self._classifier, self._reevaluation = plan, classifier, reevaluation
        self._record = RunRecord(plan.context.schema)
        self._scores, self._curve = Tallies(plan), Curve(plan)
        self._open: deque[Block] = deque()
        self._episodes: list[tuple[Any, ...]] = []
        self._counts: Counter[str] = Counter()
        self._test_accuracy: float | None = None
        self._last_notes: str | None = None
        self._usage = Usage()

    def add(self, block: Block) -> None:
        """Take a block that has been through every stage. Reviewers may still change it."""
        self._open.append(block)
        while self._open and not self._open[0].awaits_review.any():
            self._close(self._open.popleft())
        self._flush_purges()
        self._usage.look()

    def episode(self, *values: Any) -> None:
        """Note an episode, by the values that `_EPISODE` names."""
        if len(self._episodes) == _EPISODES_HELD:
            self._flush_episodes()
        self._episodes.append(values)

    def label_episodes(
        self, at: Floats, batch_size: Ints, retained: Ints, purged: Ints, notes: dict[float, str]
    ) -> None:
        """Note episodes on every label. A summary keeps only those whose notes are new."""
        columns: Columns = dict(zip(_EPISODE, (at, batch_size, retained, purged), strict=False))
        if not self._plan.records_examples:
            noted = [*map(notes.get, at.tolist())]
            before, self._last_notes = [self._last_notes, *noted], noted[-1]
            kept = [n for n, text in enumerate(noted) if text and text != before[n]]
            columns = {name: column[kept] for name, column in columns.items()}
        if notes:
            texts = map(notes.get, columns["at"].tolist())
            columns["notes"] = [text and strict_json.of(text) for text in texts]
        if len(columns["at"]):
            self._record.rows.add("episodes", columns)

    def finish(self) -> RunRecord:
        plan, record = self._plan, self._record
        while self._open:
            self._close(self._open.popleft())
        self._flush_episodes()
        self._flush_purges()
        headline, scores = self._scores.finish()
        record.rows.add("scores", scores)
        if self._reevaluation:
            record.rows.add("reevaluations", self._reevaluation.finish())
        curve = self._curve.finish()
        record.rows.add("curve_counts", curve)

        first_row, n_examples = plan.stream.n_initial, len(plan.timetable)
        rows = [row - first_row for row in plan.stream.drift_rows]
        at_rows = [plan.timetable[row] for row in rows if 0 <= row < n_examples]
        drifts = sorted({*map(float, (*plan.stream.drift_points, *at_rows))})
        if plan.watch:
            self._add_alarms(plan.watch, drifts, len(scores["position"]))
        record.run |= headline | {name: self._counts[name] for name in _COUNTED}
        record.run |= {name: int(curve[name][-1]) for name in ("offered", "spent")}
        record.run |= {
            "examples": n_examples,
            "initial": first_row,
            "scored": int(curve["scored"].sum()),
            "test_accuracy": self._test_accuracy,
            "budget": plan.context.budget if plan.selector else None,
            "first_at": plan.first_at,
            "last_at": plan.last_at,
            "period": plan.context.period,
            "dated": int(plan.stream.dated),
            "stream": plan.stream.name,
            "classes": json.dumps(plan.context.classes),
            "drift_points": json.dumps(drifts),
        }
        record.run |= self._terms_of_scoring() | self._usage.finish()
        return record

    def _add_alarms(self, watch: Watch, drifts: list[float], n_scores: int) -> None:
        plan, rows = self._plan, self._record.rows
        if times := [alarm.at for alarm in watch.alarms]:
            rows.add("alarms", {"position": list(range(len(times))), "at": times})
        # Only a made-up concept is known not to drift without the user's word for it.
        is_made_up = plan.stream.bayes_rate(plan.first_at) is not None
        known = drifts or plan.stream.drifts_listed or is_made_up
        played = [at for at in drifts if plan.first_at <= at <= plan.last_at]
        scores = detection_scores(watch.alarms, played if known else None, watch.within)
        names = ("metric", "class", "value", "coverage", "reason")
        columns: Columns = dict(zip(names, zip(*scores, strict=True), strict=True))
        positions = list(range(n_scores, n_scores + len(scores)))
        rows.add("scores", columns | {"reading": ["true"] * len(scores), "position": positions})

    def _terms_of_scoring(self) -> dict[str, Any]:
        """Return what the settings came to, since a default may depend on the data."""
        plan, scoring = self._plan, self._plan.scoring
        terms = {
            "costs": costs_as_json(scoring),
            "guesses": int(plan.guesses),
            "score_from": scoring.score_from if scoring.score_from > -np.inf else None,
            "true_until": plan.stream.true_until if plan.stream.true_until < np.inf else None,
            "horizon": plan.stream.horizon,
            "mature_after": plan.feedback.mature_after,
        }
        if scoring.positive is not None:
            terms["positive"] = plan.context.classes[scoring.positive]
            terms["positives"] = self._counts["positives"]
        return terms

    def _close(self, block: Block) -> None:
        lives = BlockLives(block, self._plan)
        if not block.initial:
            self._scores.add(lives)
            self._curve.add(lives)
            self._count(lives)
        if self._plan.records_examples:
            own, rows = self._plan.stream.ids, slice(block.start, block.start + block.size)
            log_ids = None if own is None else own[rows].tolist()
            self._record.add_attributes(block.ids, block.examples.codes, log_ids)
            for table, columns in example_rows(lives, self._plan).items():
                self._record.rows.add(table, columns)

    def _count(self, lives: BlockLives) -> None:
        cold = ~lives.answered
        if self._plan.guesses:
            cold = lives.classified_at < self._classifier.first_learned_at
        masks = {fate: lives.fates == code for code, fate in enumerate(FATES)} | {
            "cold": cold,
            "early": lives.answered & ~lives.scored,
            "young": lives.scored & ~lives.in_cohort,
        }
        if (positive := self._plan.scoring.positive) is not None:
            masks["positives"] = lives.in_cohort & (lives.true_classes == positive)
        for name, mask in masks.items():
            self._counts[name] += int(np.count_nonzero(mask))

    def _flush_episodes(self) -> None:
        if self._episodes:
            columns: Columns = dict(zip(_EPISODE, zip(*self._episodes, strict=True), strict=True))
            columns["notes"] = [notes and strict_json.of(notes) for notes in columns["notes"]]
            tested = [value for value in columns["test_accuracy"] if value is not None]
            self._test_accuracy = tested[-1] if tested else self._test_accuracy
            self._record.rows.add("episodes", columns)
            self._episodes = []

    def _flush_purges(self) -> None:
        purges = self._classifier.base.purges
        sizes = [len(ids) for ids, _ in purges]
        self._counts["purged"] += sum(sizes)
        if self._plan.records_examples and any(sizes):
            ids, times = zip(*purges, strict=True)
            purged, purged_at = np.concatenate(ids), np.repeat(times, sizes)
            order = purged.argsort()  # rows go in quickest in the order of their key
            rows = {"example_id": purged[order], "purged_at": purged_at[order]}
            self._record.rows.add("purges", rows)
        purges.clear()
