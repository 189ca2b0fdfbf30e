"""What a run read beyond what its settings name, and whether that is still as it was."""

import json
import os
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar

from elise.base.storing.record import RunRecord
from elise.core.code_files import file_digest
from elise.core.errors import EliseError
from elise.core.watching import (
    LIBRARY,
    UNKNOWN,
    path_name,
    reads_by_source,
    reads_of,
    watched,
    written,
)
from elise.scenario.plugins import find_learner
from elise.scenario.scenario import Scenario
from elise.studies.identity.fingerprints import Identity, Inputs
from elise.studies.identity.objects import ObjectDigest

T = TypeVar("T")

_outputs: set[str] = set()  # a log may be opened in one run, and stay open for the others


def with_reads(
    play: Callable[[], RunRecord], scenario: Scenario, sources: Collection[str]
) -> RunRecord:
    """Play a run of a user's code, and leave under "inputs" the digests of what it read."""
    # Compiled code opens a file unseen, so one that an option names is taken to be read.
    options = {path: file_digest(path) for path in _files_among(scenario.learner.model_extra)}
    record = watch_run(play, scenario)
    _outputs.update(written)
    named = {path: options[path] for path in options if _is_input(path)}
    record.run["inputs"] = named | reads_of(sources)
    return record


def watch_run(call: Callable[[], T], scenario: Scenario) -> T:
    """Watch a run, or its building.

    What it reads counts for later runs too, as the code may keep it. But the file of one
    variant's option is nothing to the next, if the learner's code is just as it was before.
    """
    new = {path for path in _files_among(scenario.learner.model_extra) if _is_input(path)}
    if not new:
        return watched(call)
    before = _state_of_code(scenario)
    new -= {name for reads in reads_by_source.values() for name in reads}
    result = watched(call)
    _outputs.update(written)
    if before is not None and before == _state_of_code(scenario):
        for reads in reads_by_source.values():
            for name in filter(_is_input, new):
                reads.pop(name, None)
    return result


def _state_of_code(scenario: Scenario) -> str | None:
    try:
        walked = ObjectDigest(find_learner(scenario.learner.name))
    except EliseError:  # the run will say so
        return None
    return None if walked.code.files else walked.digest  # it has not seen what is imported late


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


def _is_input(path: str) -> bool:
    return os.path.abspath(path) not in _outputs


def _files_among(options: Any) -> Iterator[str]:
    if isinstance(options, dict | list | tuple):
        for item in options.values() if isinstance(options, dict) else options:
            yield from _files_among(item)
    elif isinstance(options, str | os.PathLike) and os.path.isfile(options):
        yield path_name(options)
