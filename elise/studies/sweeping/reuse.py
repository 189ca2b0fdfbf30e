"""Which stored runs a sweep uses again, and what it tells the user about that."""

from collections.abc import Iterable, Iterator, Sequence

from elise.core.watching import UNKNOWN
from elise.core.words import listed
from elise.studies.identity.fingerprints import Inputs
from elise.studies.identity.reads import changed_inputs, in_words
from elise.studies.sweeping.tasks import PlannedVariant, Task

BLIND_SPOT = (
    "Runs of plug-ins were reused, since the modules, files and environment variables that "
    "they read are unchanged. ELISE cannot see what compiled code or an installed plug-in reads by "
    "itself, or a check that a file exists. After changing one of those, use another `name`."
)
_MOST_NAMES_SHOWN = 3


class Reuse:
    def __init__(self, tasks: Sequence[Task], inputs: Inputs) -> None:
        self._tasks, self._inputs = tasks, inputs
        self._own = {t.fingerprint: t.planned for t in tasks if t.planned.sources is not None}
        self._judged: dict[tuple[PlannedVariant, str | None], list[str]] = {}
        self._changed: dict[str | None, list[str]] = {}  # for the latest run of each fingerprint

    def holds(self, fingerprint: str, stored_inputs: str | None) -> bool:
        """Tell whether all that a stored run has read is still as it was."""
        if (planned := self._own.get(fingerprint)) is None:
            return True
        key = planned, stored_inputs
        if key not in self._judged:
            self._judged[key] = changed_inputs(stored_inputs, planned.identity, self._inputs)
        self._changed[fingerprint] = self._judged[key]
        return not self._judged[key]

    def news(self, missing: Sequence[Task]) -> Iterator[str]:
        """Say what is left to play, and why."""
        n_runs = len(self._tasks)
        if not missing:
            yield f"All {n_runs:,} runs are already in the base, so there is nothing to play."
        elif len(missing) < n_runs:
            there = f"{n_runs - len(missing):,} of {n_runs:,} runs are already in the base"
            yield f"Resuming: {there}. Playing the other {len(missing):,}."
        if again := [names for task in missing if (names := self._changed.get(task.fingerprint))]:
            yield (
                f"{len(again):,} stored runs are played again. What they read has changed, or "
                f"cannot be checked: {_listed(name for names in again for name in names)}."
            )
        if untold := sum(task.fingerprint is None for task in missing):
            yield (
                f"{untold:,} of the runs use a Python object whose state cannot be read, such as "
                "an open file or a filled cache. They are played each time."
            )

    def has_blind_spot(self, missing: Sequence[Task]) -> bool:
        return bool(self._own.keys() - {task.fingerprint for task in missing})

    def doubts(self, reads: Iterable[tuple[str, str]]) -> Iterator[str]:
        """Say if the runs that were just played have seen something else than is here."""
        here = self._inputs.digest_here
        if names := [name for name, digest in reads if digest not in (UNKNOWN, here(name))]:
            yield (
                f"Some runs did not find {_listed(names)} as it is here and now. It has changed "
                "since, or differs on a worker. The next resume plays those runs again."
            )


def _listed(names: Iterable[str]) -> str:
    return listed(sorted(set(map(in_words, names))), most=_MOST_NAMES_SHOWN)
