"""A universe as plain tables and lists, as its file holds it, and the checks on the way in.

The order of rules means nothing, and a class that a rule leaves out has no chance. Probabilities
must sum to 1 within 0.001, and are scaled to do so exactly. Whole numbers, `true` and `false` can
stand for names. A file with a newer `format` is refused.
"""

import math
import reprlib
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from elise.core.arrays import Floats, Mask
from elise.core.errors import EliseError, suggest
from elise.core.limits import refuse_above
from elise.streams.schema import Attribute, Schema
from elise.streams.universes.partition import check_partition
from elise.streams.universes.universe import (
    Factor,
    Universe,
    check_cells,
    check_size,
    with_uniform_rest,
)

FORMAT = 1
MOST_NAME_LENGTH = 200
MOST_FACTOR_ATTRIBUTES = 20
_SUM_TOLERANCE = 0.00101  # three times 0.333 is meant to be one

_Codes = dict[str, dict[str, int]]  # of each value of each attribute


def to_document(universe: Universe) -> dict[str, Any]:
    """Return what `from_document` turns into an equal universe."""
    schema = universe.schema
    return {
        "format": FORMAT,
        "classes": list(schema.classes),
        "attributes": {a.name: list(a.values or ()) for a in schema.attributes},
        "factors": [
            {"attributes": [schema.names[a] for a in f.columns], "probabilities": f.table.tolist()}
            for f in universe.factors
            if len(f.columns) > 1 or (f.table != 1 / f.table.size).any()
        ],
        "rules": [
            {
                "when": {a: v if len(v) > 1 else v[0] for a, v in universe.conditions(r).items()},
                "then": {c: p for c, p in zip(schema.classes, outcome, strict=True) if p},
            }
            for r, outcome in enumerate(universe.outcomes.tolist())
        ],
    }


def from_document(document: dict[str, Any], name: str) -> Universe:
    """Return the universe that a file's tables describe, or say what is wrong with them."""
    _check_format(document.get("format"))
    _check_keys(document, "The file", ["format", "classes", "attributes", "rules"], ["factors"])
    classes = tuple(sorted(_names(document["classes"], "classes", least=2)))
    declared = _expect(document["attributes"], dict, "attributes")
    rules = _expect(document["rules"], list, "rules")
    check_size(len(declared), 0, len(classes), len(rules))
    values = {
        attribute: _names(declared[attribute], f"attributes.{attribute}", least=2)
        for attribute in _names(list(declared), "attributes", least=1)
    }
    sizes = [len(names) for names in values.values()]
    check_size(0, max(sizes), 0, 0)
    codes = {a: {value: code for code, value in enumerate(names)} for a, names in values.items()}

    tables = _expect(document.get("factors", []), list, "factors")
    factors = _factors(tables, list(codes), sizes, max(len(rules), 1))
    allowed, outcomes = _rules(rules, codes, classes)
    schema = Schema(tuple(Attribute(a, tuple(names)) for a, names in values.items()), classes)
    universe = Universe(schema, with_uniform_rest(factors, sizes), allowed, outcomes, name)
    check_partition(universe)
    return universe


def _check_format(version: Any) -> None:
    if type(version) is not int or not 1 <= version < 10**6:
        raise EliseError(f"This is not a universe file: it should open with `format = {FORMAT}`.")
    if version > FORMAT:
        raise EliseError(
            f"The file has format {version}, and this ELISE reads up to {FORMAT}. Upgrade ELISE."
        )


def _factors(tables: list[Any], names: list[str], sizes: list[int], n_rules: int) -> list[Factor]:
    groups: list[tuple[int, ...]] = []
    for number, table in enumerate(tables, 1):
        where = f"Factor {number}"
        _check_keys(table, where, ["attributes", "probabilities"])
        members = _names(table["attributes"], f"{where}, attributes", least=1)
        refuse_above(MOST_FACTOR_ATTRIBUTES, len(members), f"{where}, attributes", "Split it up.")
        groups.append(tuple(names.index(_known(a, names, "attribute", where)) for a in members))
        if again := set(groups[-1]) & set().union(*groups[:-1]):
            raise EliseError(f"{where}: {names[min(again)]!r} is in two factors. Join them.")
    check_cells(groups, sizes, n_rules)
    factors = []
    for number, (group, table) in enumerate(zip(groups, tables, strict=True), 1):
        where, cells = f"Factor {number}", [table["probabilities"]]
        for column in group:
            if not all(isinstance(row, list) and len(row) == sizes[column] for row in cells):
                raise EliseError(
                    f"{where}: the probabilities should be lists nested {len(group)} deep, one "
                    f"level an attribute, with {sizes[column]} entries for {names[column]!r}."
                )
            cells = [cell for row in cells for cell in row]
        shape = [sizes[column] for column in group]
        factors.append(Factor(group, _distribution(cells, where).reshape(shape)))
    return factors


