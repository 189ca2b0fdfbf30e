"""What delays, filters and reviewers are built for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from elise.core.seeds import Seeds
from elise.lifecycle.functions import UserFunction
from elise.scenario.plugins import make_function
from elise.streams.stream import Stream


@dataclass(frozen=True)
class World:
    stream: Stream
    seeds: Seeds
    has_processes: bool = False  # of the user's own

    def function(self, plugin: Any, key: str, setting: str, most: float = np.inf) -> UserFunction:
        """Return the user's function that `setting` names in the table `key`."""
        function = make_function(plugin, f"{key}.{setting}", keywords=["predicted_class"])
        rng = self.seeds.rng(f"function for {key}")
        return UserFunction(function, key, self.stream.schema, rng, most, self.has_processes)
