"""Limits on the size of input, well above real use. docs/limits.md lists them."""

from elise.core.errors import EliseError

COLUMNS = 1_900  # SQLite holds 2,000 columns in a table
CLASSES = 1_000
DISTINCT_VALUES = 100_000
EXAMPLES = 2_000_000_000
PERIODIC_EPISODES = 1_000_000
REFITTED_EXAMPLES = 10_000_000_000  # episodes times the examples that each reads from the base
SPARSE_PERIODS = 100_000  # where they far outnumber the examples ...
ACCIDENTAL_REFITS = 2_000  # ... and there are more examples than these
SWEEP_RUNS = 1_000_000
POLICIES = 10_000
SCENARIO_BYTES = 1_000_000


def refuse_above(limit: float, found: float, what: str, advice: str) -> None:
    """Raise if `found` is past `limit`. `what` says where, and what was counted."""
    if found > limit:
        raise EliseError(f"{what}: found {found:,.0f}, and the limit is {limit:,.0f}. {advice}")
