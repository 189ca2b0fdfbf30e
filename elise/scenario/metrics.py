"""The [metrics] table: the positive class, a threshold, costs, and the metrics given on request."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from elise.core.errors import EliseError, suggest
from elise.metrics.names import METRICS, is_own
from elise.metrics.own import OwnMetric
from elise.metrics.scoring import Scoring
from elise.metrics.tally import Extras
from elise.scenario.conditions import code_of
from elise.scenario.costs import Costs, cost_columns, cost_table
from elise.scenario.plugins import make_function
from elise.scenario.settings import Moment, Plugin, Settings, Share, moment
from elise.streams.stream import Stream

_AFFIRMATIVE = {"1", "1.0", "+1", "+", "true", "t", "yes", "y", "positive", "pos", "p"}
_NEGATIVE = {"0", "0.0", "-1", "-1.0", "-", "false", "f", "no", "n", "negative", "neg"}


class Metrics(Settings):
    """What is scored, and from when.

    >>> Metrics(positive="fraud", costs="amount,5", threshold=0.2).costs
    ['amount', 5.0]
    """

    positive: str | bool | int | None = None
    """The class for ROC AUC and thresholds. By default the reported one, one like `yes`, or a
    file's rarer.

    Failing those, it is the second of two in sorted order. `runs.positive` holds it.
    """
    headline: str | None = None
    """The metric of a verdict, such as `"recall:fraud"`.

    By default it is cost where costs are set. Where one class has over 80% of the rows it is
    roc_auc, or balanced_accuracy without probabilities. Otherwise it is accuracy.
    """
    threshold: Share | None = None
    """Predict the positive class from this probability up.

    Below it, the likeliest other class is predicted. That changes the stored predictions, and so
    what filters see. It needs a learner with probabilities, and `positive` among three classes or
    more.
    """
    score_from: Moment | None = None
    """Earlier examples are learned from, but not scored."""
    costs: Costs | None = None
    """Those of a miss and a false alarm, `["amount", 5]`, or a table by true and predicted class.

    A cost is a number, or the name of a numeric column. In a table, a cell that is left out costs
    0, and a gain is a negative cost.
    """
    estimate: bool | None = None
    """Store the estimated reading. By default, for a log of up to two million rows."""
    reevaluate: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Also score later predictions, in this many bins of the wait."""
    fading: Annotated[float, Field(gt=0, le=1)] | None = None
    """Adds faded metrics with this factor.

    Each scored row of known class multiplies the weight of all earlier rows by it. The stored value
    is that at the end of the stream, and has no interval from blocks of time.
    """
    false_positive_rate: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Adds `recall_at_fpr`.

    That is the highest recall of the positive class at any threshold that flags at most this share
    of the other rows. Equal probabilities are flagged together, and nothing is interpolated.
    """
    own: dict[str, Plugin] | None = None
    """Your own metrics, by name.

    A function gets the true and the predicted classes of the known rows, as arrays of text in
    stream order, and returns a number or NaN. If it has the parameter `probabilities`, it gets a
    dict with an array for each class, and rows without any are left out. If it has `sample_weight`,
    it gets the weights of the weighted reading, which is undefined otherwise.

    The run holds these rows in memory. On a file, the function is called again with each of 64
    blocks of time left out, which gives the intervals. A figure on a part of the blocks is then
    exact for a mean over rows, and a first-order estimate otherwise.
    """

    def columns(self) -> list[str]:
        """Return the columns of the stream that hold costs."""
        return cost_columns(self.costs)

    def build(self, classes: tuple[str, ...], dated: bool, positive: int | None) -> Scoring:
        score_from = -math.inf
        if self.score_from is not None:
            score_from = moment(self.score_from, dated, "metrics.score_from")
        fixed, by_row = cost_table(self.costs, classes, positive)
        extras = Extras(self.fading, self.false_positive_rate, own_metrics(self.own or {}))
        return Scoring(positive, self.threshold, score_from, fixed, by_row, self.estimate, extras)

    def positive_of(self, stream: Stream, needed_by: str | None = None) -> int | None:
        """Return the positive class: as set, the one reported, as the names tell, or the rarer."""
        classes = stream.schema.classes
        if self.positive is not None:
            return code_of(self.positive, classes, "metrics.positive")
        if stream.silent is None and (named := affirmative(classes)) is not None:
            return classes.index(named)
        if stream.positive is not None:
            if stream.silent is None and stream.score_falls_with(stream.positive):
                raise EliseError(
                    f"stream.score is lower for {classes[stream.positive]!r}, the rarer class, so "
                    f"it may be the chance of {classes[1 - stream.positive]!r}. Set "
                    "metrics.positive to the class whose chance it is."
                )
            return stream.positive
        if isinstance(self.costs, list):
            needed_by = "The cost of a miss"
        if self.threshold is not None:
            needed_by = "metrics.threshold"
        if needed_by is not None:
            raise EliseError(
                f"{needed_by} is set, but not the class that it applies to. "
                f"Set metrics.positive. {suggest('', classes)}"
            )
        return 1 if len(classes) == 2 else None


def own_metrics(plugins: Mapping[str, Any]) -> tuple[OwnMetric, ...]:
    found = []
    for name, plugin in plugins.items():
        key = f"metrics.own.{name}"
        if name in METRICS:
            raise EliseError(f"{key}: {name} is a built-in metric. Give yours another name.")
        if not is_own(name):
            raise EliseError(
                f"{key}: the name must end in _score if more is better, or in _loss or _error if "
                "less is. Write it in small letters, digits and _, as in f2_score or brier_loss, "
                "and do not begin it with observed_, estimated_ or faded_."
            )
        function = make_function(plugin, key, keywords=("probabilities", "sample_weight"))
        found.append(OwnMetric(name, function))
    return tuple(found)


def affirmative(classes: tuple[str, ...]) -> str | None:
    """Return the one of two classes whose name says that it is the positive one.

    >>> affirmative(("No", "Yes")), affirmative(("fraud", "legitimate")), affirmative(("1", "2"))
    ('Yes', None, None)
    """
    others = [name for name in classes if name.lower() not in _NEGATIVE]
    if len(classes) == 2 and len(others) == 1 and others[0].lower() in _AFFIRMATIVE:
        return others[0]
    return None
