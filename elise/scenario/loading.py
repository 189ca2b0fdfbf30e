"""Finding a scenario by path or by name, and reading it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from elise.core import limits
from elise.core.errors import EliseError, suggest
from elise.core.shipped import shipped
from elise.core.toml import parse_toml
from elise.scenario.changes import apply_changes, dotted
from elise.scenario.scenario import Scenario

ScenarioLike: TypeAlias = str | os.PathLike[str] | dict[str, Any] | Scenario


def load_scenario(given: ScenarioLike, changes: dict[str, Any] | None = None) -> Scenario:
    """Return a checked scenario. Paths among the changes are relative to the working folder."""
    if isinstance(given, Scenario):
        return Scenario.from_table(given.as_table(), given.file, changes) if changes else given
    if isinstance(given, dict):
        return _checked(given, None, changes)
    file = _find(given)
    return _checked({"name": file.stem} | _read(file), file, changes)


def _checked(table: dict[str, Any], file: Path | None, changes: dict[str, Any] | None) -> Scenario:
    """A table may be whole only with a key that the sweep sets. Its first value then stands in."""
    try:
        return Scenario.from_table(table, file, changes)
    except EliseError:
        with suppress(EliseError):
            sweep = apply_changes(table, changes or {}).get("sweep")
            firsts = {
                key: values[0]
                for key, values in dotted(sweep if isinstance(sweep, dict) else {})
                if "." in key and isinstance(values, list | tuple | range) and values
            }
            return Scenario.from_table(apply_changes(table, firsts), file, changes)
        raise


def _find(given: Any) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise EliseError(
            f"{given!r:.60} is no scenario. Give a name, a path, a dict or a Scenario."
        )
    if os.path.isfile(given):
        return Path(given).absolute()
    built_in = shipped("scenarios")
    if given not in built_in:
        raise EliseError(
            f"{str(given)!r} is neither a file nor a built-in scenario. "
            + suggest(str(given), built_in)
        )
    return built_in[str(given)]


def _read(file: Path) -> dict[str, Any]:
    try:
        size = file.stat().st_size
        limits.refuse_above(limits.SCENARIO_BYTES, size, "Bytes", "Is this a scenario file?")
        return parse_toml(file.read_bytes())
    except OSError as error:
        raise EliseError(f"Cannot read {file}: {error.strerror}.") from None
    except EliseError as error:
        raise EliseError(f"{file}: {error}") from None
