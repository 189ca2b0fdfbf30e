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


def note_first_label(counts: Any, tie_order: Any, class_: int) -> None:
    """Rank a class for ties by when it was first counted, so that its name decides nothing."""
    place = n_seen = 0
    for index in range(len(tie_order)):
        if counts[tie_order[index]] > 0:
            n_seen += 1
        if tie_order[index] == class_:
            place = index
    tie_order[place], tie_order[n_seen] = tie_order[n_seen], class_
