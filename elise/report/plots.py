"""Every figure of a report, as a method that returns a Matplotlib figure."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Concatenate, ParamSpec

from elise.base.store import Store
from elise.core.errors import EliseError, suggest
from elise.core.words import listed
from elise.report.figures import accuracy as scores
from elise.report.figures import active, feedback, labels, ranks, waiting
from elise.report.figures import batches as learning
from elise.report.figures.canvas import Plot
from elise.report.figures.papers import paper_figures
from elise.report.study import Study, read_studies, study_named
from elise.studies.papers.catalogue import findings_in
from elise.studies.papers.pham2021 import LINE_SCENARIO

Options = ParamSpec("Options")


def _method(
    figure: Callable[Concatenate[Study, Options], Plot],
) -> Callable[Concatenate["Plots", Options], Plot]:
    @wraps(figure)
    def draw(plots: "Plots", /, *args: Options.args, **options: Options.kwargs) -> Plot:
        with plots._store:
            return figure(plots._the_study(), *args, **options)

    return draw


class Plots:
    """The figures of some runs. One that they cannot give raises an `EliseError` that says why.

    A `metric` is by default the one that matters. A figure of one variant or run takes the first
    that has late labels, and names it in the caption.

    Figures use no pyplot state and leave `rcParams` as they were. They are 4.8 inches wide, with
    10-point text that stays text in SVG and PDF. A PDF has only the letters of DejaVu Sans.

    Colours go to methods in the order of the base's runs, so they stay the same after `where`.
    Lines of one method differ in dashes and markers. Where a scenario has only one method, each
    variant has a colour. The first eight suit colour-blind readers. Prequential curves join the
    base's intervals until each point has enough examples. Date-times are shown in UTC, and plain
    times far from zero are counted from the first example.

    A figure that needs the examples holds 50 to 70 bytes of each in memory, and more with [active]
    or [review].
    """

    def __init__(self, store: Store, run_ids: Sequence[int] | None) -> None:
        self._store, self._run_ids = store, run_ids
        self._study: Study | None = None

    accuracy = _method(scores.accuracy)
    observed = _method(scores.observed)
    reevaluation = _method(waiting.reevaluation)
    readings = _method(scores.readings)
    costs = _method(scores.costs)
    metric_over_time = _method(scores.metric_over_time)
    means = _method(ranks.means)
    rank_against = _method(ranks.rank_against)
    score_against = _method(ranks.score_against)
    critical_difference = _method(ranks.critical_difference)
    spending = _method(active.spending)
    bought_labels = _method(active.bought_labels)
    latency = _method(labels.latency)
    latency_over_time = _method(labels.latency_over_time)
    in_flight = _method(labels.in_flight)
    fates = _method(labels.fates)
    reviews = _method(feedback.reviews)
    provisional = _method(feedback.provisional)
    noise = _method(feedback.noise)
    concepts = _method(learning.concepts)
    batches = _method(learning.batches)
    retained = _method(learning.retained)
    cut = _method(learning.cut)

    def paper(self, figure: int, paper: str | None = None) -> list[Plot]:
        """Return the plots of a figure of a reproduced paper, by its number."""
        with self._store as store:
            found = {each.paper: each for each in findings_in(store, self._run_ids)}
            if not found:
                raise EliseError("These runs reproduce no paper. See `elise reproduce`.")
            if paper not in found and (paper is not None or len(found) > 1):
                raise EliseError(f"Say which paper is meant. {suggest(paper or '', found)}")
            findings = found[paper or next(iter(found))]
            line = study_named(LINE_SCENARIO, store, read_studies(store, self._run_ids))
            plots = list(paper_figures(findings, line, figure))
        if not plots:
            raise EliseError(f"These runs do not give Figure {figure} of {findings.citation}.")
        return plots

    def _the_study(self) -> Study:
        if self._study is None:
            studies = read_studies(self._store, self._run_ids)
            if not studies:
                raise EliseError("There are no runs to plot. Run a scenario first.")
            if len(studies) > 1:
                names = (
                    f"{runs[0].row['scenario']} on {runs[0].row['stream']}" for runs in studies
                )
                raise EliseError(
                    f"These runs are of several studies: {listed(names, '; ')}. "
                    "Pick one first, with .where(scenario=...) or .where(stream=...)."
                )
            self._study = Study(self._store, studies[0])
        return self._study
