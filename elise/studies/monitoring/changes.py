"""Changes for the worse that lie too far back for the test of the latest windows."""

import math
from dataclasses import replace

import numpy as np

from elise.pending.estimates import Estimate
from elise.pending.worsening import WORSE_WHEN_RISING, Worsening, find_worsening

_STRETCHES = 16  # so few that the test can look at them all


def earlier_change(course: list[Estimate]) -> Worsening | None:
    """Test the settled windows of a long log, taken together in stretches."""
    settled = [each for each in course if each.method == "known" and not math.isnan(each.estimate)]
    if len(settled) < _STRETCHES // 2:
        return None
    starts, sizes, values = np.array([(e.since, e.rows, e.estimate) for e in settled]).T
    stretches = np.array_split(np.arange(len(settled)), min(_STRETCHES, len(settled)))
    firsts = [stretch[0] for stretch in stretches]
    totals = np.add.reduceat(sizes, firsts)
    means = np.add.reduceat(sizes * values, firsts) / totals
    lower_is_better = course[0].metric in WORSE_WHEN_RISING
    found = find_worsening(starts[firsts], totals, means[:, None], lower_is_better)
    if found is None or not found.worse:
        return None
    # It began where the windows leave the old level for the new one.
    leanings = sizes * (values - (found.before + found.after) / 2) / (found.after - found.before)
    first = int(leanings[:-1].cumsum().argmin()) + 1
    before, after = (
        float(np.average(values[side], weights=sizes[side]))
        for side in (slice(first), slice(first, None))
    )
    return replace(found, since=float(starts[first]), before=before, after=after)
