"""Notes on a log that a verdict must repeat."""


class Doubt(str):
    """A note on something that may make every figure wrong."""
