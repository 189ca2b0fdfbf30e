"""The caption of a table for a paper: what its figures and marks mean, and what they cannot."""

from collections.abc import Iterator, Sequence

import pandas as pd

from elise.core.words import counted, listed
from elise.results.wording import metric_title
from elise.studies.statistics import wording
from elise.studies.statistics.paired import fewest_for_holm
from elise.studies.statistics.spending import LEEWAY
from elise.studies.statistics.standings import TIME_BLOCK, Standings

WORSE, BETTER, OVERSPENT = "•", "◦", "†"


def in_bytes(whole: Standings) -> bool:
    return whole.metric == "peak_memory"


def sentences(
    whole: Standings, parts: Sequence[Standings], figures: pd.DataFrame, spread: str
) -> Iterator[str]:
    yield _what_is_shown(whole, figures, spread)
    yield from whole.caveats
    pooled = [c for part in parts for c in part.conditions if part.cells.index.unique(c).size > 1]
    if pooled:
        yield f"Scores are averaged over {listed(dict.fromkeys(pooled))}."
    if figures["best"].any():
        within = " within budget" if any(part.overspent for part in parts) else ""
        yield f"The best{within} is in bold{', in each row' if len(parts) > 1 else ''}."
    if len(whole.methods) > 1:
        yield from _tests(whole, parts, figures)
    if any(part.overspent for part in (whole, *parts)):
        yield (
            f"{OVERSPENT} marks a method that bought over {LEEWAY:.0%} more labels than its "
            "budget allows."
        )
    if len(whole.methods) > 1 and not whole.units.empty and not whole.on_different_data:
        averaged = ", on scores averaged over the rows" if len(parts) > 1 else ""
        if len(parts) == len(whole.units) and whole.unit != parts[0].unit:
            averaged = ""
        yield f"Ranks are taken within each {whole.unit}{averaged}; 1 is the best."
    if whole.buys_labels:
        yield "Bought and budget are shares of the labels on offer."


def _what_is_shown(whole: Standings, figures: pd.DataFrame, spread: str) -> str:
    name, _, class_name = whole.metric.partition(":")
    class_name = class_name or whole.positive or ""
    title = metric_title(name) + (f" for the class {class_name}" if class_name else "")
    title += " in %" if whole.is_share else " in MB" if in_bytes(whole) else ""
    title += " (lower is better)" if whole.lower_is_better else ""
    spreads = figures["sd" if spread == "sd" else "low"].notna()
    sources = []
    for unit, own in figures.groupby("unit", sort=False)["n"]:
        fewest = "" if own.min() == own.max() else f"{own.min():,} to "
        units = fewest + counted(own.max(), str(unit))
        if unit != TIME_BLOCK:
            sources.append(f"mean over {units}")
        else:
            cut = f" (in {units})" if own.max() > 1 and spreads.any() else ""
            sources.append(f"over all scored rows{cut}")
    opening = f"{title}: {' or '.join(sources)}"
    if not spreads.any():
        return f"{opening}. These runs give no spread."
    margin = f"half the width of its {100 * (1 - whole.alpha):g}% confidence interval"
    return f"{opening} ± {'the standard deviation' if spread == 'sd' else margin}."


def _tests(whole: Standings, parts: Sequence[Standings], figures: pd.DataFrame) -> Iterator[str]:
    """A reader takes a cell without a mark for a tie, so say where no mark was possible."""
    reasons = [reason for part in parts if (reason := _why_no_mark(part))]
    why = listed(dict.fromkeys(reasons), "; ")
    if len(reasons) == len(parts):
        yield f"No difference can be shown to be significant: {why}."
        return
    tests = dict.fromkeys(wording.name_of_test(part) for part in parts)
    meaning = f"{WORSE} marks a result significantly worse than {whole.against or 'the best'}"
    if figures["significantly"].eq("better").any():
        meaning += f", and {BETTER} one significantly better"
    within = " within each row" if len(parts) > 1 else ""
    yield f"{meaning} ({' or '.join(tests)} with Holm's correction{within}, at {whole.alpha:g})."
    if reasons:
        yield f"In {counted(len(reasons), 'row')} no mark is possible: {why}."
    untested = [
        reason
        for part in parts
        if not _why_no_mark(part)
        for reason in part.pairs_with(part.against or part.best)["reason"].dropna()
    ]
    if untested:
        why = listed(dict.fromkeys(untested), "; ")
        yield f"No test is possible for {counted(len(untested), 'result')}: {why}."


def _why_no_mark(part: Standings) -> str:
    if len(part.methods) < 2:
        return "there is only one method"
    if part.against is None and part.too_close:
        return wording.TOO_CLOSE
    if part.against is None and len(part.overspent) == len(part.methods):
        return "every method overspent"
    if part.pairs["p"].isna().all():
        return listed(part.pairs["reason"].unique(), "; ")
    needed = fewest_for_holm(len(part.pairs), part.alpha)
    if part.unit != TIME_BLOCK and len(part.units) < needed:
        return f"with Holm's correction, that takes {counted(needed, part.unit)}"
    return ""
