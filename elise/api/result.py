"""Stored runs: their tables, comparisons, figures and report."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from elise.api import compare as comparing
from elise.base.reading.catalogue import check_names
from elise.base.reading.tables import attributes_frame, failures_frame, table_frame
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.core.words import counted, listed
from elise.results.runs import stored_runs
from elise.studies.stored_runs import matching

if TYPE_CHECKING:
    import pandas as pd

    from elise.report.page import Report
    from elise.report.plots import Plots


class Result:
    """Some runs of a base, or all of them. Tables are DataFrames, read when first asked for.

    `run` returns its own runs, and `open` all those of a base. docs/base.md explains the columns.
    The examples here go on from that of `elise.run`.

    >>> result
    <Result: 1 run of one-drift in memory with accuracy ...%>
    """

    def __init__(self, store: Store, run_ids: Sequence[int] | None = None) -> None:
        self.store, self.run_ids = store, run_ids
        self.failed = ""  # in words, the runs of the sweep that failed
        self.opening: list[str] = []  # paragraphs that stand first in its report

    @cached_property
    def runs(self) -> pd.DataFrame:
        """One row for each run, with its settings and its main figures.

        >>> result.runs[["run_id", "seed", "repeat"]].values.tolist()
        [[1, 1, 0]]
        """
        return self._table("runs")

    @cached_property
    def examples(self) -> pd.DataFrame:
        """One row for each example. Runs that were recorded as a summary have none.

        >>> waits = result.examples.eval("arrived_at - classified_at")
        >>> int(result.examples["initial"].sum())
        1000
        """
        return self._table("examples")

    @cached_property
    def episodes(self) -> pd.DataFrame:
        """One row for each time that the learner learned, with its held-out test.

        >>> accuracy = result.episodes.set_index("at")["test_accuracy"]
        """
        return self._table("episodes")

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The course of each run: accuracy, observed accuracy, labels in flight and spending.

        >>> labels_out = result.curves.set_index("at")["in_flight"]
        """
        return self._table("curves")

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Each metric in each reading. A simulation's `estimated` is worked out here.

        >>> result.metrics.query("metric == 'accuracy'")["reading"].tolist()
        ['true', 'observed']
        """
        from elise.studies.estimating import metrics_frame

        with self.store:
            return metrics_frame(self.store, self.run_ids)

    @cached_property
    def deliveries(self) -> pd.DataFrame:
        """One row for each label that reached the base, provisional ones included.

        >>> list(result.deliveries)
        ['run_id', 'example_id', 'arrived_at', 'class', 'provisional']
        """
        return self._table("deliveries")

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """The probability that each prediction gave to each class.

        >>> list(result.probabilities)
        ['run_id', 'example_id', 'class', 'probability']
        """
        return self._table("probabilities")

    @cached_property
    def alarms(self) -> pd.DataFrame:
        """When a drift detector raised each alarm.

        >>> result.alarms["at"].tolist()  # this run has no detector
        []
        """
        return self._table("alarms")

    @cached_property
    def reevaluations(self) -> pd.DataFrame:
        """Each metric in each bin of the wait for a label, with `metrics.reevaluate`.

        >>> by_bin = result.reevaluations.query("metric == 'accuracy'")[["bin", "value"]]
        """
        return self._table("reevaluations")

    @property
    def failures(self) -> pd.DataFrame:
        """The runs of the whole base that failed, with their errors.

        >>> result.failures.empty
        True
        """
        with self.store:
            return failures_frame(self.store)

    def attributes(self, run_id: int | None = None) -> pd.DataFrame:
        """Return the attributes of a run's stream, by `example_id`. By default, the first run's.

        >>> list(result.attributes())[:3]
        ['example_id', 'a1', 'a2']
        """
        runs = self.runs if run_id is None else self.runs[self.runs["run_id"] == run_id]
        views = runs["attributes_view"].dropna()
        if views.empty:
            which = "No run here has" if run_id is None else f"There is no run {run_id} here with"
            raise EliseError(f'{which} its examples stored. Run with record = "examples".')
        with self.store:
            return attributes_frame(self.store, views.iloc[0])

    def predictions(self, run_id: int | None = None) -> pd.DataFrame:
        """Return a row for each example that a run classified. By default it is the first run.

        `id` is the log's own, or else `example_id`. `time` is in UTC for a dated stream, and
        `score` is the probability of the positive class. A cold row has no score or prediction, and
        one of unknown class no label. `scored` marks the rows of the true reading. Take only those
        for a score of your own, since the labels of young rows are a biased sample.

        >>> list(result.predictions().query("scored"))
        ['id', 'time', 'score', 'prediction', 'label', 'scored']
        """
        from elise.results.predictions import predictions

        with self.store:
            ids = [run.id for run in stored_runs(self.store, self.run_ids)]
            if run_id is not None and run_id not in ids:
                raise EliseError(f"There is no run {run_id!r} here. These are {listed(ids)}.")
            return predictions(self.store, run_id or next(iter(ids), 1))

    def where(self, settings: Mapping[str, Any] | None = None, /, **columns: Any) -> Result:
        """Keep the runs with a value, or one of a list.

        A key is a setting, or one of scenario, stream, learner, strategy, study, seed, repeat and
        run_id.

        >>> len(result.where({"verification.mean": [0, 500]}, learner="cd3").runs)
        1
        """
        with self.store:
            runs = matching(stored_runs(self.store, self.run_ids), {**(settings or {}), **columns})
        return Result(self.store, [run.id for run in runs])

    compare = comparing.compare
    drifts = comparing.drifts

    def metrics_over_time(
        self, every: Any = None, windows: int = 20, own: Mapping[str, Any] | None = None
    ) -> pd.DataFrame:
        """Return every metric in windows of length `every`, or else in so many `windows`.

        It covers the runs whose examples are stored, and leaves out windows with no rows. `partial`
        marks a window that the stream, `score_from` or a log's horizon cuts short.

        A true window holds the examples classified in it. So does an estimated one, as judged when
        the run ends, with `low` and `high`. An observed or weighted window holds the labels that
        came back in it, and its `coverage` is the share of all examples so far whose label is back.
        A correction takes back what the label before it counted, so the windows add up to the run's
        figure, and `rows` counts first labels only. Ranking metrics, `kappa_temporal` and your own
        cannot take a row back, and use each label as it stands at the window's end. A faded metric
        has its value at the window's end, earlier windows included, and only in the true reading.

        Reading a base runs no code, so your own metrics are given again, as in `metrics.own`.

        >>> halves = result.metrics_over_time(windows=2)
        >>> halves.query("metric == 'accuracy' and reading == 'true'")["rows"].tolist()
        [4500, 4500]
        """
        from elise.studies.over_time import metrics_over_time

        with self.store:
            return metrics_over_time(self.store, self.run_ids, every, windows, own)

    def inspect(self, run: int | None = None, **options: Any) -> Any:
        """Return what `elise inspect` shows. It takes the options of `elise.inspect`.

        >>> result.inspect(example=1).initial
        True
        """
        from elise.api.inspection import inspect

        return inspect(self, run, **options)

    def export(self, path: str | os.PathLike[str], **options: Any) -> Any:
        """Write a CSV or Parquet file. It takes the options of `elise.export`.

        >>> _ = result.export("log.parquet", layout="log")
        """
        from elise.api.export import export

        return export(self, path, **options)

    @cached_property
    def plot(self) -> Plots:
        """The figures of a report, one by one, as Matplotlib figures. docs/report.md lists them.

        >>> result.plot.accuracy().heading
        'Held-out accuracy'
        """
        from elise.report.plots import Plots

        return Plots(self.store, self.run_ids)

    def report(
        self, path: str | os.PathLike[str] | None = "report.html", overwrite: bool = False
    ) -> Report:
        """Write one HTML file, and return it for a notebook to show. `path=None` writes nothing.

        An earlier report is replaced. Any other file is only replaced with `overwrite`.

        >>> list(result.report(None).sentences)
        ['one-drift']
        """
        from elise.report.page import build_report, write_report

        with self.store as store:
            if path is None:
                return build_report(store, self.run_ids, self.opening)
            return write_report(store, self.run_ids, path, overwrite, self.opening)

    def sql(self, query: str, parameters: Any = ()) -> pd.DataFrame:
        """Query the whole base, other runs included. The query cannot write.

        >>> result.sql("select count(*) as n from examples where initial = ?", (1,))["n"].item()
        1000
        """
        with self.store:
            check_names(self.store, query, parameters)
            return self.store.frame(query, parameters)

    def close(self) -> None:
        """Close the base. A `with` block does so too.

        >>> import elise
        >>> elise.run("one-drift", learner="majority", base="runs.db").close()
        """
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        with self.store:
            runs = [run.row for run in stored_runs(self.store, self.run_ids)]
        names = list(dict.fromkeys(run["scenario"] for run in runs))
        words = [counted(len(runs), "run")]
        if names:
            words.append(f"of {listed(names, most=3)}")
        words += [f"in {self.store.path.name if self.store.path else 'memory'}"]
        if scores := [run["accuracy"] for run in runs if run["accuracy"] is not None]:
            span = dict.fromkeys(f"{score:.1%}" for score in (min(scores), max(scores)))
            words += [f"with accuracy {' to '.join(span)}"]
        return f"<{type(self).__name__}: {' '.join(words)}>"

    def _repr_html_(self) -> str:
        from elise.report.page import notebook_html

        with self.store:
            return notebook_html(self.store, self.run_ids)

    def _table(self, name: str) -> pd.DataFrame:
        with self.store:
            return table_frame(self.store, name, self.run_ids)
