"""What a run read beyond what its settings name, and whether that is still as it was."""

import json
import os
from collections.abc import Callable, Collection, Iterator
from typing import Any

from elise.base.storing.record import RunRecord
from elise.core.code_files import file_digest
from elise.core.watching import LIBRARY, UNKNOWN, path_name, reads_of, watched, written
from elise.scenario.scenario import Scenario
from elise.studies.identity.fingerprints import Identity, Inputs

_outputs: set[str] = set()  # a log may be opened in one run, and stay open for the others


def with_reads(
    play: Callable[[], RunRecord], scenario: Scenario, sources: Collection[str]
) -> RunRecord:
    """Play a run of a user's code, and leave under "inputs" the digests of what it read."""
    # Compiled code opens a file unseen, so one that an option names is taken to be read.
    options = {path: file_digest(path) for path in _files_among(scenario.learner.model_extra)}
    record = watched(play)
    _outputs.update(written)
    named = {path: options[path] for path in options if os.path.abspath(path) not in _outputs}
    record.run["inputs"] = named | reads_of(sources)
    return record


def all_inputs(reads: dict[str, str], identity: Identity, inputs: Inputs) -> dict[str, str]:
    """Return what `runs.inputs` says of a run: the files of its settings, and what it read."""
    named = set(map(os.path.normpath, identity.files))
    found = dict(identity.files)
    for name in sorted(reads.keys() - named):
        is_library = name.startswith(LIBRARY)
        found[name] = inputs.digest_here(name) if is_library else inputs.as_held(name, reads[name])
    return found


def changed_inputs(stored: str | None, identity: Identity, inputs: Inputs) -> list[str]:
    """Return what keeps a stored run with the right fingerprint from being used again."""
    then = json.loads(stored or "{}")
    if len(then) <= len(identity.files):  # the fingerprint covers these, wherever they are now
        return []
    # Code in another folder may well read other files.
    moved = [path for path in identity.files if path in identity.sources and path not in then]
    return moved or [
        name
        for name, digest in then.items()
        if digest == UNKNOWN or (name not in identity.files and digest != inputs.digest_here(name))
    ]


def in_words(name: str) -> str:
    """
    >>> in_words("$PICK"), in_words("import river"), in_words("<the network>"), in_words("a.json")
    ('the environment variable PICK', 'the library river', 'the network', 'a.json')
    """
    if name.startswith("$"):
        return f"the environment variable {name[1:]}"
    if name.startswith(LIBRARY):
        return f"the library {name.removeprefix(LIBRARY)}"
    return name[1:-1] if name.startswith("<") else name


def _files_among(options: Any) -> Iterator[str]:
    if isinstance(options, dict | list | tuple):
        for item in options.values() if isinstance(options, dict) else options:
            yield from _files_among(item)
    elif isinstance(options, str | os.PathLike) and os.path.isfile(options):
        yield path_name(options)
