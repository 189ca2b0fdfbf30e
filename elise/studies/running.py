"""Playing scenarios and storing their runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from elise.base.store import Store
from elise.scenario.playing import play, to_json
from elise.scenario.scenario import Scenario

Progress = Callable[[float, int], None]  # runs done, with fractions, and runs in all


@dataclass(frozen=True)
class Variant:
    """A scenario with no sweep, and the values that set it apart from the others of its study."""

    scenario: Scenario
    values: dict[str, Any] = field(default_factory=dict)


def run_variants(
    variants: Sequence[Variant], store: Store, progress: Progress | None = None
) -> list[int]:
    """Play every repeat of every variant, in order, and return the ids of the stored runs."""
    runs = [(variant, repeat) for variant in variants for repeat in range(variant.scenario.repeats)]
    run_ids: list[int] = []
    for variant, repeat in runs:
        within = progress and (lambda done, total: progress(len(run_ids) + done / total, len(runs)))
        record = play(variant.scenario, repeat, within)
        record.run["variant"], _ = to_json(variant.values)
        run_ids += store.add_runs([record])
    return run_ids
