"""A comparison in plain sentences: who won, and what the runs cannot show."""

from collections.abc import Iterator

from elise.core.words import counted, listed
from elise.metrics.names import WITH_CLASS
from elise.results.wording import percent
from elise.studies.statistics.blocks import DIFFERENT_DATA
from elise.studies.statistics.paired import FEWEST_FOR_TEST, fewest_for_holm
from elise.studies.statistics.spending import Excess
from elise.studies.statistics.standings import DATA_SET, SAMPLE, TIME_BLOCK, Standings

TOO_CLOSE = "the lead is no more than the libraries that earlier runs left in a process may take"
NO_LEAD = (
    "More labels can raise a score by themselves, so no lead of a method that overspent counts."
)


def verdict(standings: Standings) -> str:
    if standings.units.empty:
        scored = standings.scores.dropna(subset="score")
        if (scored.groupby("data_set")["method"].nunique() < len(standings.methods)).all():
            return f"Nothing can be compared: {DIFFERENT_DATA}."
        return "Nothing can be compared: no repeat has a run of every method in like conditions."
    order = list(standings.ranks["method"])
    best, metric = order[0], standings.metric
    if standings.positive is not None:
        metric += f" (positive class: {standings.positive})"
    if len(order) == 1:
        return f"There is only {best}, and nothing to compare it with."
    if standings.on_different_data:
        return f"No test is possible, and the figures are not like for like: {DIFFERENT_DATA}."
    if standings.too_close:
        return f"There is no winner on {metric}: {TOO_CLOSE}."
    if not standings.overspent:
        return _winner(standings, order, metric)
    kept = [method for method in order if method not in standings.overspent]
    excesses = _excesses(standings.overspent)
    if not kept:
        return f"There is no winner on {metric}, since every method overspent: {excesses}."
    if len(kept) == 1:
        return f"There is no winner on {metric}, since all but {best} overspent: {excesses}."
    return f"{_winner(standings, kept, metric)} What overspent cannot win: {excesses}."


def marked(name: str, overspent: bool) -> str:
    return f"{name} (over budget)" if overspent else name


def _excesses(excesses: dict[str, Excess]) -> str:
    return listed(
        (
            f"{method} bought {percent(spent)} of the labels on a budget of {percent(budget)}"
            for method, (spent, budget) in excesses.items()
        ),
        "; ",
    )


def _winner(standings: Standings, order: list[str], metric: str) -> str:
    """Speak of the methods in `order`, the best first."""
    best, pairs = order[0], standings.pairs
    ranks = standings.ranks[: len(order)]
    rivals = pairs[(pairs["first"] == best) & pairs["second"].isin(order)]
    if rivals.empty:
        return f"{best} ranks first on {metric}, and is not tested against those within budget."
    if standings.against not in (None, best):
        order = [best, standings.against]
    on_blocks = standings.unit == TIME_BLOCK
    if not rivals[["wins", "losses"]].any(axis=None):
        everywhere = f" in every {standings.unit}" if len(standings.units) > 1 else ""
        return f"{listed(order)} tie on {metric}{everywhere}."

    over = counted(len(standings.units), standings.unit)
    places = ranks["mean" if on_blocks else "mean_rank"]
    level = ranks["method"][places == places[0]][1:]
    shared = f", level with {listed(level)}" if len(level) else ""
    opening = f"{best} ranks first on {metric}{'' if on_blocks else f' over {over}'}{shared}"
    if rivals["p_holm"].isna().all():
        return f"{opening}, but no test is possible: {listed(rivals['reason'].unique())}."
    test = f"({name_of_test(standings)} with Holm's correction, at {standings.alpha:g})"
    untested, rivals = rivals["second"][rivals["p"].isna()], rivals.dropna(subset="p")
    test += f". No test against {listed(untested)} is possible" if len(untested) else ""
    won = rivals["second"].map(lambda rival: standings.beats(best, rival))
    if won.all():
        return f"{opening}, and is significantly better than {listed(rivals['second'])} {test}."
    if not won.any():
        needed = fewest_for_holm(len(standings.pairs), standings.alpha)
        if not on_blocks and len(standings.units) < needed:
            return f"{opening}, which are too few to show a significant lead {test}."
        return f"{opening}, but has no significant lead {test}."
    return (
        f"{opening}. It is significantly better than {listed(rivals['second'][won])}, "
        f"but not than {listed(rivals['second'][~won])} {test}."
    )


