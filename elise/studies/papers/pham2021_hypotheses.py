"""What Pham et al. (2021) claim under their four hypotheses, in our words.

Each claim is judged as they judge it: by the mean ranks of the figure that they cite for it, with
no test of significance. `Curves` are mean ranks with a row for each budget and latency, and a
column for each algorithm. A `lead` is in ranks, and positive where its claim holds.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import pandas as pd

from elise.studies.papers.findings import NOT_REPRODUCED, Claim, verdict
from elise.studies.papers.pham2021_published import AVERAGE, RANKS

Curves: TypeAlias = pd.DataFrame

STRATEGIES = ("var-uncertainty", "split", "pal")
WRAPPERS = ("F", "S.B", "S.F", "FS.B", "FS.F")

_UNCERTAIN = STRATEGIES[:2]
_HALVES, _COMBINED = WRAPPERS[:3], WRAPPERS[3:]
_SMALL_BUDGET, _LARGE_BUDGET = 0.02, 0.32
_LONG = [250, 300]  # latencies
_LEVEL = 0.5  # ranks


def judge(tables: Mapping[int, pd.DataFrame]) -> list[Claim]:
    """Judge the claims that the tables of some figures bear on."""
    claims: list[Claim | None] = []
    if 4 in tables:
        claims += _plain_strategies(_curves(tables[4]))
    if 5 in tables:
        claims += _with_fs(_late(_curves(tables[5])))
    if 6 in tables:
        claims += _at_latency_200(tables[6])
    if 8 in tables:
        for strategy, rows in tables[8].groupby("strategy", sort=False):
            claims += _with_halves(str(strategy), _late(_curves(rows)))
    if 9 in tables:
        claims += _at_variable_latency(tables[9])
    if 6 in tables and 9 in tables:
        claims.append(_random_does_worse(tables[6], tables[9]))
    return [claim for claim in claims if claim is not None]


def how_judged(tables: Mapping[int, pd.DataFrame]) -> Iterator[str]:
    yield "As in the paper, verdicts go by mean ranks and no test, so a small lead may be chance."
    if tables.keys() - RANKS.keys():
        yield (
            "Signed numbers are leads in mean rank, one for each budget. A point is one budget at "
            "one latency. H2 and H3 leave out latency 0, where no wrapper changes anything."
        )
    if tables.keys() & RANKS.keys():
        yield (
            "'A against B' gives the worst mean rank of those said to be ahead, and the best of "
            "the others. The published pair is from the paper's average over 12 data sets."
        )
    if 8 in tables:
        yield (
            "The paper does not say among which algorithms Figure 8 ranks. We take the six of a "
            f"panel, and call two level if they are within {_LEVEL:g} of a rank. H3 itself covers "
            "FS.B and FS.F alike, but the paper's findings favour FS.B only for pal."
        )


def _plain_strategies(ranks: Curves) -> Iterator[Claim | None]:
    longest = _LONG[-1]
    first, last = _at(ranks, [0]), _at(ranks, [longest])
    yield _by_budget("H1: pal ranks best at latency 0", _lead(first, "pal"))
    yield _by_budget(f"H1: pal ranks worst at latency {longest}", _lead(-last, "pal"))
    yield _by_budget(f"H1: random ranks best at latency {longest}", _lead(last, "random"))
    losses = (last.droplevel("latency") - first.droplevel("latency")).dropna()
    yield _by_budget(f"H1: pal loses most rank from 0 to {longest}", _lead(-losses, "pal"))
    small = ranks.index.get_level_values("budget") == _SMALL_BUDGET
    for name in _UNCERTAIN:
        leads = _lead(ranks, name, ["random"])
        yield _counted(f"H1: {name} can beat random at budget 2%", leads[small] > 0, "some")
        yield _counted(f"H1: {name} never does at 8% or 32%", leads[~small] <= 0, "all")
    leads = _lead(ranks, "split", ["var-uncertainty"])
    large = ranks.index.get_level_values("budget") == _LARGE_BUDGET
    yield _by_budget("H1: split beats var-uncertainty at 2% and 8%", leads[~large])
    yield _counted("H1: split always beats var-uncertainty at 32%", leads[large] > 0, "all")


def _with_fs(ranks: Curves) -> Iterator[Claim | None]:
    gains = {}
    for name in STRATEGIES:
        leads = {wrapped: _lead(ranks, wrapped, [name]) for wrapped in _wrapped(name, _COMBINED)}
        for wrapped, lead in leads.items():
            yield _by_budget(f"H2: {wrapped} beats {name}", lead)
        gains[name] = pd.DataFrame(leads).mean(axis="columns")
    yield _by_budget("H2: split gains least from FS", _lead(_means(pd.DataFrame(gains)), "split"))
    for name in STRATEGIES:
        better, worse = _COMBINED if name == "pal" else reversed(_COMBINED)
        lead = _lead(ranks, f"{better}+{name}", [f"{worse}+{name}"])
        yield _by_budget(f"H2: for {name}, {better} beats {worse}", lead)


def _at_latency_200(table: pd.DataFrame) -> Iterator[Claim]:
    for name in STRATEGIES:
        words = f"H2, Figure 6: FS.B and FS.F beat plain {name}"
        yield _ahead(words, 6, table, _wrapped(name, _COMBINED), [name])
    yield _ahead(
        "H2, Figure 6: with FS, pal beats all others", 6, table, _wrapped("pal", _COMBINED)
    )
    others = [name for name in table["algorithm"].unique() if name != "pal"]
    yield _ahead("H2, Figure 6: all others beat plain pal", 6, table, others)


def _with_halves(name: str, ranks: Curves) -> Iterator[Claim | None]:
    """Judge H3 itself on each combination, and then the narrower findings that the paper draws."""
    ranks = ranks.rename(columns=lambda algorithm: algorithm.removesuffix(f"+{name}"))
    means = _means(ranks)
    for wrapper in _COMBINED:
        words = f"H3: for {name}, {wrapper} beats F, S.B and S.F"
        yield _by_budget(words, _lead(means, wrapper, _HALVES))
    no_worse = ranks[list(_COMBINED)].max(axis="columns") <= ranks[name] + _LEVEL
    yield _counted(f"H3: FS is always at least level with {name}", no_worse, "all")
    if name == "pal":
        yield _by_budget("H3: for pal, FS.B ranks best", _lead(means, "FS.B"))
        lead = means["pal"] - means[list(_HALVES)].max(axis="columns")
        yield _by_budget("H3: F, S.B and S.F each beat plain pal", lead)
        return
    yield _counted(f"H3: for {name}, FS.F mostly ranks best", _lead(ranks, "FS.F") >= 0, "most")
    lead = _lead(means, "FS.F", ["F"])
    yield _by_budget(f"H3: for {name}, FS.F is level with F", lead, lead.abs() <= _LEVEL)
    lead = _lead(_at(ranks, _LONG), "F", ["FS.F"])
    yield _by_budget(f"H3: for {name}, F beats FS.F at 250 and 300", lead)


def _at_variable_latency(table: pd.DataFrame) -> Iterator[Claim]:
    for name in STRATEGIES:
        words = f"H4: FS.B and FS.F beat plain {name}"
        yield _ahead(words, 9, table, _wrapped(name, _COMBINED), [name])
    for name in _UNCERTAIN:
        yield _ahead(f"H4: FS.F+{name} beats random", 9, table, [f"FS.F+{name}"], ["random"])
    yield _ahead("H4: with FS, pal beats all others", 9, table, _wrapped("pal", _COMBINED))


def _random_does_worse(constant: pd.DataFrame, variable: pd.DataFrame) -> Claim | None:
    if set(constant["data_set"]) != set(variable["data_set"]):
        return None
    ours, published, on_our_data = (
        (first["random"], second["random"])
        for first, second in zip(_averages(6, constant), _averages(9, variable), strict=True)
    )
    return _against("H4: random ranks better in Figure 6 than in 9", ours, published, on_our_data)


def _ahead(
    words: str, figure: int, table: pd.DataFrame, firsts: list[str], others: Sequence[str] = ()
) -> Claim:
    """Judge that each of `firsts` ranks ahead of each of `others`, by default all the rest."""
    ours, published, on_our_data = (
        (ranks[firsts].max(), (ranks[list(others)] if others else ranks.drop(firsts)).min())
        for ranks in _averages(figure, table)
    )
    return _against(words, ours, published, on_our_data)


def _averages(figure: int, table: pd.DataFrame) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Return our average ranks, the paper's, and the mean of the paper's on our data sets."""
    ours = table[table["data_set"] == AVERAGE].set_index("algorithm")["mean_rank"]
    published = pd.Series({name: RANKS[figure][AVERAGE, name] for name in ours.index})
    by_data_set = table[table["data_set"] != AVERAGE]
    return ours, published, by_data_set.groupby("algorithm")["published"].mean()


