"""What comes of reproducing a paper."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from elise.core.words import listed
from elise.results.runs import Flat, StoredRun, current, flatten, under
from elise.scenario.loading import load_scenario
from elise.studies.sweeping.axes import read_axes

REPRODUCED, NOT_REPRODUCED = "reproduced", "not reproduced"


class Claim(NamedTuple):
    """A paper's claim in our words. `published` holds nothing but numbers that the paper prints."""

    claim: str
    ours: str
    published: str
    verdict: str


def claims_table(claims: Sequence[Claim]) -> pd.DataFrame:
    return pd.DataFrame(claims, columns=list(Claim._fields))


def verdict(holds: Mapping[str, bool] | bool) -> str:
    """Judge a claim, which may have named cases.

    >>> verdict(True), verdict({"2%": False, "8%": False}), verdict({"2%": False, "8%": True})
    ('reproduced', 'not reproduced', 'in part: not at 2%')
    """
    cases = holds if isinstance(holds, Mapping) else {"": holds}
    failed = [name for name, held in cases.items() if not held]
    if len(failed) == len(cases):
        return NOT_REPRODUCED
    return f"in part: not at {' or '.join(failed)}" if failed else REPRODUCED


def tally(claims: Sequence[Claim]) -> str:
    n_whole = sum(claim.verdict == REPRODUCED for claim in claims)
    n_failed = sum(claim.verdict.startswith(NOT_REPRODUCED) for claim in claims)
    n_partly = len(claims) - n_whole - n_failed
    return f"Claims reproduced: {n_whole} in full, {n_partly} in part, and {n_failed} not at all."


class Exhibit(NamedTuple):
    """A table of a paper, or the data of a figure."""

    title: str
    table: pd.DataFrame


@dataclass(frozen=True)
class Findings:
    """Our numbers beside a paper's. It holds only the exhibits that the runs allow."""

    paper: str
    citation: str
    exhibits: dict[str, Exhibit]
    claims: pd.DataFrame
    notes: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        return {
            "paper": self.paper,
            "citation": self.citation,
            "exhibits": {
                name: {"title": title, "rows": table.to_dict("records")}
                for name, (title, table) in self.exhibits.items()
            },
            "claims": self.claims.to_dict("records"),
            "notes": self.notes,
        }


def of_one_setup(
    runs: Sequence[StoredRun], scenarios: Iterable[str], free: Callable[[StoredRun], Sequence[str]]
) -> tuple[list[StoredRun], list[str]]:
    """Keep the runs that depart from the built-in scenarios as the latest does, and say how.

    Runs made with other settings must never be averaged with these. `free` names the settings
    that say which experiment a run belongs to.
    """
    runs = [run for run in runs if run.row["replay_of"] is None] or runs
    known = {item for name in scenarios for item in _settings_in(name)}
    changes: dict[Flat, Flat] = {}
    for run in runs:
        if run.flat not in changes:
            unknown = run.flat - known
            changes[run.flat] = frozenset(item for item in unknown if not under(item[0], free(run)))
    wanted = changes[runs[-1].flat]
    kept = [run for run in runs if changes[run.flat] == wanted]
    notes = []
    if wanted:
        settings = listed(f"{key} = {value}" for key, value in sorted(wanted, key=str))
        notes.append(f"These are not the paper's settings: {settings}.")
    if len(kept) < len(runs):
        notes.append(f"Left out {len(runs) - len(kept):,} earlier runs with other settings.")
    return current(kept).runs, notes


def _settings_in(name: str) -> Iterable[tuple[str, Any]]:
    table = load_scenario(name).as_table()
    for axis in read_axes(table.pop("sweep")):
        for choice in axis.choices:
            yield from flatten(choice.changes)
    yield from flatten(table)
