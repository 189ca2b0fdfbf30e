"""Which ELISE this is."""

import hashlib
from functools import cache
from pathlib import Path

__version__ = "0.1.0"

_PACKAGE = Path(__file__).parents[1]
# The other folders only arrange runs or read them.
_PLAYS_A_RUN = ("scenario", "lifecycle", "active", "learners", "base", "streams", "metrics", "core")


def exact_version() -> str:
    """Return the version with a digest of the source, which changes between releases too."""
    return f"{__version__}+{_source_digest(_PACKAGE)}"


@cache
def _source_digest(package: Path) -> str:
    files = {file for folder in _PLAYS_A_RUN for file in (package / folder).rglob("[!.]*.py")}
    digest = hashlib.sha256()
    for file in sorted(files - set(package.glob("base/reading/*.py")), key=Path.as_posix):
        digest.update(file.read_text(encoding="utf-8").encode())  # whatever its line endings
    return digest.hexdigest()[:8]
