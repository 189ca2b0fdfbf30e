"""The .names files of C4.5 (Quinlan 1993) and C5.0, which declare the columns of a .data file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from elise.core.errors import EliseError, suggest
from elise.streams.readers.declared import Declaration
from elise.streams.readers.table import column_names

# While text is split, characters from Unicode's private area stand in for escaped ones.
STAND_INS = {mark: chr(0xF0000 + ord(mark)) for mark in ',:.|\\?"'}
_RESTORED = str.maketrans({stand_in: mark for mark, stand_in in STAND_INS.items()})
_END_OF_ENTRY = re.compile(r"\.(?=\s|$)|\n(?=[^\n:,]*+:)")
_TYPES = {"continuous": "numeric", "ignore": "unused", "label": "unused", "discrete": "nominal"}
_TYPES |= dict.fromkeys(("date", "time", "timestamp"), "date")
_ADVICE = "If this is not a C4.5 names file, set header = false to read the data as plain CSV."


@dataclass(frozen=True)
class NamesFile:
    """The columns of the data in order, and the one that is the class."""

    declarations: list[Declaration]
    class_: str
    formulas: tuple[str, ...] = ()  # C5.0 computes these; they are not in the data


def without_comments(text: str) -> str:
    """Return text without comments, and with a stand-in for each escaped character."""
    if "\\" in text:
        text = re.sub(r"\\(.)", lambda found: STAND_INS.get(found[1], found[1]), text)
    return re.sub(r"\|.*", "", text) if "|" in text else text


def parse_names(text: str, file: str) -> NamesFile:
    """Return what a names file declares. Closing full stops may be left out.

    >>> names = parse_names("yes, no.  | classes\\nage: continuous.\\nsex: M, F", "a.names")
    >>> [(declared.name, declared.values) for declared in names.declarations]
    [('age', None), ('sex', ('M', 'F')), ('class', ('yes', 'no'))]
    """
    entries = list(_entries(without_comments(text), file))
    if len(entries) < 2 or ":" in entries[0][1]:
        raise EliseError(
            f"{file} should start with the classes or the name of the target, and then give each "
            f"attribute as 'name: values.' {_ADVICE}"
        )
    declarations, formulas, choices = [], [], []
    for where, entry in entries[1:]:
        name, colon, rest = entry.partition(":")
        name = _word(name)
        if not (name and colon and _words(rest)):
            raise EliseError(
                f"{where}: {_word(entry)[:80]!r} is not an attribute. Write 'name: continuous.' "
                f"or 'name: a, b, c.' {_ADVICE}"
            )
        if rest.startswith("="):
            formulas.append(name)
        elif name in ("attributes included", "attributes excluded"):
            choices.append((where, name.endswith("included"), _words(rest)))
        else:
            declarations.append(_declaration(name, rest))
    declarations, class_ = _with_class(declarations, *entries[0])
    names = column_names([declared.name for declared in declarations], file)
    for where, included, listed in choices:
        if unknown := [name for name in listed if name not in (*names, *formulas)]:
            raise EliseError(f"{where}: no attribute {unknown[0]!r}. {suggest(unknown[0], names)}")
        declarations = [
            d if (d.name in listed) == included or d.name == class_ else replace(d, type="unused")
            for d in declarations
        ]
    renamed = [replace(d, name=name) for d, name in zip(declarations, names, strict=True)]
    return NamesFile(renamed, names[[d.name for d in declarations].index(class_)], tuple(formulas))


def _entries(text: str, file: str) -> Iterator[tuple[str, str]]:
    line, start = 1, 0
    for end in [*(found.end() for found in _END_OF_ENTRY.finditer(text)), len(text)]:
        entry = text[start:end]
        if body := entry.removesuffix(".").strip():
            leading = entry[: len(entry) - len(entry.lstrip())].count("\n")
            yield f"{file}, line {line + leading}", body
        line, start = line + entry.count("\n"), end


def _word(text: str) -> str:
    return " ".join(text.split()).translate(_RESTORED)


def _words(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_word, text.split(","))))


def _declaration(name: str, rest: str) -> Declaration:
    keyword = re.sub(r"^discrete \d+$", "discrete", _word(rest).lower())
    if keyword in _TYPES:
        return Declaration(name, _TYPES[keyword])  # type: ignore[arg-type]
    return Declaration(name, "nominal", _words(rest.strip().removeprefix("[ordered]")))


def _with_class(
    declarations: list[Declaration], where: str, entry: str
) -> tuple[list[Declaration], str]:
    names, first = [declared.name for declared in declarations], _words(entry)
    if len(first) > 1:
        name = "class"
        while name in names:
            name += "_"
        return [*declarations, Declaration(name, "nominal", first)], name
    if not first or first[0] not in names:
        raise EliseError(
            f"{where}: {_word(entry)[:80]!r} is neither a list of classes nor an attribute that is "
            f"in the data. {_ADVICE}"
        )
    return declarations, first[0]
