"""Playing a stored run again."""

import os
import warnings
from typing import Any

from elise.api.result import Result
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.studies.replaying import replay_run
from elise.studies.sweeping.running import Progress


def replay(
    base: str | os.PathLike[str],
    run_id: int,
    *,
    set: dict[str, Any] | None = None,
    progress: Progress | None = None,
) -> Result:
    """Play a stored run again with every example recorded, and return the new run.

    It is checked against the stored summary. If it differs, nothing is stored and `EliseError`
    says how. `set` may say where a file has moved to. Code that the run names is executed.

    >>> import elise
    >>> _ = elise.run("one-drift", learner="majority", set={"record": "summary"}, base="runs.db")
    >>> len(elise.replay("runs.db", 1).examples)
    10000
    """
    replayed = replay_run(base, run_id, set, progress)
    if replayed.run_id is None:
        raise EliseError(replayed.in_words())
    if replayed.changes:
        warnings.warn(replayed.in_words(), RuntimeWarning, stacklevel=2)
    with Store(base) as store:
        return Result(store, [replayed.run_id])
