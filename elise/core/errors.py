"""The errors that ELISE raises on purpose."""

import difflib
from collections.abc import Iterable

_MOST_NAMES_LISTED = 40


class EliseError(Exception):
    """A user's mistake. The message says where, what was found, and what to do.

    >>> import elise
    >>> try:
    ...     elise.Learner(window=-1)
    ... except elise.EliseError as error:
    ...     print(error)
    Learner: window: should be a finite number, zero or more; found -1
    """


class PluginError(EliseError):
    """A user's learner, strategy or function raised. `__cause__` keeps its traceback.

    >>> import elise
    >>> try:
    ...     elise.run("one-drift", set={"verification": lambda *_: 1 / 0}, base=":memory:")
    ... except elise.PluginError as error:
    ...     print(repr(error.__cause__))
    ZeroDivisionError('division by zero')
    """


def plugin_failed(where: str, error: Exception) -> EliseError:
    """Return the error to raise, `from error`, when a user's code fails."""
    if isinstance(error, EliseError):
        return type(error)(str(error))
    return PluginError(f"{where} raised {type(error).__name__}: {error}")


def suggest(name: str, valid: Iterable[str]) -> str:
    """Return a sentence that offers the nearest valid name and lists the rest.

    >>> suggest("maen", ["mean", "sd"])
    "Did you mean 'mean'? The choices are: mean, sd."
    """
    names = list(valid)
    nearest = difflib.get_close_matches(name, names, n=1)
    listed = ", ".join(names[:_MOST_NAMES_LISTED]) + (", ..." * (len(names) > _MOST_NAMES_LISTED))
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}The choices are: {listed}." if names else "There is nothing to choose from."
