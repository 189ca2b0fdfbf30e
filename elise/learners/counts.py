"""From counts of the classes to an answer. These run as Python, and inside kernels as helpers."""

from typing import Any


def commonest(counts: Any, tie_order: Any) -> int:
    best = tie_order[0]
    for class_ in tie_order:
        if counts[class_] > counts[best]:
            best = class_
    return best


def fill_shares(counts: Any, shares: Any) -> None:
    """Fill in the counts as shares, which are equal if all counts are zero."""
    total = 0.0
    for count in counts:
        total += count
    for class_ in range(len(counts)):
        shares[class_] = counts[class_] / total if total > 0 else 1 / len(counts)
