"""The versions of the libraries that play a run, and scikit-learn's configuration."""

import platform
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

_PLAY_A_RUN = ("numpy", "scipy", "numba", "simpy", "sklearn", "pandas", "pyarrow")
_ONLY_FOR_SHOW = ("display", "print_changed_only")


def surroundings() -> list[Any]:
    """Return what every run may depend on, whatever its settings."""
    return [platform.python_version(), *map(library, _PLAY_A_RUN), sklearn_config()]


def sklearn_config() -> dict[str, Any]:
    """Return what has been changed with `sklearn.set_config` in this thread."""
    if "sklearn" not in sys.modules:
        return {}
    from sklearn import get_config

    changed = get_config().items() - _sklearn_defaults().items()
    return {key: value for key, value in sorted(changed) if key not in _ONLY_FOR_SHOW}


def use_sklearn_config(changes: dict[str, Any]) -> None:
    if changes != sklearn_config():
        from sklearn import set_config

        set_config(**_sklearn_defaults() | changes)


@cache
def _sklearn_defaults() -> dict[str, Any]:
    from sklearn import get_config

    with ThreadPoolExecutor(1) as new_thread:  # each thread starts from the defaults
        return new_thread.submit(get_config).result()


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
