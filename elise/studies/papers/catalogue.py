"""The papers by name."""

from collections.abc import Sequence
from types import ModuleType

from elise.base.reading.study_queries import scenario_names
from elise.base.store import Store
from elise.core.errors import EliseError, suggest
from elise.results.runs import stored_runs
from elise.studies.papers import marrs2010, pham2021
from elise.studies.papers.findings import Findings

# Each has SCENARIOS, FIGURES, variants(figures, data, changes) and findings(store, runs).
PAPERS = {"marrs2010": marrs2010, "pham2021": pham2021}


def paper_named(name: str) -> ModuleType:
    if name not in PAPERS:
        raise EliseError(f"There is no paper {name!r} to reproduce. {suggest(name, PAPERS)}")
    return PAPERS[name]


def findings_in(store: Store, run_ids: Sequence[int] | None = None) -> list[Findings]:
    """Return the findings of each paper whose scenarios are among the runs."""
    present = set(scenario_names(store))
    papers = [paper for paper in PAPERS.values() if present.intersection(paper.SCENARIOS)]
    runs = stored_runs(store, run_ids) if papers else []
    own = ([run for run in runs if run.row["scenario"] in paper.SCENARIOS] for paper in papers)
    found = (paper.findings(store, some) for paper, some in zip(papers, own, strict=True) if some)
    return [findings for findings in found if findings is not None]
