"""A small line chart in plain ASCII."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

_WIDTH, _HEIGHT = 64, 11


def chart(
    at: Sequence[float],
    lines: Mapping[str, Sequence[float | None]],
    marks: Sequence[float],
    ends: tuple[str, str],
) -> list[str]:
    """Draw shares against time, each line with the character that is its key, later ones on top.

    A bar stands at each of `marks`, and `ends` name the first and the last time.
    """
    shares = {mark: np.array(line, float) for mark, line in lines.items()}
    everything = np.concatenate(list(shares.values()))
    if len(at) < 2 or at[0] == at[-1] or np.isnan(everything).all():
        return []
    low = min(math.floor(np.nanmin(everything) * 50), 49) / 50
    high = max(math.ceil(np.nanmax(everything) * 50) / 50, low + 0.02)

    def columns(times: Sequence[float]) -> np.ndarray:
        return np.rint((np.array(times) - at[0]) / (at[-1] - at[0]) * (_WIDTH - 1)).astype(int)

    grid = np.full((_HEIGHT, _WIDTH), " ")
    grid[:, columns([time for time in marks if at[0] <= time <= at[-1]])] = "|"
    for mark, line in shares.items():
        known = ~np.isnan(line)
        counts = np.bincount(columns(at)[known], minlength=_WIDTH)
        # A column between two points repeats the earlier one.
        source = columns(at)[columns(at).searchsorted(np.arange(_WIDTH), side="right") - 1]
        used = counts[source].nonzero()[0]
        sums = np.bincount(columns(at)[known], line[known], _WIDTH)
        means = sums[source[used]] / counts[source[used]]
        grid[np.rint((high - means) / (high - low) * (_HEIGHT - 1)).astype(int), used] = mark
    labels = {0: high, _HEIGHT // 2: (low + high) / 2, _HEIGHT - 1: low}
    rows = [
        (f"{labels[row]:4.0%} +" if row in labels else "     :") + "".join(cells).rstrip()
        for row, cells in enumerate(grid)
    ]
    return [*rows, " " * 6 + ends[0] + ends[1].rjust(_WIDTH - len(ends[0]))]