def _rules(
    rules: list[Any], codes: _Codes, classes: Sequence[str]
) -> tuple[tuple[Mask, ...], Floats]:
    if not rules:
        raise EliseError("There are no rules. Add [[rules]] with `when` and `then`.")
    allowed = {a: np.ones((len(rules), len(values)), bool) for a, values in codes.items()}
    outcomes = np.zeros((len(rules), len(classes)))
    class_codes = {name: code for code, name in enumerate(classes)}
    for row, rule in enumerate(rules):
        where = f"Rule {row + 1}"
        _check_keys(rule, where, ["when", "then"])
        for attribute, given in _expect(rule["when"], dict, f"{where}, when").items():
            known = codes[_known(attribute, codes, "attribute", where)]
            listed = _names(given if isinstance(given, list) else [given], f"{where}, when", 1)
            chosen = [known[_known(v, known, f"value of {attribute!r}", where)] for v in listed]
            allowed[attribute][row] = False
            allowed[attribute][row, chosen] = True
        then = rule["then"]
        if not isinstance(then, dict):
            then = {_names([then], f"{where}, then", least=1)[0]: 1}
        columns = [class_codes[_known(name, class_codes, "class", where)] for name in then]
        outcomes[row, columns] = _distribution(list(then.values()), where)
    return tuple(allowed.values()), outcomes


def _distribution(numbers: list[Any], where: str) -> Floats:
    for number in numbers:
        if type(number) not in (int, float) or not 0 <= number <= 1:
            raise EliseError(f"{where}: {_shown(number)} is no probability. Give one from 0 to 1.")
    total = math.fsum(numbers)
    if abs(total - 1) > _SUM_TOLERANCE:
        raise EliseError(f"{where}: the probabilities sum to {total:.6g}. Make them sum to 1.")
    # Dividing by a sum that is one but for rounding would change a universe at each saving.
    return np.array(numbers, dtype=float) / (total if abs(total - 1) > 1e-12 else 1)


def _names(given: Any, where: str, least: int) -> list[str]:
    """Return distinct names. Whole numbers, true and false stand for their text."""
    names = []
    for item in _expect(given, list, where):
        name = str(item).lower() if isinstance(item, int) and abs(item) < 10**18 else item
        if not isinstance(name, str) or not name.strip() or len(name) > MOST_NAME_LENGTH:
            raise EliseError(
                f"{where}: {_shown(item)} is no name. "
                f"Give text in quotes, of 1 to {MOST_NAME_LENGTH} characters."
            )
        names.append(name)
    if len(names) < least:
        raise EliseError(f"{where}: found {len(names)} names. Give at least {least}.")
    if len(set(names)) < len(names):
        raise EliseError(f"{where}: {Counter(names).most_common(1)[0][0]!r} is there twice.")
    return names


def _known(name: str, valid: Collection[str], kind: str, where: str) -> str:
    if name not in valid:
        hint = suggest(name[:MOST_NAME_LENGTH], valid)
        raise EliseError(f"{where}: {_shown(name)} is no known {kind}. {hint}")
    return name


def _check_keys(table: Any, where: str, needed: list[str], optional: Sequence[str] = ()) -> None:
    for key in _expect(table, dict, where):
        _known(key, [*needed, *optional], "key", where)
    for key in needed:
        if key not in table:
            raise EliseError(f"{where} has no `{key}`. Add it.")


def _expect(value: Any, kind: type, where: str) -> Any:
    if not isinstance(value, kind):
        wanted = "a list" if kind is list else "a table"
        raise EliseError(f"{where} should be {wanted}, and is {_shown(value)}.")
    return value


def _shown(value: Any) -> str:
    try:
        return reprlib.repr(value)
    except ValueError:  # Python will not print an integer of thousands of digits
        return "a huge number"
