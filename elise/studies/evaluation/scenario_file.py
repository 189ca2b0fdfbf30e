"""The scenario of an evaluation, as a file that `elise run` takes."""

import os
import re
from itertools import count
from pathlib import Path
from typing import Any

import tomli_w

from elise.core.errors import EliseError
from elise.core.output import new_file
from elise.core.plugins import plugin_file
from elise.scenario.scenario import Scenario


def scenario_text(scenario: Scenario, folder: Path) -> str:
    """Return TOML in which the paths of files inside `folder` are relative to it."""
    folder = folder.absolute()

    def written(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: written(item) for name, item in value.items()}
        if isinstance(value, list):
            return [written(item) for item in value]
        if isinstance(value, Path):
            return str(value.relative_to(folder) if value.is_relative_to(folder) else value)
        if isinstance(value, str) and (plugin := plugin_file(value)):
            return f"{written(Path(plugin[0]))}:{plugin[1]}"
        return value

    try:
        text = tomli_w.dumps(written(scenario.as_table()))
    except TypeError:
        raise EliseError(
            "This evaluation holds a DataFrame or another Python object, which a scenario file "
            "cannot. Give the data as a path, and the learner as 'file.py:Name'."
        ) from None
    return re.sub(r'= \[\n((?:    "[^"\\\n]*",\n)+)\]', _on_one_line, text)


def write_scenario(scenario: Scenario, path: Path, numbered: bool = False) -> Path:
    """Write the file, unless it is there already, and return its path.

    Another file is never overwritten. With `numbered`, the first free name-2, name-3, ... is taken.
    """
    content = scenario_text(scenario, path.parent).encode()
    for number in count(2):
        if _holds(path, content):
            return path
        if not os.path.lexists(path):
            break
        if not numbered:
            raise EliseError(f"{path} exists, and holds something else. Choose another name.")
        stem = path.stem if number == 2 else path.stem.removesuffix(f"-{number - 1}")
        path = path.with_stem(f"{stem}-{number}")
    with new_file(path) as scratch:
        scratch.write_bytes(content)
    return path


def _holds(path: Path, content: bytes) -> bool:
    readable = path.is_file() and os.access(path, os.R_OK)
    return readable and path.stat().st_size == len(content) and path.read_bytes() == content


def _on_one_line(match: re.Match[str]) -> str:
    return f"= [{', '.join(line.strip()[:-1] for line in match[1].splitlines())}]"
