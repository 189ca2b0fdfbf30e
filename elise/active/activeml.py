"""The stream strategies and budget managers of scikit-activeml, as parts of a strategy."""

from typing import Any

import numpy as np
from skactiveml.base import BudgetManager, SingleAnnotatorStreamQueryStrategy, SkactivemlClassifier

from elise.active.view import View
from elise.core.arrays import Floats, Ints
from elise.core.errors import EliseError
from elise.core.parameters import parameters_of
from elise.core.seeds import library_seed
from elise.learners.protocol import Context
from elise.streams.schema import Schema


def adapted(part: Any, key: str) -> Any:
    """Return a fresh object of scikit-activeml as the part that `key` names."""
    name = type(part).__name__
    if key == "strategy" and isinstance(part, SingleAnnotatorStreamQueryStrategy):
        return ActivemlStrategy(part, name)
    if key == "budget_manager" and isinstance(part, BudgetManager):
        return ActivemlManager(part, name)
    raise EliseError(
        f"active.{key} cannot be scikit-activeml's {name}. Name a strategy of skactiveml.stream "
        "as active.strategy, or a manager of skactiveml.stream.budgetmanager as "
        "active.budget_manager."
    )


class _Adapter:
    """Their `query` changes nothing, so `update` is called once the decision is final."""

    def __init__(self, theirs: Any, name: str) -> None:
        self._theirs, self.part_name = theirs, name

    def start(self, context: Context) -> None:
        """Fill in the run's budget, classes and seeds, also in a strategy's own manager."""
        for key, value in self._theirs.get_params().items():
            match key.rpartition("__")[2], value:
                case "budget", None:
                    value = context.budget
                case "budget", _ if value != context.budget:
                    raise EliseError(
                        f"{self.part_name} has the budget {value}, and active.budget is "
                        f"{context.budget}. Set only active.budget."
                    )
                case "random_state", None:
                    value = library_seed(context.rng)
                case "classes", None:
                    value = np.arange(len(context.classes))
            self._theirs.set_params(**{key: value})


class ActivemlManager(_Adapter):
    def query(self, utility: float) -> bool:
        self._utilities = np.array([utility])
        return len(self._theirs.query_by_utility(self._utilities)) > 0

    def decided(self, bought: bool) -> None:
        update = self._theirs.update
        more = {"utilities": self._utilities} if "utilities" in parameters_of(update) else {}
        update(candidates=np.zeros((1, 1)), queried_indices=_indices(bought), **more)


class ActivemlStrategy(_Adapter):
    """Its classifier is the run's learner, as the view shows it. It keeps its own budget."""

    form = "codes"
    decides_with_utility = True  # in one call, so nothing can change the utility in between

    def __init__(self, theirs: Any, name: str) -> None:
        super().__init__(theirs, name)
        takes = parameters_of(theirs.query)
        self.needs_probabilities = "clf" in takes
        # The library's own strategies read the training set only for a kernel of their own.
        is_own = not type(theirs).__module__.startswith("skactiveml.")
        self._takes_labels = "X" in takes and (is_own or bool(getattr(theirs, "metric", None)))
        self._takes_weights = "sample_weight" in takes
        self._updates_manager = "budget_manager_param_dict" in parameters_of(theirs.update)

    def start(self, context: Context) -> None:
        super().start(context)
        self._numbers = _Numbers(context.schema)
        self._classifier = _ViewClassifier(classes=np.arange(len(context.classes)))
        self._classifier.classes_, self._classifier.numbers = (
            self._classifier.classes,
            self._numbers,
        )

    def utility(self, x: Floats, view: View) -> float:
        self._candidates = self._numbers.of(x[None])
        given: dict[str, Any] = {}
        if self.needs_probabilities:
            self._classifier.view, self._classifier.candidates = view, self._candidates
            given["clf"] = self._classifier
        if self._takes_labels:
            given |= self._training_set(view)
        wanted, self._utilities = self._theirs.query(
            self._candidates, return_utilities=True, **given
        )
        self._wanted = len(wanted) > 0
        return self._utilities[0]

    def query(self, utility: float) -> bool:
        return self._wanted

    def decided(self, bought: bool) -> None:
        for_manager = {"budget_manager_param_dict": {"utilities": self._utilities}}
        more = for_manager if self._updates_manager else {}
        self._theirs.update(self._candidates, _indices(bought), **more)

    def _training_set(self, view: View) -> dict[str, Any]:
        labelled = view.labelled
        if not len(labelled.ids):  # it takes no empty set, but one with no label
            return {"X": self._candidates, "y": np.full(1, np.nan)}
        given = {"X": self._numbers.of(labelled.features), "y": labelled.classes.astype(float)}
        return given | {"sample_weight": labelled.weights} if self._takes_weights else given


class _ViewClassifier(SkactivemlClassifier):
    view: View
    candidates: Floats
    numbers: "_Numbers"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Any:
        raise EliseError("A strategy cannot fit the run's learner. Call it with fit_clf=False.")

    def predict_proba(self, X: Any) -> Floats:
        return np.atleast_2d(self.view.probabilities(self._rows(X)))

    def predict_freq(self, X: Any) -> Floats:
        return np.atleast_2d(self.view.counts(self._rows(X)))

    def predict(self, X: Any) -> Ints:
        return self.predict_proba(X).argmax(axis=1)

    def _rows(self, rows: Any) -> Floats | None:
        """None stands for the current example, whose answer the view has at hand."""
        return None if np.array_equal(rows, self.candidates) else self.numbers.codes(rows)


class _Numbers:
    """Rows as the library takes them: a column for each nominal value, and 0 for a gap."""

    def __init__(self, schema: Schema) -> None:
        widths = [len(each.values) if each.values else 1 for each in schema.attributes]
        self._attribute = np.repeat(np.arange(len(widths)), widths)  # of each column
        self._value = np.concatenate([np.arange(width) for width in widths])
        self._nominal = np.repeat([each.nominal for each in schema.attributes], widths)
        self._firsts = np.flatnonzero(self._value == 0)

    def of(self, codes: Any) -> Floats:
        columns = np.asarray(codes, float)[:, self._attribute]
        return np.where(self._nominal, columns == self._value, np.nan_to_num(columns))

    def codes(self, rows: Any) -> Floats:
        values = np.asarray(rows, float) * np.where(self._nominal, self._value, 1)
        return np.add.reduceat(values, self._firsts, axis=1)


def _indices(bought: bool) -> Ints:
    return np.array([0] if bought else [], int)
