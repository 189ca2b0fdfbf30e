"""What delays, filters and reviewers are built for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from elise.core.seeds import Seeds
from elise.lifecycle.functions import UserFunction
from elise.streams.stream import Stream


@dataclass(frozen=True)
class World:
    stream: Stream
    seeds: Seeds
    has_processes: bool = False  # of the user's own

    def function(self, function: Any, key: str, most: float = np.inf) -> UserFunction:
        rng = self.seeds.rng(f"function for {key}")
        return UserFunction(function, key, self.stream.schema, rng, most, self.has_processes)
