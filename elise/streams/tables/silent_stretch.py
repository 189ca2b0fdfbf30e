"""A long stretch of a log without its rare class, as when the feed of labels was down."""

from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Floats, Mask

_CHANCE = 1e-6
_LEAST_SHARE = 0.05  # of the rows; shorter runs come with any daily rhythm


@dataclass(frozen=True)
class SilentStretch:
    since: float
    until: float
    rows: int
    share_elsewhere: float


def longest_stretch(times: Floats, rare: Mask) -> SilentStretch | None:
    """Return the longest run of rows without the rare class, if it is far beyond chance."""
    edges = np.concatenate([[-1], np.flatnonzero(rare), [len(rare)]])
    longest = int(np.diff(edges).argmax())
    start, stop = int(edges[longest]) + 1, int(edges[longest + 1])
    n_rows, n_rare = stop - start, len(edges) - 2
    if not n_rare or n_rows < _LEAST_SHARE * len(rare) or times[start] == times[stop - 1]:
        return None
    if (n_rare + 1) * (1 - n_rare / len(rare)) ** n_rows > _CHANCE:
        return None
    share = n_rare / (len(rare) - n_rows)
    return SilentStretch(float(times[start]), float(times[stop - 1]), n_rows, share)
