"""The versions of the libraries that a user's code imports."""

import sys
from functools import cache


@cache
def library(top: str) -> str:
    """Return the name of a top-level module with its version."""
    if top == "elise" or top in sys.stdlib_module_names:
        return top
    from importlib import metadata

    try:
        versions = [metadata.version({"sklearn": "scikit-learn"}.get(top, top))]
    except metadata.PackageNotFoundError:
        versions = sorted(map(metadata.version, _distributions().get(top, ())))
    return " ".join([top, *versions])


@cache
def _distributions() -> dict[str, list[str]]:
    from importlib.metadata import packages_distributions

    return dict(packages_distributions())
