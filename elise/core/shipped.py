"""The scenario and universe files that come with ELISE."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped(folder: str) -> dict[str, Path]:
    """Return the files of `scenarios` or `universes`, by name."""
    # A wheel holds these folders inside the package, and a checkout beside it.
    root = _PACKAGE if (_PACKAGE / folder).is_dir() else _PACKAGE.parent
    return {path.stem: path for path in sorted((root / folder).glob("*.toml"))}
