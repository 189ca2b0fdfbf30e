"""elise run"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from elise.cli.log_options import CostsOption, DecisionOption, HistoryOption
from elise.cli.options import DEFAULT_BASE, BaseOption, SetOption, changes_from
from elise.cli.terminal import JsonOption, note, say, say_json

if TYPE_CHECKING:
    from elise.studies.sweeping.estimating import StudyEstimate

JobsOption = Annotated[
    int | None,
    typer.Option("--jobs", metavar="N", min=1, help="Local workers. A sweep uses all cores."),
]
ClusterOption = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Play on the workers of a Dask scheduler."),
]


def command(
    scenario: Annotated[
        str, typer.Argument(metavar="SCENARIO", help="A file, or a name from `elise scenarios`.")
    ],
    base: BaseOption = DEFAULT_BASE,
    costs: CostsOption = None,
    decision: DecisionOption = None,
    history: HistoryOption = None,
    assignments: SetOption = None,
    jobs: JobsOption = None,
    cluster: ClusterOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count the runs, and estimate their time and disk.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Play a scenario, and add its runs to a base.

    A sweep plays only the runs that the base lacks. If any of them fails, the exit status is 1.
    """
    from elise.api import running
    from elise.cli.progress import progress_bar
    from elise.cli.summary import show_result
    from elise.scenario.loading import load_scenario

    changes = running.changes_of_a_run(
        changes_from(assignments), costs=costs, decision=decision, history=history
    )
    loaded = load_scenario(scenario, changes)
    if dry_run:
        with progress_bar(loaded.name):
            estimate = running.dry_run_loaded(loaded, changes, base, note)
        _show_estimate(estimate, as_json, jobs or (None if loaded.sweep else 1))
        return
    try:
        with progress_bar(loaded.name) as progress:
            result = running.run_loaded(loaded, changes, base, jobs, cluster, progress, note)
    except KeyboardInterrupt:
        resumes = " The same command plays the rest." if loaded.sweep else ""
        note(f"Stopped. The runs that had finished are stored.{resumes}")
        raise
    with result:
        if result.run_ids or as_json:
            show_result(result, as_json)
    if result.failed:
        note(result.failed)
        raise typer.Exit(1)


def _show_estimate(estimate: "StudyEstimate", as_json: bool, jobs: int | None) -> None:
    from joblib import cpu_count
    from rich.filesize import decimal

    if as_json:
        say_json(asdict(estimate))
        return
    left = estimate.runs - estimate.finished
    say(f"Variants:             {estimate.variants:,}")
    say(f"Runs:                 {estimate.runs:,}")
    say(f"Already in the base:  {estimate.finished:,}")
    say(f"To play:              {left:,}")
    if left:
        workers = min(jobs or cpu_count(), left)
        shared = f", {_roughly(estimate.seconds / workers)} on {workers}" if workers > 1 else ""
        say(f"Time:                 about {_roughly(estimate.seconds)} on one worker{shared}")
        say(f"Disk:                 about {decimal(estimate.bytes)}")
        failed = f", of which {estimate.failed} failed" if estimate.failed else ""
        say(f"Estimated from {estimate.tried} of the runs{failed}. Nothing was stored.")


def _roughly(seconds: float) -> str:
    """
    >>> _roughly(0.31), _roughly(150), _roughly(90_000)
    ('0.3 s', '2.5 min', '25 h')
    """
    unit, size = ("h", 3_600) if seconds >= 7_200 else ("min", 60) if seconds >= 120 else ("s", 1)
    amount = max(0.1, seconds / size)
    return f"{amount:,.{0 if amount >= 10 else 1}f} {unit}"
