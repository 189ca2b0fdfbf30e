"""JSON that SQLite can read. Python writes Infinity and NaN, which are not JSON."""

import json
import re
from typing import Any

_STANDS_FOR = {"Infinity": "9e999", "NaN": '"<NaN>"'}  # 9e999 is read as infinity
_TEXT_OR_CONSTANT = re.compile(r'"(?:[^"\\]|\\.)*"|Infinity|NaN')


def of(text: str) -> str:
    """Return Python's JSON as everybody's.

    >>> of('{"Infinity": -Infinity, "missing": NaN}')
    '{"Infinity": -9e999, "missing": "<NaN>"}'
    """
    if not any(constant in text for constant in _STANDS_FOR):
        return text
    return _TEXT_OR_CONSTANT.sub(lambda found: _STANDS_FOR.get(found[0], found[0]), text)


def loads(text: str) -> Any:
    return json.loads(text.replace(_STANDS_FOR["NaN"], "NaN"))
