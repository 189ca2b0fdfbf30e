"""Which policy to run, and what it is worth. docs/advise.md describes the search."""
