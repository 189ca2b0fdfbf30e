"""Keeping Python's imports in step with a user's files, which it would read only once."""

import os
import sys
from collections.abc import Iterable

from elise.core.code_files import file_digest, own_file, remove_older_bytecode
from elise.core.watching import LIBRARY, digest_now, imported_by_plugins, reads_by_source, reads_of

_last_seen: dict[str, str] = {}  # digests by path


def forget_if_edited(sources: Iterable[str]) -> None:
    """Have Python import some files afresh if they, or what they have read, have changed."""
    files = {os.path.abspath(source) for source in sources}
    reads = reads_of(files)
    files |= {name for name in reads if name.endswith(".py") and os.path.isabs(name)}
    edited = [path for path in files if _is_edited(path, reads.get(path))]
    looked_up = [name for name in reads if not name.startswith(LIBRARY)]
    if not edited and all(digest_now(name) == reads[name] for name in looked_up):
        return
    # Whatever imported one of them would go on using the old module.
    files |= {source for source in list(reads_by_source) if files & reads_of([source]).keys()}
    for name, module in list(sys.modules.items()):
        file = own_file(module)
        # A module of the caller's may have been given values, which only an edit overrules.
        if file in files and name != "__main__" and (edited or module in imported_by_plugins):
            del sys.modules[name]
            reads_by_source.pop(file, None)
            package, _, member = name.rpartition(".")
            getattr(sys.modules.get(package), "__dict__", {}).pop(member, None)


def _is_edited(path: str, as_imported: str | None) -> bool:
    digest = file_digest(path)
    before, _last_seen[path] = _last_seen.get(path, as_imported or digest), digest
    return remove_older_bytecode(path) or before != digest
