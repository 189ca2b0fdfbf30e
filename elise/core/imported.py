"""Keeping Python's imports in step with a user's files, which it would read only once."""

import os
import sys
from contextlib import suppress
from importlib.util import cache_from_source

_last_seen: dict[str, str] = {}  # digests by path
_added: list[str] = []  # the folders of plug-ins that are on sys.path only for their sake


def own_path() -> list[str]:
    """Return `sys.path` as it was before any plug-in was loaded."""
    return [folder for folder in sys.path if folder not in _added]


def import_from(folder: str) -> None:
    """Let a plug-in import what lies beside it, and not what lies beside an earlier one."""
    if folder not in own_path() and [folder] != _first_added():
        others = [other for other in sys.path if other in _added and other != folder]
        sys.path[:] = [*own_path(), folder, *others]
        _added[:] = [folder, *others]
        _forget_namesakes(folder, others)


def _first_added() -> list[str]:
    return [folder for folder in sys.path if folder in _added][:1]


def _forget_namesakes(folder: str, others: list[str]) -> None:
    for top in {name.partition(".")[0] for name in os.listdir(folder)} & sys.modules.keys():
        module = sys.modules[top]
        places = getattr(module, "__path__", None) or [getattr(module, "__file__", None) or ""]
        if top != "__main__" and any(os.path.dirname(place) in others for place in places):
            for name in [name for name in sys.modules if name.partition(".")[0] == top]:
                del sys.modules[name]


def forget_if_edited(files: dict[str, str]) -> None:
    """Have Python import these files afresh if any has changed, as happens beside a notebook."""
    outdated = [path for path in files if _remove_older_bytecode(path)]
    edited = [path for path, digest in files.items() if _last_seen.get(path, digest) != digest]
    _last_seen.update(files)
    if not (outdated or edited):
        return
    for name, module in list(sys.modules.items()):
        if name != "__main__" and getattr(module, "__dict__", {}).get("__file__") in files:
            del sys.modules[name]
            package, _, member = name.rpartition(".")
            getattr(sys.modules.get(package), "__dict__", {}).pop(member, None)


def _remove_older_bytecode(path: str) -> bool:
    """Python itself misses an edit that keeps a file's size and comes within the same second."""
    with suppress(OSError):
        bytecode = cache_from_source(path)
        if os.stat(bytecode).st_mtime_ns <= os.stat(path).st_mtime_ns:
            os.remove(bytecode)
            return True
    return False
