"""Figures of what the learner was given and what it kept."""

import numpy as np
from matplotlib.axes import Axes

from elise.base.reading.aggregates import episode_note, runs_with_note
from elise.core.arrays import Array, Floats
from elise.report.figures.canvas import (
    COLOURS,
    GREY,
    INK,
    Plot,
    TimeAxis,
    counts,
    legend,
    new_plot,
    shares,
    styled,
)
from elise.report.figures.marks import (
    MOST_BARS,
    Entries,
    draw_drifts,
    draw_stack,
    equal_edges,
    palette,
)
from elise.report.study import NothingToShow, Study
from elise.results.stored_lives import StoredLives

_MOST_LAYERS = 30
_MOST_STEPS = 400


@styled()
def concepts(study: Study) -> Plot:
    """The share of each concept among the examples classified at each time."""
    variant, lives = study.lives(lambda variant: variant.drift_points, "has a drift")
    edges = equal_edges(lives.classified_at[lives.run["initial"] :], MOST_BARS)
    _, known, table = lives.mixture(edges)
    plot, (axes,) = new_plot(
        "Concepts in the stream",
        "Which concept each example came from, by the time of its classification.",
        study.source(variant, lives.run["run_id"]),
        height=2.0,
    )
    clock = TimeAxis(lives.run)
    mixture = table / table.sum(axis=1, keepdims=True).clip(1)
    entries = _stack_concepts(axes, clock(edges), known, mixture)
    axes.set_ylim(0, 1)
    shares(axes.yaxis, "Examples")
    clock.label(axes.xaxis)
    legend(axes, entries)
    return plot


def mixes_concepts(study: Study) -> bool:
    """Tell whether concepts overlap or come again, so that drift points alone do not show them."""
    _, lives = study.lives(lambda variant: variant.drift_points, "has a drift")
    return bool((np.diff(lives["concept"]) < 0).any())


@styled()
def batches(study: Study) -> Plot:
    """The make-up of each batch by concept."""
    variant, lives = study.lives(lambda variant: variant.row["arrived"], "got a label back")
    at, known, table = lives.batches()
    if len(at) < 2:
        raise NothingToShow(f"Run {lives.run['run_id']} has no episode after its first.")
    at, table, first = _until_the_last(at, table), table[1:], int(table[0].sum())
    edges, table, joined = _bars(at, table[: len(at) - 1], lives.run["period"])
    plot, (axes,) = new_plot(
        "Batches by concept" if len(known) > 1 else "Batches",
        "The labels that "
        + ("the episodes in each interval" if joined else "each episode")
        + " gave the learner, drawn over the time in which they arrived.",
        "A late label of an old concept looks as new as any other." if len(known) > 1 else "",
        f"The first batch, of {first:,}, is left out." if first else "",
        study.source(variant, lives.run["run_id"]),
    )
    clock = TimeAxis(lives.run)
    entries = _stack_concepts(axes, clock(edges), known, table)
    entries |= draw_drifts(axes, clock, variant)
    counts(axes.yaxis, "Labels", whole=True)
    clock.label(axes.xaxis)
    legend(axes, entries)
    return plot


def _until_the_last(at: Floats, table: Array) -> Floats:
    return at[: max(2, np.flatnonzero(table.sum(axis=1)).max(initial=0) + 1)]


