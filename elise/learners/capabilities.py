"""What a learner can do. This is the one place that reads its optional methods and attributes.

A name counts only if it holds the right kind of thing, so a learner's own data is left alone.
What goes beyond the protocol is never inferred from a name: a learner asks for it with `@own_steps`
or `__elise_capabilities__`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from types import MethodType
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import numpy as np

from elise.core.errors import EliseError
from elise.streams.schema import Form

if TYPE_CHECKING:
    from elise.learners.parzen.window import ParzenWindow
    from elise.learners.steps import Steps, Stretch

_Method = TypeVar("_Method", bound=Callable[..., Any])

_REPLACED_BY_STEPS = (
    "learn", "classify", "probabilities", "classify_with_probabilities",
    "can_classify", "observe", "counts",
)  # fmt: skip
_NEVER_SKIPPED = ("start", "observe", "can_classify")  # a learner that has one depends on it


@dataclass(frozen=True)
class Capabilities:
    """The capabilities of a started learner.

    Its class may correct them with `__elise_capabilities__(self, found) -> Capabilities`.
    """

    name: str  # for messages
    form: Form
    gives_probabilities: bool
    probabilities_alone: bool  # `probabilities` is there to be called
    both_at_once: bool  # and so is `classify_with_probabilities`
    gives_counts: bool
    observes: bool
    takes_notes: bool
    describes: bool
    may_be_cold: bool  # `can_classify` says when it can answer; otherwise, from its first batch
    incremental: bool
    uses_sql: bool
    uses_examples: bool
    rereads_base: bool  # it may read those examples in every episode
    # None if it does not say. It is asked late, since an adapter fits a model to find out.
    uses_weights: Callable[[], bool | None]
    steps: Callable[[Stretch], Steps | None] | None  # None, either way: call its ordinary methods
    fixed: bool = False  # it learns nothing, so no label changes an answer
    memoryless: bool = False  # its answers depend only on the examples of its latest fit
    allows_for_delays: bool = False  # quick classes do not mislead it, so it need not wait
    # Its labels, if its counts are sums of kernels over them. Strategies then need no refits.
    parzen_window: Callable[[], ParzenWindow] | None = None

    def without_probabilities(self) -> Capabilities:
        return replace(
            self, gives_probabilities=False, probabilities_alone=False, both_at_once=False
        )

    def probabilities(self, learner: Any, features: Any) -> Any:
        """Return a learner's probabilities, from whichever method gives them."""
        if self.probabilities_alone:
            return learner.probabilities(features)
        return learner.classify_with_probabilities(features)[1]


def own_steps(method: _Method) -> _Method:
    """Mark the method that gives a learner's own `Steps` for a stretch, usually compiled.

    They take the place of its ordinary methods, unless a subclass overrides one of those.
    """
    method.gives_own_steps = True  # type: ignore[attr-defined]
    return method


def capabilities_of(learner: Any) -> Capabilities:
    """Return what a learner can do. Start it first, since `start` may settle some of that."""
    has = partial(has_method, learner)
    # Where a subclass overrides one way to an answer, the inherited way would go around it.
    both, alone = _depth(learner, "classify_with_probabilities"), _depth(learner, "probabilities")
    uses_examples = _flag(learner, "uses_examples") is not False
    found = Capabilities(
        name=type(learner).__name__,
        form=form_of(learner),
        gives_probabilities=has("probabilities") or has("classify_with_probabilities"),
        probabilities_alone=has("probabilities") and alone <= both,
        both_at_once=has("classify_with_probabilities")
        and both <= min(alone, _depth(learner, "classify")),
        gives_counts=has("counts"),
        observes=has("observe"),
        takes_notes=has("notes"),
        describes=has("describe"),
        may_be_cold=has("can_classify"),
        incremental=is_incremental(learner),
        uses_sql=_flag(learner, "uses_sql") is not False,
        uses_examples=uses_examples,
        rereads_base=uses_examples,
        uses_weights=partial(_flag, learner, "uses_weights"),
        steps=_steps(learner),
    )
    correct = getattr(type(learner), "__elise_capabilities__", None)
    return found if correct is None else correct(learner, found)


def is_incremental(learner: Any) -> bool:
    """This alone is asked before `start`, whose context depends on the episodes."""
    return _flag(learner, "incremental") is True


def form_of(part: Any) -> Form:
    form: Any = _attribute(part, "form")
    if not isinstance(form, str):
        return "array"
    if form not in get_args(Form):
        raise EliseError(
            f"{type(part).__name__}.form is {form!r}. Give one of {', '.join(get_args(Form))}, "
            "or rename the attribute if it is not about the form of the features."
        )
    return form  # type: ignore[return-value]


def has_method(part: Any, name: str) -> bool:
    value = _attribute(part, name)
    if value is None or callable(value):
        return value is not None
    if name in _NEVER_SKIPPED:
        for owner in type(part).__mro__:
            if callable(vars(owner).get(name)):
                raise EliseError(
                    f"{type(part).__name__}.{name} is {value!r:.60}, which hides the method "
                    f"{owner.__name__}.{name}. Rename the attribute."
                )
    return False


def _flag(learner: Any, name: str) -> bool | None:
    value = _attribute(learner, name)
    return bool(value) if isinstance(value, bool | np.bool_) else None


def _attribute(part: Any, name: str) -> Any:
    try:
        return getattr(part, name, None)
    except EliseError:
        raise
    except Exception:  # a property of its own, which has no value before it has learned
        return None


def _depth(learner: Any, name: str) -> float:
    """Return how far up a method is defined: 0 on the instance, 1 on its class, and so on."""
    if not has_method(learner, name):
        return np.inf
    owners = (learner, *type(learner).__mro__)
    depths = (n for n, owner in enumerate(owners) if name in getattr(owner, "__dict__", ()))
    return next(depths, len(owners))  # or else `__getattr__` gives it


def _steps(learner: Any) -> Callable[[Stretch], Steps | None] | None:
    """Return the learner's own steps, unless they would go around a subclass's method."""
    for depth, owner in enumerate(type(learner).__mro__, 1):
        for method in vars(owner).values():
            if _attribute(method, "gives_own_steps") is True:
                helpers = [name for name in vars(owner) if re.match("_[^_]", name)]
                replaced = (*_REPLACED_BY_STEPS, *helpers)
                overridden = any(_depth(learner, name) < depth for name in replaced)
                return None if overridden else MethodType(method, learner)
    return None
