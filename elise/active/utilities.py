"""The built-in utilities. Higher is more worth a label."""

from elise.active.draws import Draws
from elise.active.mcpal import McPal
from elise.core.compiled import kernel
from elise.core.parts import Part, Vector

RANDOM, UNCERTAINTY, PAL = range(3)


class Utility(Part):
    kind: int
    counts: Vector  # of each class at the example, as the model has left them
    mcpal: McPal
    draws: Draws

    def __init__(self, kind: int, counts: Vector, pal_prior: float, draws: Draws) -> None:
        self.kind, self.counts, self.draws = kind, counts, draws
        self.mcpal = McPal(len(counts), pal_prior)

    @kernel
    def assess(self) -> float:
        """Return a uniform draw, one minus the largest class probability, or the McPAL gain."""
        if self.kind == RANDOM:
            return self.draws.uniform()
        if self.kind == PAL:
            return self.mcpal.gain(self.counts)
        total = largest = 0.0
        for count in self.counts:
            total, largest = total + count, max(largest, count)
        return 1 - (largest / total if total > 0 else 1 / len(self.counts))
