"""The rows that are stored for each example."""

import numpy as np

from elise.base.storing.spool import Columns
from elise.core.arrays import Array, Floats, Ints
from elise.learners.steps import COLD
from elise.lifecycle.plan import Plan
from elise.lifecycle.recording.block_lives import BlockLives


def example_rows(lives: BlockLives, plan: Plan) -> dict[str, Columns]:
    """Return a block's rows by table. Times after the end of the run are left out."""
    block, tables = lives.block, {}

    def reached(times: Floats | None) -> Floats | None:
        if times is None:
            return None
        return np.where((times <= plan.until) & (times < np.inf), times, np.nan)

    rows: Columns = {
        "example_id": block.ids,
        "concept": block.examples.concepts,
        "classified_at": block.times,
        "true_code": _codes(block.examples.classes),
        "fate_code": lives.fates,
        "verified_at": reached(block.verified_at),
        "arrived_at": reached(block.arrived_at),
        "queued_at": reached(block.queued_at),
        "reviewed_at": reached(block.reviewed_at),
    }
    if block.oracle_classes is not block.examples.classes:
        rows["oracle_code"] = _codes(block.oracle_classes)
    if plan.feedback.provisional is not None:
        rows["provisional_at"] = reached(block.provisional_at)
        rows["provisional_code"] = plan.feedback.provisional.assumed
    if not block.initial:
        rows |= {"predicted_code": block.predicted, "offered": block.selected}
        if plan.knows_chance:
            rows["chance"] = 1.0 if block.chance is None else block.chance
        if plan.selector is not None:
            rows |= {"utility": block.utilities, "queried": lives.bought}
    revised = block.examples.revised
    if revised is not None and (times := reached(block.revised_at)) is not None:
        came = ~np.isnan(times)
        if came.any():
            tables["revisions"] = {
                "example_id": block.ids[revised.rows[came]],
                "position": (np.arange(len(times)) - revised.rows.searchsorted(revised.rows))[came],
                "arrived_at": times[came],
                "code": revised.classes[came],
            }
    if names := _amounts_to_store(plan):
        tables["amounts"] = {
            "name": np.array(names, object).repeat(block.size),
            "example_id": np.tile(block.ids, len(names)),
            "amount": np.concatenate([block.examples.columns[name] for name in names], dtype=float),
        }
    warm = block.predicted != COLD
    if block.probabilities is not None and warm.any():
        # A tree gives many examples the same probabilities, so each belief is stored once.
        beliefs, belief_of_row = _distinct_rows(
            block.probabilities if warm.all() else block.probabilities[warm]
        )
        rows["belief_id"] = block.ids[0] + belief_of_row
        if not warm.all():
            rows["belief_id"] = np.full(block.size, np.nan)
            rows["belief_id"][warm] = block.ids[0] + belief_of_row
        belief, code = beliefs.nonzero()
        tables["beliefs"] = {
            "belief_id": block.ids[0] + belief,
            "code": code,
            "probability": beliefs[belief, code],
        }
    return {"classifications": rows} | tables


def _amounts_to_store(plan: Plan) -> list[str]:
    """Return the columns of costs that are not stored as attributes anyway."""
    numeric = {each.name for each in plan.context.schema.attributes if not each.nominal}
    return sorted(set(plan.scoring.cost_columns.values()) - numeric)


def _codes(classes: Ints) -> Array:
    return classes if classes.min() >= 0 else np.where(classes >= 0, classes, np.nan)


def _distinct_rows(table: Floats) -> tuple[Floats, Ints]:
    """Return the distinct rows, and the one that each row equals. Quicker than `np.unique`."""
    heads, head_of_row = _runs(table)
    order = (heads @ np.sqrt(np.arange(2, 2 + table.shape[1]))).argsort()
    distinct, ranks = _runs(heads[order])
    distinct_of_head = np.empty_like(ranks)
    distinct_of_head[order] = ranks
    return distinct, distinct_of_head[head_of_row]


def _runs(table: Floats) -> tuple[Floats, Ints]:
    changes = np.zeros(len(table), bool)
    changes[0] = True
    for column in table.T:
        changes[1:] |= column[1:] != column[:-1]
    return table[changes], changes.cumsum() - 1
