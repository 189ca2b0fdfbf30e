"""Keeping the folders of plug-ins on `sys.path`, so that each finds its own neighbours."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_added: list[str] = []  # the folders that are on sys.path only for the sake of plug-ins
_asked_for: dict[str, list[str]] = {}  # those that a plug-in put there itself, by its own folder
_last: list[str] = []  # the folder of the latest plug-in


def own_path() -> list[str]:
    """Return `sys.path` as it was before any plug-in was loaded."""
    return [folder for folder in sys.path if folder not in _added]


@contextmanager
def importing_from(folder: str) -> Iterator[None]:
    """Let a plug-in import what lies beside it, and not what an earlier one has imported."""
    own, asked = own_path(), _asked_for.setdefault(folder, [])
    mine = [*asked, *([] if folder in own else [folder])]
    others = [other for other in sys.path if other in _added and other not in mine]
    sys.path[:] = [*asked, *own, *mine[len(asked) :], *others]
    _added[:] = [*mine, *others]
    if others and _last != [folder]:
        theirs = {other for folders in _asked_for.values() for other in folders} - set(mine)
        beside = {name.partition(".")[0] for name in os.listdir(folder)}
        _forget(lambda top, place: place in theirs or (top in beside and place in others))
    _last[:], before = [folder], list(sys.path)
    try:
        yield
    finally:
        new = [other for other in sys.path if sys.path.count(other) > before.count(other)]
        asked += [other for other in dict.fromkeys(new) if other not in [*own, *mine]]
        _added.extend(asked)


def _forget(is_anothers: Callable[[str, str], bool]) -> None:
    for top in [name for name in sys.modules if "." not in name and name != "__main__"]:
        members = getattr(sys.modules[top], "__dict__", {})
        places = members.get("__path__") or [members.get("__file__") or ""]
        if any(is_anothers(top, os.path.dirname(place)) for place in places):
            for name in [name for name in sys.modules if name.partition(".")[0] == top]:
                del sys.modules[name]
