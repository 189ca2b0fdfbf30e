"""Examples, file readers, synthetic streams and universes."""
