"""Giving a user's class or function the parameters that a scenario has for it."""

import copy
import inspect
from collections.abc import Callable, Collection
from typing import Any

from elise.core.errors import EliseError, plugin_failed, suggest

_ANY = inspect.Parameter("parameters", inspect.Parameter.VAR_KEYWORD)


def parameters_of(maker: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    try:
        return dict(inspect.signature(maker).parameters)
    except ValueError:  # written in C
        return {_ANY.name: _ANY}


def refuse_unknown(given: Collection[str], valid: Collection[str], name: str, key: str) -> None:
    for each in given:
        if each not in valid:
            choices = suggest(each, valid) if valid else "It takes none."
            raise EliseError(f"{key}.{each} is not a setting of {name}. {choices}")


def check_parameters(
    maker: Callable[..., Any],
    given: Collection[str],
    name: str,
    key: str,
    supplied: Collection[str] = (),
) -> None:
    """Refuse an unknown parameter, or a missing one. ELISE itself gives those in `supplied`.

    >>> check_parameters(lambda rng, k=1: k, ["kk"], "mine", "keep", supplied=["rng"])
    Traceback (most recent call last):
    elise.core.errors.EliseError: keep.kk is not a setting of mine. Did you mean 'k'? The choices are: k.
    """  # noqa: E501
    declared = [p for p in parameters_of(maker).values() if p.name not in supplied]
    named = [p for p in declared if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    if not any(p.kind == p.VAR_KEYWORD for p in declared):
        refuse_unknown(given, [p.name for p in named], name, key)
    for parameter in named:
        if parameter.default is parameter.empty and parameter.name not in given:
            raise EliseError(
                f"{name} needs a value for {parameter.name!r}. Set {key}.{parameter.name}."
            )


def made(maker: Callable[..., Any], given: dict[str, Any], name: str, key: str) -> Any:
    """Call a class or function. It gets a copy of the parameters, so that no run marks the next."""
    check_parameters(maker, given, name, key)
    try:
        return maker(**copy.deepcopy(given))
    except Exception as error:
        raise plugin_failed(f"Making the {key} {name}", error) from error
