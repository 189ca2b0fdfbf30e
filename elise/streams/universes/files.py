"""Universe files: TOML that a person can read and write. Opening one never runs code."""

import json
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from elise.core.errors import EliseError, suggest
from elise.core.limits import refuse_above
from elise.core.output import new_file
from elise.core.shipped import shipped
from elise.core.toml import parse_toml
from elise.streams.universes.document import from_document, to_document
from elise.streams.universes.universe import Universe

UniverseLike: TypeAlias = Universe | str | os.PathLike[str]

MOST_BYTES = 10_000_000


def read_universe(source: UniverseLike) -> Universe:
    """Return the universe with a built-in name, or in a file.

    >>> read_universe("u1")
    <Universe u1: 60 rules, Bayes rate 78.6%>
    """
    if isinstance(source, Universe):
        return source
    built_in = shipped("universes")
    path = built_in.get(source, Path(source)) if isinstance(source, str) else Path(source)
    try:
        with path.open("rb") as file:
            content = file.read(min(path.stat().st_size or MOST_BYTES, MOST_BYTES) + 1)
    except (OSError, ValueError) as error:
        raise EliseError(
            f"Cannot read the universe {path}: {getattr(error, 'strerror', error)}. "
            f"Give the path of a file, or a built-in name. {suggest(path.stem, built_in)}"
        ) from None
    try:
        return parse_universe(content, path.stem)
    except EliseError as error:
        raise EliseError(f"{path}: {error}") from None


@lru_cache(maxsize=32)  # keyed by content, so an edited file is never stale
def parse_universe(content: bytes, name: str) -> Universe:
    """Return the universe in the bytes of a file."""
    refuse_above(MOST_BYTES, len(content), "Bytes read", "Is this a universe file?")
    return from_document(parse_toml(content), name)


def format_universe(universe: Universe, comment: str = "") -> str:
    """Return the text of a universe file. tomli-w would give each number a line of its own."""
    document = to_document(universe)
    lines = [f"# {_inline(line)[1:-1]}" for line in comment.splitlines()]
    for key, value in document.items():
        if key == "attributes":
            lines += ["", "[attributes]", *_pairs(value)]
        elif key in ("factors", "rules"):
            for table in value:
                lines += ["", f"[[{key}]]", *_pairs(table)]
        else:
            lines += _pairs({key: value})
    return "\n".join(lines) + "\n"


def write_universe(
    universe: Universe, path: str | os.PathLike[str], comment: str = "", overwrite: bool = False
) -> None:
    """Write a universe file. One that exists is kept, unless `overwrite` is set.

    >>> write_universe(read_universe("u1"), "mine.toml")
    >>> read_universe("mine.toml") == read_universe("u1")
    True
    """
    content = format_universe(universe, comment).encode()
    refuse_above(MOST_BYTES, len(content), f"Bytes of {path}", "It could not be read back.")
    with new_file(path, overwrite) as scratch:
        scratch.write_bytes(content)


def _pairs(table: dict[str, Any]) -> list[str]:
    return [f"{_key(key)} = {_inline(value)}" for key, value in table.items()]


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _inline(key)


def _inline(value: Any, depth: int = 1) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}" if value else "{}"
    if isinstance(value, list) and isinstance(value[0], list):
        rows = "".join(f"{'  ' * depth}{_inline(row, depth + 1)},\n" for row in value)
        return f"[\n{rows}{'  ' * (depth - 1)}]"
    # JSON's strings, numbers and flat lists are TOML too, except for a raw DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
