"""Running a scenario, and opening a base."""

import os
import warnings
from collections.abc import Callable
from typing import Any

from elise.api.arguments import changes_of
from elise.api.result import Result
from elise.base.store import Store
from elise.scenario.learner import Learner
from elise.scenario.loading import ScenarioLike, load_scenario
from elise.scenario.planning import build_stream
from elise.scenario.scenario import Scenario
from elise.studies.sweeping.estimating import StudyEstimate, estimate_study
from elise.studies.sweeping.running import Progress, run_scenario
from elise.studies.sweeping.sweep import variants_of

DEFAULT_BASE = "elise.db"


def run(
    scenario: ScenarioLike,
    *,
    base: str | os.PathLike[str] = DEFAULT_BASE,
    learner: Any = None,
    stream: Any = None,
    costs: Any = None,
    decision: Any = None,
    history: Any = None,
    set: dict[str, Any] | None = None,
    sweep: dict[str, Any] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    tell: Callable[[str], None] | None = None,
) -> Result:
    """Play a scenario and add its runs to a base. `base=":memory:"` writes no file.

    `scenario` is a built-in name, a path, a dict shaped like the file, or a `Scenario`.
    `learner` is a name, a class or an instance; the scenario's window stays in force.
    `stream` is a DataFrame, a path or a whole table. It replaces a [stream] that names its own
    data, and takes the keys of one that names none. `set` changes values by dotted keys. A whole
    table in `set` replaces the scenario's, but keeps what named arguments put into it.
    `costs` are those of a miss and a false alarm, such as ("amount", 5). `decision` is a rule, such
    as "least-cost", and `history` makes attributes from labels, as in "card=90d".

    `sweep` takes the place of the table [sweep]. A sweep plays only the runs that the base lacks,
    and returns them all. If some fail it warns, and `.failures` has their errors.
    `jobs` is the number of workers, by default all cores for a sweep, and `cluster` is the
    address of a Dask scheduler. `tell=print` shows what `elise run` says on the way: how a file
    was read, and what is resumed. Failures are then left to the caller, in `.failed`.

    >>> import elise
    >>> result = elise.run("one-drift", set={"verification.mean": 500}, base=":memory:")
    >>> result.runs[["scenario", "learner"]].values.tolist()
    [['one-drift', 'cd3']]
    """
    changes = changes_of_a_run(
        set,
        learner=learner,
        stream=stream,
        sweep=sweep,
        costs=costs,
        decision=decision,
        history=history,
    )
    loaded = load_scenario(scenario, changes)
    return run_loaded(loaded, changes, base, jobs, cluster, progress, tell)


def run_loaded(
    loaded: Scenario,
    changes: dict[str, Any],
    base: str | os.PathLike[str],
    jobs: int | None,
    cluster: str | None,
    progress: Progress | None,
    tell: Callable[[str], None] | None,
) -> Result:
    """Play a scenario to which `changes` have been made. They also win over its sweep."""
    _tell_how_the_file_is_read(loaded, tell)
    outcome = run_scenario(loaded, changes, base, progress, jobs=jobs, cluster=cluster, tell=tell)
    result = Result(outcome.store, outcome.run_ids)
    if outcome.failures:
        result.failed = outcome.failures_in_words()
        if tell is None:
            warnings.warn(result.failed, RuntimeWarning, stacklevel=2)
    return result


def dry_run(
    scenario: ScenarioLike,
    *,
    base: str | os.PathLike[str] = DEFAULT_BASE,
    learner: Any = None,
    stream: Any = None,
    set: dict[str, Any] | None = None,
    sweep: dict[str, Any] | None = None,
    tell: Callable[[str], None] | None = None,
) -> StudyEstimate:
    """Check what `run` would play, count it, and estimate its time and disk. Nothing is stored.

    >>> import elise
    >>> sweep = {"verification.mean": [0, 500]}
    >>> elise.dry_run("one-drift", sweep=sweep, set={"repeats": 10}, base=":memory:").runs
    20
    """
    changes = changes_of_a_run(set, learner=learner, stream=stream, sweep=sweep)
    return dry_run_loaded(load_scenario(scenario, changes), changes, base, tell)


def dry_run_loaded(
    loaded: Scenario,
    changes: dict[str, Any],
    base: str | os.PathLike[str],
    tell: Callable[[str], None] | None,
) -> StudyEstimate:
    _tell_how_the_file_is_read(loaded, tell)
    return estimate_study(variants_of(loaded, changes), base, resume=bool(loaded.sweep))


def open(base: str | os.PathLike[str] = DEFAULT_BASE) -> Result:
    """Return all the runs of a base, for reading.

    >>> import elise
    >>> _ = elise.run("one-drift", learner="majority", base="runs.db")
    >>> elise.open("runs.db").runs["learner"].tolist()
    ['majority']
    """
    with Store(base) as store:
        return Result(store)


def _tell_how_the_file_is_read(scenario: Scenario, tell: Callable[[str], None] | None) -> None:
    if tell is not None and hasattr(scenario.stream, "file") and not scenario.sweep:
        tell("\n".join(build_stream(scenario).reading.lines()) + "\n")  # type: ignore[attr-defined]


def changes_of_a_run(
    set: dict[str, Any] | None,
    *,
    learner: Any = None,
    stream: Any = None,
    sweep: Any = None,
    costs: Any = None,
    decision: Any = None,
    history: Any = None,
) -> dict[str, Any]:
    """Return the changes that arguments stand for. A decision takes the place of a threshold."""
    given = {"stream": stream, "sweep": sweep}
    given["learner" if isinstance(learner, dict | Learner) else "learner.name"] = learner
    given |= {"metrics.costs": costs, "decision": decision, "stream.history": history}
    changes = changes_of(given, set)
    return changes if decision is None else {"metrics.threshold": None} | changes
