"""Two ways to call a CapyMOA classifier: by its methods, or straight in Java."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from capymoa.base import Classifier, MOAClassifier
from capymoa.core import Instance, LabeledInstance
from com.yahoo.labs.samoa.instances import DenseInstance
from jpype import JArray

from elise.core.arrays import Array


def calls_to(model: Any, schema: Any) -> "PythonCalls | JavaCalls":
    methods = ("train", "predict", "predict_proba")
    only_forwards = all(getattr(type(model), m) is getattr(MOAClassifier, m) for m in methods)
    return JavaCalls(model, schema) if only_forwards else PythonCalls(model, schema)


class PythonCalls:
    def __init__(self, model: Any, schema: Any) -> None:
        self._model, self._schema = model, schema
        self.decides_itself = type(model).predict is not Classifier.predict

    def rows(self, codes: Array) -> Any:
        return codes

    def train(self, row: Array, code: int, weight: float) -> None:
        self._model.train(LabeledInstance(self._schema, (row, code)))

    def votes(self, row: Array) -> Sequence[float]:
        chances = self._model.predict_proba(Instance(self._schema, row))
        return () if chances is None else chances.tolist()

    def predict(self, row: Array) -> int:
        return self._model.predict(Instance(self._schema, row))


class JavaCalls:
    """CapyMOA takes longer to hand an example to Java than a Hoeffding tree takes to learn it."""

    decides_itself = False

    def __init__(self, model: Any, schema: Any) -> None:
        self._header = schema.get_moa_header()
        self._train = model.moa_learner.trainOnInstance
        self._votes = model.moa_learner.getVotesForInstance

    def rows(self, codes: Array) -> Any:
        """Return Java's arrays, all made in one call. Each ends in a class that is missing."""
        if not len(codes):
            return []
        return list(JArray.of(np.column_stack([codes, np.full(len(codes), np.nan)])))

    def train(self, row: Any, code: int, weight: float) -> None:
        row[-1] = float(code)
        instance = DenseInstance(weight, row)
        instance.setDataset(self._header)
        self._train(instance)

    def votes(self, row: Any) -> Sequence[float]:
        instance = DenseInstance(1.0, row)
        instance.setDataset(self._header)
        return memoryview(self._votes(instance)).tolist()
