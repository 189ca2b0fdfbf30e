"""A small neural network, for the smooth and slanting boundaries that trees only approach."""

import math

import numpy as np

from elise.core.compiled import helper, kernel
from elise.core.parts import Flags, Integers, Matrix, Part, Vector
from elise.streams.schema import Schema

_UNITS = 32
_STEP = 0.3
_NOMINAL_STEP = 0.5  # as a share of that, since a rare value is soon learned by heart
_DECAY = 3e-4
_KEPT_SQUARES = 0.999
_MOST_DEVIATIONS = 4.0
_LARGEST = 1e100  # of a value whose square can be summed


class Network(Part):
    """One layer of rectified units, trained by Adagrad with fading.

    Its inputs are running z-scores, a one for each nominal value, and a constant. The weights of
    nominal values and of classes start at zero, so their names decide nothing.
    """

    nominal: Flags
    first_row: Integers  # of each attribute in `inward`, and then the constant's
    n_values: Vector
    means: Vector
    variances: Vector
    inward: Matrix  # [input, unit]
    outward: Matrix  # [class, unit]
    inward_squares: Vector  # of past gradients
    outward_squares: float

    # Scratch
    rows: Integers
    inputs: Vector
    units: Vector
    errors: Vector
    unit_errors: Vector

    def __init__(self, schema: Schema, rng: np.random.Generator) -> None:
        widths = [len(attribute.values or ()) or 1 for attribute in schema.attributes]
        self.nominal = np.array([each.nominal for each in schema.attributes] + [False])
        self.first_row = np.cumsum([0, *widths], dtype=np.int64)
        self.n_values, self.means, self.variances = np.zeros((3, len(widths)))
        numeric = self.first_row[~self.nominal]
        self.inward = np.zeros((sum(widths) + 1, _UNITS))
        self.inward[numeric] = rng.normal(0, len(numeric) ** -0.5, (len(numeric), _UNITS))
        self.outward = np.zeros((len(schema.classes), _UNITS))
        self.inward_squares = np.zeros(len(self.inward))
        self.rows, self.inputs = self.first_row.copy(), np.ones(len(self.first_row))
        self.units, self.unit_errors = np.zeros((2, _UNITS))
        self.errors = np.zeros(len(schema.classes))

    @kernel
    def measure(self, x: Vector) -> None:
        """Take a labelled example into the means and variances."""
        for j in range(len(x)):
            if not self.nominal[j] and abs(x[j]) < _LARGEST:
                self.n_values[j] += 1
                gap = x[j] - self.means[j]
                self.means[j] += gap / self.n_values[j]
                square = gap * (x[j] - self.means[j])
                self.variances[j] += (square - self.variances[j]) / self.n_values[j]

    @kernel
    def estimate(self, x: Vector, chances: Vector) -> None:
        rows, inputs, units = self.rows, self.inputs, self.units
        for j in range(len(x)):
            rows[j], inputs[j] = self.first_row[j], 0.0  # if it is missing
            if self.nominal[j] and not math.isnan(x[j]):
                rows[j], inputs[j] = self.first_row[j] + int(x[j]), 1.0
            elif self.variances[j] > 0 and not math.isnan(x[j]):
                z = (x[j] - self.means[j]) / math.sqrt(self.variances[j])
                inputs[j] = max(-_MOST_DEVIATIONS, min(z, _MOST_DEVIATIONS))
        for unit in range(_UNITS):
            units[unit] = 0
        for j in range(len(inputs)):
            _blend(units, 1.0, self.inward[rows[j]], inputs[j])
        for unit in range(_UNITS):
            units[unit] = max(units[unit], 0.0)
        for class_ in range(len(chances)):
            chances[class_] = _dot(units, self.outward[class_])
        softmax(chances)

    @kernel
    def train(self, x: Vector, class_: int, weight: float) -> None:
        errors, units, unit_errors = self.errors, self.units, self.unit_errors
        self.estimate(x, errors)
        errors[class_] -= 1
        square = weight * weight * _dot(errors, errors)
        outward_square = square * _dot(units, units) / _UNITS
        self.outward_squares = _KEPT_SQUARES * self.outward_squares + outward_square
        step = weight * _STEP / math.sqrt(self.outward_squares + 2)
        for unit in range(_UNITS):
            unit_errors[unit] = 0
        for other in range(len(errors)):
            _blend(unit_errors, 1.0, self.outward[other], errors[other])
            _blend(self.outward[other], 1 - min(step * _DECAY, 1.0), units, -step * errors[other])
        for unit in range(_UNITS):
            if units[unit] == 0:
                unit_errors[unit] = 0
        for j in range(len(self.inputs)):
            row, value, squares = self.rows[j], self.inputs[j], self.inward_squares
            squares[row] = _KEPT_SQUARES * squares[row] + value * value * square
            step = weight * _STEP / math.sqrt(squares[row] + 2)
            if self.nominal[j]:
                step *= _NOMINAL_STEP
            _blend(self.inward[row], 1 - min(step * _DECAY, 1.0), unit_errors, -step * value)


@helper
def _blend(target: Vector, kept: float, source: Vector, added: float) -> None:
    for unit in range(len(target)):
        target[unit] = kept * target[unit] + added * source[unit]


@helper
def _dot(first: Vector, second: Vector) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@helper
def softmax(scores: Vector) -> None:
    """Turn scores into probabilities, in place."""
    highest, total = -math.inf, 0.0
    for score in scores:
        highest = max(highest, score)
    for class_ in range(len(scores)):
        scores[class_] = math.exp(scores[class_] - highest)
        total += scores[class_]
    for class_ in range(len(scores)):
        scores[class_] /= total
