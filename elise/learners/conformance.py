"""Testing a learner against the protocol. The built-in learners go through the same checks."""

import contextlib
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import joblib
import numpy as np

from elise.core.arrays import Array
from elise.core.errors import EliseError
from elise.learners.adapters.adapt import adapt
from elise.learners.answers import check_probabilities
from elise.learners.capabilities import capabilities_of
from elise.learners.rehearsal import Rehearsal, Sample, made_up_samples, made_up_scores


class Check(NamedTuple):
    """One rule of the protocol. Data that a learner cannot run on at all is `skipped`."""

    rule: str
    outcome: Literal["passed", "failed", "skipped"]
    explanation: str = ""


class Conformance(NamedTuple):
    checks: list[Check]

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.outcome == "failed"]

    @property
    def passed(self) -> bool:
        return not self.failures


Rehearse = Callable[[], Rehearsal]


def conformance(
    learner: Any, options: dict[str, Any] | None = None, sample: Sample | None = None
) -> Conformance:
    """Test a class, function or instance on a sample, or on three kinds of made-up data.

    A learner need not take every kind, but must keep the rules on those that it takes.

    >>> from sklearn.naive_bayes import GaussianNB
    >>> conformance(GaussianNB()).failures
    []
    """
    made = adapt(learner, options or {})  # what is no learner at all is the caller's mistake
    if sample is not None:
        samples = [sample]
    else:
        samples = [made_up_scores()] if capabilities_of(made).fixed else made_up_samples()
    checks, usable = [], {}
    for data in samples:

        def rehearse(data: Sample = data) -> Rehearsal:
            return Rehearsal(adapt(learner, options or {}), data)

        problem = _problem(_runs, rehearse)
        checks.append(Check(f"runs on {data.name}", "skipped" if problem else "passed", problem))
        if not problem:
            usable[data.name] = rehearse
    if not usable:
        return Conformance([check._replace(outcome="failed") for check in checks])
    for rule, test in _RULES.items():
        problems = (f"On {n}: {p}" for n, make in usable.items() if (p := _problem(test, make)))
        problem = next(problems, "")
        checks.append(Check(rule, "failed" if problem else "passed", problem))
    return Conformance(checks)


def _problem(test: Callable[[Rehearse], str | None], rehearse: Rehearse) -> str:
    try:
        return test(rehearse) or ""
    except EliseError as error:
        hint = " Copy the features before changing them." if "read-only" in str(error) else ""
        return f"{error}{hint}"


def _runs(rehearse: Rehearse) -> None:
    rehearse().play().answers()


def _survives_a_poor_start(rehearse: Rehearse) -> str | None:
    rehearsal = rehearse()
    classes = rehearsal.sample.classes
    try:
        for rows in np.split((classes == classes[0]).nonzero()[0][:4], [1]):
            rehearsal.learn(rows)
            rehearsal.answers()
    except EliseError as error:
        return f"{error}. The first labels back are often few and of one class: predict that class."
    return None


def _is_repeatable(rehearse: Rehearse) -> str | None:
    first = rehearse().play().answers()
    if _differ(first, rehearse().play().answers()):
        return (
            "two runs with one seed gave different answers. Draw random numbers from context.rng, "
            "and keep what is learned on the instance, not on the class or in a global."
        )
    return None


def _classifies_without_changing(rehearse: Rehearse) -> str | None:
    advice = "How often ELISE asks must not matter: change state only in learn or observe."
    asked = rehearse().play(ask=True)
    answers, before = asked.answers(), _state(asked.learner)  # by now, caches are filled
    again, after = asked.answers(), _state(asked.learner)
    if changed := [name for name in after if before.get(name) != after[name]]:
        return f"classifying changed self.{changed[0]}. {advice}"
    if _differ(answers, again):
        return f"the same rows got other answers the second time. {advice}"
    if not _is_repeatable(rehearse) and _differ(answers, rehearse().play().answers()):
        return f"extra questions between episodes changed later answers. {advice}"
    return None


def _ignores_the_batch_size(rehearse: Rehearse) -> str | None:
    rehearsal = rehearse().play()
    together = rehearsal.answers()
    apart = np.vstack([rehearsal.answers(slice(row, row + 1)) for row in range(len(together))])
    if n_rows := _differ(together, apart):
        return (
            f"{n_rows} of {len(together)} rows got another answer alone than among the others. "
            "A row's answer must not depend on its neighbours, which may lie in its future: "
            "fit scales and encodings in learn."
        )
    return None


def _gives_sound_probabilities(rehearse: Rehearse) -> str | None:
    rehearsal = rehearse().play()
    answers = rehearsal.answers()
    predicted, chances = answers[:, 0].astype(int), answers[:, 1:]
    if not chances.size:
        return None
    check_probabilities(chances, rehearsal.classifier.name)
    if _differ(answers[:, :1], rehearsal.answers(with_probabilities=False)):
        return "classify_with_probabilities and classify disagree. Return the same classes."
    if (chances[np.arange(len(chances)), predicted] < chances.max(axis=1)).mean() > 0.8:
        return "the predicted class is seldom the likeliest. Order the columns as context.classes."
    return None


def _purges_only_its_own(rehearse: Rehearse) -> str | None:
    if strangers := rehearse().play().strangers:
        return (
            f"learn asked to purge {min(strangers)}, which is not the id of an example that it was "
            "given. Return values of batch.ids, and not positions."
        )
    return None


_RULES = {
    "a first batch of one class is survived": _survives_a_poor_start,
    "a seed fixes the answers": _is_repeatable,
    "classify changes no state": _classifies_without_changing,
    "answers do not depend on the batch size": _ignores_the_batch_size,
    "probabilities, if any, are sound": _gives_sound_probabilities,
    "only known examples are purged": _purges_only_its_own,
}


def _differ(first: Array, second: Array) -> int:
    """Count the rows that differ by more than the rounding of single precision."""
    return int((~np.isclose(first, second, rtol=0, atol=1e-5, equal_nan=True)).any(axis=1).sum())


def _state(learner: Any) -> dict[str, str | None]:
    digests = {}
    for name, value in getattr(learner, "__dict__", {}).items():
        with contextlib.suppress(Exception):  # what cannot be pickled is judged by its answers
            digests[name] = joblib.hash(value)
    return digests