def _bars(at: Floats, table: Array, period: float | None) -> tuple[Floats, Array, bool]:
    """Return a bar for each period after the first episode, or for as many periods as it takes."""
    length = at[-1] - at[0]
    n_periods = int(np.ceil(length / period / MOST_BARS)) if period else 0
    width = n_periods * period if period else length / (MOST_BARS // 2)
    bins = np.ceil((at[1:] - at[0]) / width - 1e-6).astype(int).clip(1) - 1
    sums = np.column_stack([np.bincount(bins, column) for column in table.T])
    return at[0] + width * np.arange(len(sums) + 1), sums, n_periods != 1


@styled()
def retained(study: Study) -> Plot:
    """How many examples the learner retained, by concept, and how many it had purged."""
    variant, lives = study.lives(lambda variant: variant.row["arrived"], "got a label back")
    at, sizes, purged = (lives.episodes[name] for name in ("at", "retained", "purged"))
    if len(at) < 2:
        raise NothingToShow(f"Run {lives.run['run_id']} has no episode after its first.")
    plot, (axes,) = new_plot(
        "Retained and purged" if purged.any() else "Retained",
        "The examples that the learner could train on after each episode"
        + (". Below zero are all that it had purged until then" if purged.any() else "")
        + ".",
        study.source(variant, lives.run["run_id"]),
    )
    clock, steps = TimeAxis(lives.run), _thinned(at)
    edges = clock(np.append(at[steps], at[-1] + np.ptp(at) / len(steps)))
    known, table = _retained_by_concept(lives)
    entries = _stack_concepts(axes, edges, known, table[steps])
    counts(axes.yaxis, "Retained", whole=True)
    if purged.any():
        gone = lives.purges().counts.cumsum(axis=0)[steps]
        _stack_concepts(
            axes, edges, known, -(gone if len(known) > 1 else gone.sum(1, keepdims=True))
        )
        axes.axhline(0, color=INK, lw=1)
        axes.set_ylim(-1.05 * purged.sum(), 1.05 * sizes.max())
        signed = axes.yaxis.get_major_formatter()
        axes.yaxis.set_major_formatter(lambda count, _: signed(abs(count)))
        axes.set_ylabel("← Purged | Retained →")
    entries |= draw_drifts(axes, clock, variant)
    clock.label(axes.xaxis)
    legend(axes, entries)
    return plot


def _retained_by_concept(lives: StoredLives) -> tuple[list[int], Array]:
    """Where a window or a correction also takes examples away, only the total is known."""
    sizes, learned = lives.episodes["retained"], lives.batches()
    table = (learned.counts - lives.purges().counts).cumsum(axis=0)
    return (
        (learned.concepts, table) if (table.sum(axis=1) == sizes).all() else ([0], sizes[:, None])
    )


@styled()
def cut(study: Study) -> Plot:
    """Where a learner with the cut took the current concept to begin, after each episode."""
    firsts = [variant.ids[0] for variant in study.variants]
    noted = runs_with_note(study.store, firsts, "cut")
    variant = study.first(lambda variant: variant.ids[0] in noted, "made a cut")
    at, cuts = episode_note(study.store, variant.ids[0], "cut")
    plot, (axes,) = new_plot(
        "The cut",
        "After each episode, the classification time from which the learner took its examples to "
        "be of the current concept. It is never told the drift points.",
        study.source(variant, variant.ids[0]),
    )
    clock, steps = TimeAxis(variant.row), _thinned(at)
    cuts = np.nan_to_num(cuts, nan=variant.row["first_at"])
    entries: Entries = {}
    if points := [point for point in variant.drift_points if point <= variant.row["last_at"]]:
        times = clock([at[0], *points, max(at[-1], points[-1])])
        starts = clock([variant.row["first_at"], *points, points[-1]])
        entries["latest drift"] = axes.step(times, starts, "--", where="post", color=GREY)[0]
    entries["cut"] = axes.step(
        clock(at[steps]), clock(cuts[steps]), where="post", color=COLOURS[0]
    )[0]
    clock.label(axes.xaxis, "Episode")
    clock.label(axes.yaxis)
    axes.set_ylabel("Classification time")
    legend(axes, entries)
    return plot


def _thinned(at: Floats) -> Array:
    """Return the episodes in force at evenly spaced times, or all if there are few."""
    if len(at) <= _MOST_STEPS:
        return np.arange(len(at))
    return np.unique(at.searchsorted(np.linspace(at[0], at[-1], _MOST_STEPS), "right") - 1)


def _stack_concepts(axes: Axes, edges: Floats, known: list[int], table: Array) -> Entries:
    if len(known) == 1:
        draw_stack(axes, edges, {"all": table[:, 0]}, COLOURS)
        return {}
    groups = np.array_split(np.arange(len(known)), min(len(known), _MOST_LAYERS))
    layers = {_concept_name(known[g[0]], known[g[-1]]): table[:, g].sum(axis=1) for g in groups}
    entries = draw_stack(axes, edges, layers, palette(len(layers)))
    if len(entries) <= len(COLOURS):
        return entries
    names = list(entries)  # a few stand for the scale that runs through them
    return {names[i]: entries[names[i]] for i in np.linspace(0, len(names) - 1, 4).astype(int)}


def _concept_name(first: int, last: int) -> str:
    if first != last:
        return f"concepts {first} to {last}"
    return f"concept {first}" if first else "concept not known"