def name_of_test(standings: Standings) -> str:
    return "paired blocks of time" if standings.unit == TIME_BLOCK else "Wilcoxon"


def notes(standings: Standings) -> Iterator[str]:
    yield from _gaps(standings)
    yield from _spending(standings)
    if len(standings.methods) > 1 and not standings.units.empty:
        yield from _pooling(standings)
        if not standings.on_different_data:
            yield from _blocks(standings) if standings.unit == TIME_BLOCK else _evidence(standings)


def _gaps(standings: Standings) -> Iterator[str]:
    methods = standings.scores["method"].unique()
    if scoreless := [method for method in methods if method not in standings.methods]:
        yield f"Left out, having no {standings.metric} in any run: {listed(scoreless)}."
    missing = standings.missing
    if len(missing):
        runs = (
            f"{row['method']} on {row['data_set']}"
            + "".join(f", {key} = {row[key]}" for key in standings.conditions)
            + ("" if standings.fixed else f", repeat {row['repeat']}")
            for row in missing.to_dict("records")
        )
        count = counted(len(missing), "run")
        yield f"Missing, or without a score, {count}: {listed(runs, '; ')}."
    if standings.n_unused:
        yield (
            f"Left out {counted(standings.n_unused, 'run')}, so that all methods and repeats "
            "cover the same ground, and none of it twice."
        )


def _spending(standings: Standings) -> Iterator[str]:
    remedy = "active.strict_budget = true holds a strategy to its budget."
    if standings.overspent:
        yield (f"Over budget: {listed(standings.overspent)}. {NO_LEAD} {remedy}")
    elif excesses := standings.excesses(unfair=False):
        spent, budget = next(iter(excesses.values()))
        yield (
            f"These runs overspent alike, buying up to {percent(spent)} of the labels on a budget "
            f"of {percent(budget)}. {remedy}"
        )


def _pooling(standings: Standings) -> Iterator[str]:
    index = standings.cells.index
    if standings.unit == DATA_SET:
        merged = len(standings.units) < index.unique("data_set").size
        alike = "Tables with the same columns and classes are one data set. " if merged else ""
        yield (
            f"{alike}Each data set counts once, with its mean over its runs. "
            "To test within each data set, compare per stream."
        )
    elif standings.unit == SAMPLE:
        yield (
            f"The {len(standings.units):,} tables have the same columns and classes, so they count "
            "as samples of one data set, and the result is about that one alone. The test holds "
            "only if they share no rows. To test within each, compare per stream."
        )
    if pooled := [key for key in standings.conditions if index.unique(key).size > 1]:
        yield (
            f"Scores are averaged over {listed(pooled)}, since runs that share a "
            f"{standings.unit} are not independent. To keep them apart, compare per setting."
        )


def _blocks(standings: Standings) -> Iterator[str]:
    pairs = standings.pairs
    if pairs["p"].notna().any():
        yield (
            "Intervals and tests come from blocks of time, each at least as long as a refit and "
            "the wait for labels. They speak of other stretches of time like these."
        )
        if standings.metric.removeprefix("observed_").partition(":")[0] in WITH_CLASS:
            yield (
                "The luck of early labels can tilt a learner towards one class in every block. So "
                "for a metric of one class, the result holds only for learners with this history."
            )
        for reason, untested in pairs.groupby("reason", sort=False):
            yield f"No test for {counted(len(untested), 'pair')}: {reason}."
    if standings.scores["repeat"].nunique() > 1 or standings.scores["seed"].nunique() > 1:
        yield "Every repeat has the same rows, so repeats are averaged and add no evidence."


def _evidence(standings: Standings) -> Iterator[str]:
    n_units, unit, n_pairs = len(standings.units), standings.unit, len(standings.pairs)
    needed = fewest_for_holm(n_pairs, standings.alpha)
    if standings.identical:
        yield (
            f"All {n_units} {unit}s gave the same scores, so they are one observation: "
            "nothing that is random bears on the result."
        )
    elif n_units < FEWEST_FOR_TEST:
        yield f"Too few {unit}s for a test: there {_are(n_units)}, and it takes {FEWEST_FOR_TEST}."
    elif n_units < needed:
        fewer = ", or compare against one method" if standings.against is None else ""
        yield (
            f"With {n_units} {unit}s and {counted(n_pairs, 'pair')}, no difference can survive "
            f"Holm's correction. Use {needed} {unit}s or more{fewer}."
        )


def _are(count: int) -> str:
    return "is 1" if count == 1 else f"are {count}"
