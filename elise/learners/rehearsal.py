"""A few episodes outside any simulation, for testing a learner."""

from typing import Any, NamedTuple, Self

import numpy as np

from elise.base.running.labels import Labels
from elise.base.running.live import LiveBase
from elise.base.running.retained import LearnerWindow
from elise.core.arrays import Array, Ints, read_only
from elise.core.errors import EliseError
from elise.learners.answers import purged_ids
from elise.learners.capabilities import capabilities_of
from elise.learners.classifier import Classifier, start
from elise.learners.protocol import Context
from elise.streams.schema import Attribute, Schema
from elise.streams.stream import Stream

SAMPLE_ROWS = 400
_FIRST_ID = 1001  # so that a position in a batch is never an id
_N_EPISODES = 3


class Sample(NamedTuple):
    """Labelled examples. The last tenth is only ever classified."""

    name: str
    schema: Schema
    codes: Array
    classes: Ints
    positive: int | None = None
    score: int | None = None  # the attribute that holds the probabilities of a logged model


def made_up_samples() -> list[Sample]:
    """Return numeric, nominal and mixed examples of two classes that are easy to tell apart."""
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 2, SAMPLE_ROWS)
    numbers = abs(rng.normal(2 + 2 * classes[:, None] * [1, 0.5, 0], 1))
    values = np.digitize(numbers, [2, 3.5]).astype(np.uint8)
    mixed = np.where(
        rng.random((SAMPLE_ROWS, 3)) < 0.05, np.nan, np.c_[numbers[:, :2], values[:, 0]]
    )
    numeric = tuple(Attribute(f"x{n}") for n in (1, 2, 3))
    nominal = tuple(Attribute(f"a{n}", ("low", "middle", "high")) for n in (1, 2, 3))
    kinds: dict[str, tuple[tuple[Attribute, ...], Array]] = {
        "numeric attributes": (numeric, numbers),
        "nominal attributes": (nominal, values),
        "mixed attributes with missing values": ((*numeric[:2], nominal[0]), mixed),
    }
    return [
        Sample(name, Schema(attributes, ("no", "yes")), codes, classes)
        for name, (attributes, codes) in kinds.items()
    ]


def made_up_scores() -> Sample:
    """Return the numeric examples, with a model's probability in place of the first attribute."""
    _, schema, codes, classes, *_ = made_up_samples()[0]
    codes[:, 0] = 1 / (1 + np.exp(6 - 2 * codes[:, 0]))
    return Sample("made-up scores", schema, codes, classes, positive=1, score=0)


def sample_of(stream: Stream) -> Sample:
    """Return labelled rows from the start of a stream, spread out so that classes mix."""
    n_rows = min(stream.n_rows, 250 * SAMPLE_ROWS)
    times = np.arange(n_rows, dtype=float) if stream.times is None else stream.times[:n_rows]
    examples = stream.examples(0, times)
    rows = np.random.default_rng(0).permutation((examples.classes >= 0).nonzero()[0])[:SAMPLE_ROWS]
    if len(rows) < 10:
        raise EliseError(f"{stream.name} has {len(rows)} labelled rows. Give at least 10.")
    codes, classes = examples.codes[rows], examples.classes[rows].astype(int)
    return Sample(stream.name, stream.schema, codes, classes, stream.positive, stream.score)


class Rehearsal:
    """A learner behind the engine's own checks. Row i of the sample is classified at time i."""

    def __init__(self, learner: Any, sample: Sample) -> None:
        self.learner, self.sample = learner, sample
        self.strangers: frozenset[int] = frozenset()  # ids that it purged and was never given
        self._given: set[int] = set()
        self._n_training = len(sample.classes) * 9 // 10
        tie_order = tuple(range(len(sample.schema.classes)))
        rng = np.random.default_rng(1)
        context = Context(
            sample.schema, rng, tie_order, positive=sample.positive, score=sample.score
        )
        start(learner, context)
        capabilities = capabilities_of(learner)
        self._base = LiveBase(
            sample.schema,
            self._labels(np.arange(0)),
            LearnerWindow(),
            capabilities.form,
            capabilities.uses_examples,
            capabilities.uses_sql,
        )
        self.classifier = _Witness(learner, context, self._base)

    def play(self, ask: bool = False) -> Self:
        """Learn the training rows. With `ask`, also classify the rest after each episode."""
        for rows in np.array_split(np.arange(self._n_training), _N_EPISODES):
            self.learn(rows)
            if ask:
                self.answers()
        return self

    def learn(self, rows: Ints) -> None:
        if not len(rows):
            return
        labels = self._labels(rows)
        self._given.update(labels.ids.tolist())
        if self.classifier.observes:
            self._observe(labels)
        unclassified = np.full(len(rows), -1)
        self._base.note_classified(labels.ids, labels.classified_at, labels.codes, unclassified)
        self._base.now = now = labels.due_at[-1] + 0.25
        self.classifier.learn(labels, now)
        self.classifier.notes()
        self.strangers = self.classifier.asked_to_purge - self._given

    def answers(self, rows: slice = slice(None), with_probabilities: bool = True) -> Array:
        """Return a row for each test example: its predicted class, then any probabilities."""
        features = self.classifier.features(read_only(self.sample.codes[self._n_training :][rows]))
        wanted = with_probabilities and self.classifier.gives_probabilities
        predicted, chances = self.classifier.classify(features[:], wanted)
        return np.column_stack([predicted] if chances is None else [predicted, chances])

    def _observe(self, labels: Labels) -> None:
        features = self.classifier.features(labels.codes)
        try:
            for row, at in enumerate(labels.classified_at.tolist()):
                self.learner.observe(features[row : row + 1], at)
        except Exception as error:
            raise self.classifier.failed("observe", error) from error

    def _labels(self, rows: Ints) -> Labels:
        times = rows.astype(float)
        return Labels(
            ids=rows + _FIRST_ID,
            codes=self.sample.codes[rows],
            classes=self.sample.classes[rows],
            weights=np.ones(len(rows)),
            classified_at=times,
            arrived_at=times + 0.5,
            due_at=times + 0.5,
            corrects=np.zeros(len(rows), bool),
        )


class _Witness(Classifier):
    """Remembers which ids the learner asked to purge, where the engine ignores unknown ones."""

    asked_to_purge: frozenset[int] = frozenset()

    def purge(self, answer: Any, now: float) -> int:
        ids = purged_ids(answer, self.name)
        self.asked_to_purge |= set(ids.tolist())
        return super().purge(ids, now)
