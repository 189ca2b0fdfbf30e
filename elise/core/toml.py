"""Reading TOML that anyone may have written."""

import re
import tomllib
from typing import Any

from elise.core.errors import EliseError

MOST_NESTING = 32

_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{0,5}'
    r"|'''(?:[^']|'(?!''))*+'{0,5}"
    r'|"(?:[^"\\\n]|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*",
    re.DOTALL,
)
_LONG_DOTTED_KEY = re.compile(rf"\.(?:[^.,=\n]*+\.){{{MOST_NESTING - 1}}}")

_HARD_TO_SEE = {
    "[“”‘’„]": "Type straight quotes.",
    "[\u00a0\u3000]": "Type its spaces again: one is not an ordinary space.",
    "\r": "Save the file with Unix or Windows line ends.",
    r'".*\\': "Write a path with / in place of each backslash.",
}


def parse_toml(content: bytes) -> dict[str, Any]:
    """Return the tables in the bytes of a file. The caller puts the file's name before an error.

    >>> parse_toml(b"a.b = 1")
    {'a': {'b': 1}}
    """
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise EliseError("This is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    # tomllib's time and memory grow with the square of the length of a dotted key.
    if _LONG_DOTTED_KEY.search(_STRING_OR_COMMENT.sub("", text)):
        raise EliseError(
            f"A key has more than {MOST_NESTING} dotted parts. Is this the right file?"
        )
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise EliseError(f"This is not valid TOML: {error}.{_advice(text, error)}") from None
    except RecursionError:
        raise EliseError("Brackets are nested too deeply. Is this the right file?") from None


def _advice(text: str, error: ValueError) -> str:
    """Return the line at fault, with its cause if that is hard to see."""
    place = re.search(r"\(at line (\d+),", str(error))
    if not place:
        return ""
    line = text.split("\n")[int(place[1]) - 1].removesuffix("\r")
    causes = [advice for marks, advice in _HARD_TO_SEE.items() if re.search(marks, line)]
    return " ".join([f" The line is {line[:80]!r}.", *causes])
