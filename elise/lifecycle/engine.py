"""The life cycle of Marrs, Hickey and Black (2010), as SimPy processes.

    arrival -> classification -> filtering -> oracle -> administration -> base -> episodes

The processes pass batches: rows of a block, with nothing between them that could change what
happens. A batch goes through every stage at the time of its first example, and each stage
works out the later times of its examples. `Turn` fixes the order of events at one time.
Where no prediction can change a label, a whole block passes the later stages beforehand.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import simpy

from elise.base.running.live import LiveBase
from elise.base.running.predictions import FirstPredictions
from elise.base.running.retained import LearnerWindow
from elise.base.storing.record import RunRecord
from elise.core.arrays import Floats
from elise.core.errors import plugin_failed
from elise.learners.answers import check_probabilities
from elise.learners.classifier import Classifier
from elise.learners.steps import COLD
from elise.lifecycle.block import Block
from elise.lifecycle.clock import Clock, Handover, Process, Turn
from elise.lifecycle.decisions.tuner import Tuner
from elise.lifecycle.episodes import EpisodeProcess
from elise.lifecycle.feedback import Feedback
from elise.lifecycle.history.attributes import LabelHistory, with_room_for_history
from elise.lifecycle.history.batching import Dependence
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.recorder import Recorder
from elise.lifecycle.reevaluation import Reevaluation
from elise.lifecycle.review import Reviewers
from elise.lifecycle.stretches import Stretches

Progress = Callable[[int, int], None]  # examples classified so far, and in all


class LifeCycle:
    """One run of a plan."""

    def __init__(self, plan: Plan, progress: Progress | None = None) -> None:
        self._plan, self._feedback, self._progress = plan, plan.feedback, progress
        self._clock = clock = Clock(plan.first_at)
        self._base = _live_base(plan)
        self._base.predictions = self._predictions = FirstPredictions(len(plan.context.classes))
        self.classifier = Classifier(plan.learner, plan.context, self._base, plan.guesses)
        if plan.selector:
            self.classifier.on_purge = plan.selector.purge
            plan.selector.attach(self._base)
        self._reevaluation = Reevaluation(plan, self.classifier) if plan.n_bins else None
        self._recorder = Recorder(plan, self.classifier, self._reevaluation)
        self._reviewers = Reviewers(plan.review, plan.first_at) if plan.review else None
        self._settle_reviews = partial(_settle_reviews, self._reviewers, plan.feedback, self._base)
        self._episodes = EpisodeProcess(
            plan, clock, self.classifier, self._recorder, self._settle_reviews
        )
        self._rule, self._tuner = plan.rule, None
        if plan.rule is not None:
            self.classifier.decide_by(plan.rule, plan.first_at)
            if plan.rule.tuning is not None:
                self._tuner = Tuner(plan.rule, plan.row_times, self._base)
        self._history = LabelHistory(plan, self._base) if plan.stream.history else None
        self._dependence = Dependence(plan) if self._history and not plan.sends_ahead else None
        self._stretches = None
        if plan.selector or self.classifier.observes or plan.on_every_label:
            self._stretches = Stretches(plan, self.classifier, self._recorder, self._reviewers)
        self._to_classify, self._to_filter = Handover(clock), Handover(clock)
        self._to_verify, self._to_administer = Handover(clock), Handover(clock)

    def run(self) -> RunRecord:
        clock = self._clock
        self._gather_initial_examples()
        stages = [self.classification(), self.filtering(), self.oracle(), self.administration()]
        for process in (*stages, *map(self._guest, self._plan.processes)):
            clock.process(process)
        episodes, arrival = self._episodes.process(), self.arrival()
        whole = self._until_all_is_done(episodes, arrival)
        end: simpy.Event = clock.process(whole)
        if self._plan.until < np.inf:
            end |= clock.at(self._plan.until, Turn.END)
        try:
            clock.run(end)
        except BaseException as copy:
            raise _original(copy) from _original(copy).__cause__
        for process in (*stages, episodes, arrival, whole):
            process.close()  # or its arrays would wait for the garbage collector
        if self._reviewers:
            self._reviewers.finish(self._plan.until)
        self._settle_reviews(self._plan.until)
        return self._recorder.finish()

    def arrival(self) -> Process:
        """Cut the stream into batches, each ending before the next thing that could change it."""
        plan = self._plan
        for block in self._blocks():
            if plan.sends_ahead:
                self._to_filter.put((block, slice(0, block.size)))
            start = 0
            while start < block.size:
                now = float(block.times[start])
                yield self._clock.at(now, Turn.ARRIVAL)
                stop = self._prepare_batch(block, start)
                self._to_classify.put((block, slice(start, stop)))
                start = stop
            yield self._clock.at(now, Turn.ARRIVAL)  # by when the last batch is through
            self._record(block)

    def classification(self) -> Process:
        """Predict with the current classifier."""
        classifier = self.classifier
        while True:
            block, rows = batch = yield self._to_classify.get()
            if self._stretches:  # the strategy decides here, one example at a time
                self._settle_reviews(self._clock.now)
                self._stretches.play(block, rows, self._rule)
            else:
                codes = block.examples.codes[rows]
                block.predicted[rows], probabilities = classifier.classify(
                    classifier.features(codes)[:],
                    classifier.gives_probabilities,
                    block.amounts(rows),
                )
                if block.probabilities is not None:
                    block.probabilities[rows] = probabilities
                self._base.note_classified(
                    block.ids[rows], block.times[rows], codes, block.predicted[rows]
                )
            if self._tuner:
                self._tuner.note_classified(block, rows)
            if not self._plan.sends_ahead:
                self._to_filter.put(batch)
            if self._progress:
                done = block.start + rows.stop - self._plan.stream.n_initial
                self._progress(done, len(self._plan.timetable))

    def filtering(self) -> Process:
        """Decide which examples can get a label."""
        while True:
            batch = yield self._to_filter.get()
            self._feedback.filter(*batch)
            if self._tuner:
                self._tuner.note_filtered(*batch)
            self._to_verify.put(batch)

    def oracle(self) -> Process:
        """Say when each class becomes known. Reviewers may later bring that forward."""
        reviewed_in_loop = self._plan.on_every_label and not self._plan.sends_ahead
        while True:
            batch = yield self._to_verify.get()
            self._feedback.verify(*batch)
            if self._reviewers and not reviewed_in_loop:
                self._reviewers.submit_all(*batch)
            self._to_administer.put(batch)

    def administration(self) -> Process:
        """Put the labels in flight to the base."""
        while True:
            block, rows = yield self._to_administer.get()
            self._base.send(self._feedback.administer(block, rows))
            if self._plan.sends_ahead:
                self._settle_reviews(float(block.times[-1]))
                self._base.line_up(until=float(block.times[-1]))

    def _prepare_batch(self, block: Block, start: int) -> int:
        """Bring the threshold and the history up to date, and return where the batch ends."""
        now, horizon = float(block.times[start]), self._episodes.next_at
        if self._plan.processes:
            horizon = min(horizon, self._clock.peek())
        if self._tuner or self._history:
            self._settle_reviews(now)
        if self._tuner:
            if now >= self._tuner.next_at:
                self._rule = self._tuner.tuned(now)
                self.classifier.decide_by(self._rule, now)
            horizon = min(horizon, self._tuner.next_at)
        stop = int(block.times.searchsorted(horizon, "left" if horizon > now else "right"))
        if self._dependence:
            stop = min(stop, self._dependence.end_of_batch(block, start))
        if self._history:
            self._history.count(block, stop if self._dependence else block.size)
        return stop

    def _record(self, block: Block) -> None:
        if block.probabilities is not None:
            check_probabilities(block.probabilities, self.classifier.name)
            block.probabilities[block.predicted == COLD] = np.nan
        self._settle_reviews(self._clock.now)
        self._recorder.add(block)

    def _until_all_is_done(self, episodes: Process, arrival: Process) -> Process:
        yield self._clock.process(episodes) & self._clock.process(arrival)
        yield self._clock.at(self._clock.now, Turn.END)

    def _blocks(self) -> Iterator[Block]:
        """Draw the stream a block at a time. Examples of one time stay in one block."""
        plan, start = self._plan, 0
        while start < len(plan.timetable):
            last = min(start + plan.block_size, len(plan.timetable)) - 1
            stop = bisect_right(plan.timetable, plan.timetable[last], last)
            row, times = plan.stream.n_initial + start, plan.timetable[start:stop]
            block = _block(plan, row, times)
            self._feedback.offer(block)
            self._predictions.follow(block.predicted)
            if self._reevaluation:
                self._reevaluation.follow(block)
            if self.classifier.gives_probabilities:
                block.probabilities = np.empty((block.size, len(plan.context.classes)))
            if plan.selector:
                block.utilities = np.full(block.size, np.nan)
            if plan.review:
                block.queued_at, block.reviewed_at = np.full((2, block.size), np.inf)
            yield block
            start = stop

    def _gather_initial_examples(self) -> None:
        """They pass no filter. Without times of their own, they are labelled at time 0."""
        plan, feedback, stream = self._plan, self._feedback, self._plan.stream
        for start in range(0, stream.n_initial, plan.block_size):
            stop = min(start + plan.block_size, stream.n_initial)
            times = np.zeros(stop - start) if stream.times is None else stream.times[start:stop]
            block = _block(plan, start, times, initial=True)
            self._predictions.follow(block.predicted)
            rows, known = slice(0, block.size), block.examples.classes >= 0
            if stream.times is None:
                block.verified_at[known] = block.arrived_at[known] = 0
                labels = feedback.labels(block, rows, block.examples.classes, times)
                self._base.send(labels._replace(due_at=times).where(known))
            else:
                feedback.verify(block, rows)
                if plan.review and plan.review.only_path:  # they are in no queue to wait in
                    block.verified_at[known] = times[known]
                self._base.send(feedback.administer(block, rows))
            if self._history:
                self._history.count(block, block.size)
            self._base.note_classified(block.ids, times, block.examples.codes, block.predicted)
            self._recorder.add(block)

    def _guest(self, process: Callable[..., Process]) -> Process:
        try:
            yield from process(self._clock, self._base.view)
        except Exception as error:
            name = getattr(process, "__name__", "given")
            raise plugin_failed(f"The process {name}", error) from error


def _settle_reviews(
    reviewers: Reviewers | None, feedback: Feedback, base: LiveBase, now: float
) -> float:
    """Move the labels that reviewers have brought forward, and return when they next may."""
    if reviewers is None:
        return np.inf
    reviewers.work_before(now)
    for block, rows in reviewers.settle():
        base.retract(block.ids[rows])
        base.send(feedback.administer(block, rows))
    return reviewers.next_at


def _block(plan: Plan, start: int, times: Floats, initial: bool = False) -> Block:
    examples = with_room_for_history(plan.stream.examples(start, times), plan.context.schema)
    return Block(start, times, examples, plan.seeds, initial)


def _live_base(plan: Plan) -> LiveBase:
    learner, context = plan.capabilities, plan.context
    times = np.asarray(plan.timetable[0:1])
    sample = _block(plan, plan.stream.n_initial, times)
    nothing = slice(0, 0)
    return LiveBase(
        context.schema,
        plan.feedback.labels(sample, nothing, sample.examples.classes[nothing], times[nothing]),
        LearnerWindow(context.window, context.window_examples),
        learner.form,
        uses_examples=learner.uses_examples or bool(plan.processes),
        uses_sql=learner.uses_sql or bool(plan.processes),
        refitted_examples=plan.refitted_examples if learner.rereads_base else 0,
        n_initial=plan.stream.n_initial,
    )


def _original(error: BaseException) -> BaseException:
    """SimPy raises a copy of a process's exception, from the exception itself."""
    while type(error.__cause__) is type(error) and error.__cause__.args == error.args:
        error = error.__cause__
    return error
