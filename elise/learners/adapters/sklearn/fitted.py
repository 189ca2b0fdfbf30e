"""A fitted scikit-learn model, asked in ELISE's codes."""

from typing import Any, NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints
from elise.learners.adapters.sklearn.classes import Labelling
from elise.learners.adapters.sklearn.inputs import ModelInputs

_NAME_THE_LIKELIEST = ("LGBMClassifier.predict", "ForestClassifier.predict")


class FittedModel(NamedTuple):
    model: Any
    inputs: ModelInputs
    labelling: Labelling
    classes: Ints  # those of its columns of probabilities
    key: str | None = None  # under which other runs share it

    def predict(self, rows: Any) -> Ints:
        return self.labelling.decode(self.model.predict(rows))

    @property
    def names_the_likeliest(self) -> bool:
        """Whether `predict` would only work out the probabilities again."""
        predict = getattr(type(self.model), "predict", None)
        return getattr(predict, "__qualname__", None) in _NAME_THE_LIKELIEST

    def likeliest(self, chances: Floats) -> Ints:
        return self.classes[chances[:, self.classes].argmax(axis=1)]

    def predict_proba(self, rows: Any, n_classes: int) -> Floats:
        chances = np.zeros((rows.shape[0], n_classes))
        # Boosters give two columns even after rows of one class.
        chances[:, self.classes] = self.model.predict_proba(rows) if len(self.classes) > 1 else 1
        return chances

    def answers(self, codes: Array) -> bool:
        """Try the model on one row.

        Only then do nearest neighbours object to few rows, and naive Bayes to rows all alike.
        """
        rows = self.inputs.rows(codes[:1])
        if hasattr(self.model, "predict_proba") and len(self.classes) > 1:
            return not np.isnan(self.model.predict_proba(rows)).any()
        self.predict(rows)
        return True


def columns_of(model: Any, labelling: Labelling, present: Ints) -> Ints:
    """Return the classes in the order of a model's probabilities."""
    if labelling.numbered:
        return labelling.codes
    return labelling.decode(getattr(model, "classes_", np.sort(labelling.encode(present))))
