"""A NumPy generator's uniform draws, for compiled code."""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from elise.core.compiled import inner_kernel
from elise.core.parts import Part, Vector


@extending.intrinsic
def _next_double(typing_context: Any, function: Any, state: Any) -> Any:
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [values[1].type])
        return builder.call(builder.inttoptr(values[0], kind.as_pointer()), [values[1]])

    return types.float64(types.int64, types.int64), call


class Draws(Part):
    """The same numbers as `rng.random()`, and from the same stream."""

    function: int
    state: int

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        interface = rng.bit_generator.ctypes
        self.function = ctypes.cast(interface.next_double, ctypes.c_void_p).value or 0
        self.state = interface.state_address

    def __reduce__(self) -> tuple[Any, ...]:
        return Draws, (self.rng,)

    @inner_kernel
    def uniform(self) -> float:
        return _next_double(self.function, self.state)  # type: ignore[call-arg]

    @inner_kernel
    def class_from(self, probabilities: Vector) -> int:
        """Draw a class as NumPy's `multinomial(1, probabilities)` does, with the same uniforms."""
        rest, last = 1.0, len(probabilities) - 1
        for class_ in range(last):
            chance = probabilities[class_] / rest
            if chance > 0:
                draw = self.uniform()
                hit = ((chance <= 0.5) & (draw > 1 - chance)) | ((chance > 0.5) & (draw <= chance))
                if class_ == last - 1:  # so that two classes need no branch on a random value
                    return last - hit
                if hit:
                    return class_
            rest -= probabilities[class_]
        return last
