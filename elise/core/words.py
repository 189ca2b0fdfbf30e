"""Numbers in sentences."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "run"), counted(1200, "run"), counted(0, "study", "studies")
    ('1 run', '1,200 runs', '0 studies')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
