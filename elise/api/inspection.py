"""Looking into a base."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from elise.api.bases import Base, chosen_run, store_of
from elise.base.querying import header
from elise.base.reading.as_of import as_of
from elise.base.reading.catalogue import check_names
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.report.inspection.times import GivenMoment, TimeScale

ROWS_BY_DEFAULT = 1000


def inspect(
    base: Base = "elise.db",
    run: int | None = None,
    *,
    example: int | None = None,
    at: GivenMoment | None = None,
    rules: bool = False,
    episode: int | None = None,
    study: str | None = None,
    limit: int | None = ROWS_BY_DEFAULT,
) -> Any:
    """Return what `elise inspect` shows, as a dataclass with the fields of its JSON.

    With nothing but a base it is an `Overview` of the runs, or of those of one `study`. With `run`
    or `at` it is a `RunInspection`, with `example` a `Life`, and with `rules` or `episode` `Rules`.
    Nothing later than `at` shows. Past `limit` rows, runs are left out and episodes are summed.
    Stored episodes count from 1. Date-times are in UTC.

    The events of a `Life` are: `given` (an initial example) or `classified`; `queued` and
    `review began`; `verified`; `arrived`, or `assumed` and then `confirmed` or `corrected`;
    `learned` or `too old to learn`; `left the window`, by age only; and `purged`.

    On a prequential curve, a drift's measures come from windows of 200 examples. So `lowest` can
    lie above the drawn dip, and a recovery within fewer than 400 examples may not show.

    >>> import elise
    >>> result = elise.run("one-drift", learner="majority", base=":memory:")
    >>> [event.event for event in elise.inspect(result, example=1).events]
    ['given', 'verified', 'arrived', 'learned']
    """
    rules = rules or episode is not None
    of_one_run = rules or (run, example, at) != (None, None, None)
    if rules and example is not None:
        raise EliseError("Ask for the rules or for an example, one at a time.")
    if study is not None and of_one_run:
        raise EliseError("A study narrows the list of runs. To look into one, give only the run.")
    if limit is not None and limit < 0:
        raise EliseError(f"The limit is {limit}. Give a number of rows, or 0 for all.")
    limit = limit or None

    with store_of(base) as store:
        if not of_one_run:
            from elise.report.inspection.overview import overview

            return overview(store, study, limit)
        chosen = chosen_run(base, store, run)
        now = TimeScale(chosen["dated"]).parse(at)
        if rules:
            from elise.report.inspection.rules import rules_at

            return rules_at(store, chosen, episode, now)
        if example is not None:
            from elise.report.inspection.life import life_of

            return life_of(store, chosen, example, now)
        from elise.report.inspection.run import inspect_run

        return inspect_run(store, chosen, now, limit)


@contextmanager
def query_rows(
    base: Base, query: str, run: int | None = None, at: GivenMoment | None = None
) -> Iterator[tuple[list[str], Iterator[tuple]]]:
    """Give a query's column names, and its rows as they come. With `at`, it sees one run."""
    if run is not None and at is None:
        raise EliseError(f"A run is only named with a time. Write WHERE run_id = {run} instead.")
    with store_of(base) as store, looking_at(base, store, run, at):
        check_names(store, query)
        with store.cursor(query) as rows:
            if not header(rows):
                raise EliseError("The query is empty. Give a SELECT statement.")
            yield header(rows), rows


def looking_at(
    base: Base, store: Store, run: int | None, at: GivenMoment | None
) -> AbstractContextManager[None]:
    if at is None:
        return nullcontext()
    chosen = chosen_run(base, store, run)
    return as_of(store, chosen, TimeScale(chosen["dated"]).parse(at))
