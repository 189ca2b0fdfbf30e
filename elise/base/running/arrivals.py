"""Labels as they reach the base, for the parts of a run that do not wait until they are learned."""

from elise.base.running.in_flight import InFlight
from elise.base.running.labels import Labels
from elise.core.arrays import Floats, Ints


class ArrivingLabels:
    """One reader's line of labels. An example that a reviewer hurries has them all sent again."""

    def __init__(self, no_labels: Labels) -> None:
        self.in_flight = InFlight(_bare(no_labels))

    def send(self, labels: Labels) -> None:
        self.in_flight.add(_bare(labels))

    def take(self, now: float) -> tuple[Ints, Floats, Ints]:
        """Return the rows, times and classes of the labels that came strictly before `now`."""
        labels = self.in_flight.take_due(now)
        return labels.ids - 1, labels.arrived_at, labels.classes


def _bare(labels: Labels) -> Labels:
    return labels._replace(codes=labels.codes[:, :0], due_at=labels.arrived_at)
