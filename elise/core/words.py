"""Numbers and lists in sentences."""

from collections.abc import Iterable


def counted(count: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "run"), counted(1200, "run"), counted(0, "study", "studies")
    ('1 run', '1,200 runs', '0 studies')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], separator: str = ", ", most: int = 4) -> str:
    """Return the first few names.

    >>> listed("abcdef")
    'a, b, c, d and 2 more'
    """
    texts = [str(name) for name in names]
    rest = len(texts) - most
    return separator.join(texts[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def joined(parts: Iterable[str]) -> str:
    """Return all the parts.

    >>> joined("a"), joined("abc")
    ('a', 'a, b and c')
    """
    parts = list(parts)
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
