"""The user's modules that the calling program has imported or changed.

Such a module may differ from its file: it was given a value, or the file was edited since. A run
uses it as it is in memory, so that is what counts, and what workers are given.
"""

import sys
from types import ModuleType
from typing import TypeAlias
from weakref import WeakKeyDictionary

from elise.core.code_files import own_file
from elise.core.watching import imported_by_plugins, reads_by_source
from elise.studies.identity.objects import ObjectDigest, members_of

ModuleState: TypeAlias = dict[str, str | None]  # the digest of each member

_as_left: WeakKeyDictionary[ModuleType, ModuleState] = WeakKeyDictionary()


def state_of(module: ModuleType) -> ModuleState:
    return {name: ObjectDigest(member).digest for name, member in members_of(module)}


def held_modules() -> dict[str, ModuleType]:
    """Return them by file. Call it before a study, and `leave_modules` after."""
    for module, state in list(_as_left.items()):
        if _is_imported(module) and state_of(module) != state:
            imported_by_plugins.discard(module)
            del _as_left[module]
    modules = [module for module in list(sys.modules.values()) if isinstance(module, ModuleType)]
    own = {module: file for module in modules if (file := own_file(module))}
    # What the caller's code has kept from an earlier study is part of its state by now.
    kept = {own.get(module) for module in imported_by_plugins}
    for source in reads_by_source.keys() - kept:
        del reads_by_source[source]
    return {file: module for module, file in own.items() if _is_held(module)}


def leave_modules() -> None:
    """Note the state of what plug-ins have imported, to tell later if the caller changes it."""
    for module in imported_by_plugins:
        if _is_imported(module) and not _is_private(module):
            _as_left[module] = state_of(module)


def _is_imported(module: ModuleType) -> bool:
    return sys.modules.get(module.__name__) is module


def _is_held(module: ModuleType) -> bool:
    return module not in imported_by_plugins and not _is_private(module)


def _is_private(module: ModuleType) -> bool:
    """A script, or a plug-in that was loaded by its path, cannot be imported by a name."""
    return module.__name__ == "__main__" or module.__spec__ is None
