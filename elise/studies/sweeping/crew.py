"""What outlasts one round of a study: its inputs, its workers and the fits that they share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from elise.core.errors import EliseError
from elise.studies.identity.fingerprints import Inputs
from elise.studies.identity.held_modules import leave_modules

if TYPE_CHECKING:
    from elise.studies.workers.kit import Kit
    from elise.studies.workers.pool import Pool

MOST_JOBS = 1_024


class Crew:
    """Workers start when they are first needed. `jobs=1` is this process, and None all cores."""

    def __init__(self, jobs: int | None = 1, cluster: str | None = None) -> None:
        if jobs is not None and not (type(jobs) is int and 1 <= jobs <= MOST_JOBS):
            raise EliseError(f"jobs is {jobs!r}. Give a number of workers from 1 to {MOST_JOBS:,}.")
        if cluster is not None and jobs not in (None, 1):
            raise EliseError("Give jobs or a cluster, not both. A cluster has its own workers.")
        self.jobs, self.cluster, self.inputs = jobs, cluster, Inputs()
        self._started: tuple[Pool, Kit] | None = None
        self._given: Any = None

    @property
    def has_workers(self) -> bool:
        return self._started is not None

    def workers(self, jobs: int) -> tuple[Pool, Kit]:
        """Return the workers of the last round if they have all that this one needs."""
        from elise.studies.workers.cluster import ClusterPool
        from elise.studies.workers.kit import Kit
        from elise.studies.workers.local import LocalPool

        needed = set(self.inputs.objects), set(self.inputs.files)
        if self._started is None or self._given != needed:
            self._stop()
            kit = Kit(self.inputs, with_files=self.cluster is not None)
            pool = LocalPool(kit, jobs) if self.cluster is None else ClusterPool(kit, self.cluster)
            self._started, self._given = (pool, kit), needed
        return self._started

    def close(self) -> None:
        self._stop()
        leave_modules()

    def _stop(self) -> None:
        if self._started is not None:
            pool, self._started = self._started[0], None
            pool.close()