def _against(
    words: str,
    ours: tuple[float, float],
    published: tuple[float, float],
    on_our_data: tuple[float, float],
) -> Claim:
    judged = verdict(ours[0] < ours[1])
    if judged == NOT_REPRODUCED and on_our_data[0] >= on_our_data[1]:
        judged += ", nor so in the paper on these data sets"
    pair = "{:.2f} against {:.2f}".format
    return Claim(words, pair(*ours), pair(*published), judged)


def _by_budget(words: str, leads: pd.Series, holds: pd.Series | None = None) -> Claim | None:
    """Judge a claim at each budget, by default on whether its mean lead is above 0."""
    if leads.empty:
        return None
    means = leads.groupby("budget").mean().round(9)  # so that equal ranks tie
    holds = means > 0 if holds is None else holds
    cases = {f"{100 * budget:g}%": held for budget, held in holds.to_dict().items()}
    return Claim(words, " ".join(f"{lead:+z.2f}" for lead in means), "-", verdict(cases))


def _counted(words: str, holds: pd.Series, needed: str) -> Claim | None:
    """Judge a claim that is made for "some", "most" or "all" of its points."""
    if holds.empty:
        return None
    least = {"some": 1, "most": len(holds) // 2 + 1, "all": len(holds)}[needed]
    ours = f"true at {holds.sum()} of {len(holds)} points"
    return Claim(words, ours, "-", verdict(holds.sum() >= least))


def _lead(ranks: Curves, first: str, others: Sequence[str] = ()) -> pd.Series:
    """Return how far one algorithm is ahead of the best of `others`, by default all the rest."""
    rivals = ranks[list(others)] if others else ranks.drop(columns=first)
    return rivals.min(axis="columns") - ranks[first]


def _curves(table: pd.DataFrame) -> Curves:
    ranks = table.pivot(index=["budget", "latency"], columns="algorithm", values="mean_rank")
    return ranks.round(9)  # so that equal ranks tie


def _late(ranks: Curves) -> Curves:
    return ranks[ranks.index.get_level_values("latency") > 0]


def _at(ranks: Curves, latencies: Sequence[int]) -> Curves:
    return ranks[ranks.index.get_level_values("latency").isin(latencies)]


def _means(ranks: Curves) -> pd.DataFrame:
    """Average over the latencies."""
    return ranks.groupby("budget").mean()


def _wrapped(strategy: str, wrappers: Sequence[str]) -> list[str]:
    return [f"{wrapper}+{strategy}" for wrapper in wrappers]
