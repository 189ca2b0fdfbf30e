"""Playing the runs of a study and storing them. Only this process writes the base."""

import json
import logging
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from elise.base.store import Store
from elise.base.storing.ledger import Ledger
from elise.scenario.scenario import Scenario
from elise.studies.sweeping.collecting import Collector
from elise.studies.sweeping.crew import Crew
from elise.studies.sweeping.player import Player
from elise.studies.sweeping.player import Progress as Progress
from elise.studies.sweeping.reuse import BLIND_SPOT, Reuse
from elise.studies.sweeping.sweep import describe, variants_of
from elise.studies.sweeping.tasks import tasks_of
from elise.studies.sweeping.variant import Variant as Variant

_MOST_ERRORS_SHOWN = 5

_log = logging.getLogger("elise")


@dataclass(frozen=True)
class PlayedStudy:
    store: Store
    run_ids: list[int]  # in the study's order, with those that were there already
    n_reused: int
    failures: list[dict[str, Any]]  # rows of the table `failures`

    def failures_in_words(self) -> str:
        n_runs = len(self.run_ids) + len(self.failures)
        lines = [f"{len(self.failures):,} of {n_runs:,} runs failed."]
        by_error: dict[str, list[dict[str, Any]]] = {}
        for failure in self.failures:
            by_error.setdefault(failure["error"], []).append(failure)
        for error, (first, *rest) in list(by_error.items())[:_MOST_ERRORS_SHOWN]:
            where = describe(json.loads(first["variant"]) | {"repeat": first["repeat"]})
            more = f" (and {len(rest):,} more)" if rest else ""
            lines.append(f"  {where}{more}: {error}")
        lines.append("The table `failures` has each error. Running the sweep again retries them.")
        return "\n".join(lines)


def run_scenario(
    scenario: Scenario,
    typed: dict[str, Any] | None,
    base: Store | str | os.PathLike[str],
    progress: Progress | None = None,
    *,
    jobs: int | None = None,
    **how: Any,
) -> PlayedStudy:
    """Play a scenario with its defaults: a sweep resumes and uses all cores."""
    jobs = 1 if jobs is None and not scenario.sweep else jobs
    variants = variants_of(scenario, typed)
    return run_study(variants, base, progress, jobs=jobs, resume=bool(scenario.sweep), **how)


def run_variants(
    variants: Sequence[Variant], store: Store, progress: Progress | None = None, **how: Any
) -> list[int]:
    """Play every repeat of every variant, as `run_study` does, and return the ids of the runs."""
    return run_study(variants, store, progress, **how).run_ids


def run_study(
    variants: Sequence[Variant],
    base: Store | str | os.PathLike[str],
    progress: Progress | None = None,
    *,
    jobs: int | None = 1,
    cluster: str | None = None,
    resume: bool = False,
    tell: Callable[[str], None] | None = None,
) -> PlayedStudy:
    """Play every repeat of every variant, and add the runs to a base.

    `jobs=1` plays them in this process, and None on all cores. With `resume`, as in a sweep, only
    the missing runs are played, and a failure does not stop the rest. Otherwise it is raised.
    `tell` is given the news. Without it, only what casts doubt on a result is logged.
    """
    with closing(Crew(jobs, cluster)) as crew:
        return run_round(variants, base, crew, progress, resume=resume, tell=tell)


def run_round(
    variants: Sequence[Variant],
    base: Store | str | os.PathLike[str],
    crew: Crew,
    progress: Progress | None = None,
    *,
    resume: bool = True,
    tell: Callable[[str], None] | None = None,
    of_a_search: bool = False,
) -> PlayedStudy:
    """Play some variants as `run_study` does, with workers that stay for more.

    A search has built its runs already, and says by itself how many it took from the base.
    """
    warn, tell = tell or _log.warning, tell or _log.info
    inputs = crew.inputs
    tasks = tasks_of(variants, inputs)
    reuse = Reuse(tasks, inputs)
    ledger = Ledger(base, reuse.holds)
    try:
        if resume:
            ledger.catch_up()
        there = {t.number: n for t in tasks if (n := ledger.finished.get(t.fingerprint or ""))}
        missing = [task for task in tasks if task.number not in there]
        if resume and not of_a_search:
            for news in reuse.news(missing):
                tell(news)
        if resume:
            if reuse.has_blind_spot(missing):
                warn(BLIND_SPOT)
            ledger.forget_failures(task.columns for task in tasks if task.number in there)
        collector = Collector(ledger, inputs, missing, resume)
        try:
            Player(collector, crew, missing, resume, progress, tell, of_a_search).play()
        finally:  # also on Ctrl-C
            collector.commit()
        if resume:
            for doubt in reuse.doubts(collector.reads):
                warn(doubt)
        run_ids = [run_id for _, run_id in sorted((there | collector.run_ids).items())]
        return PlayedStudy(ledger.store, run_ids, len(there), collector.failures)
    finally:
        if not isinstance(base, Store):
            ledger.close()
