"""Putting a utility, its wrappers and a budget manager together, or saying why they cannot be."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from elise.active import budgets, outlook, utilities
from elise.active.draws import Draws
from elise.active.outlook import Memory, Outlook
from elise.active.parzen_model import ParzenModel
from elise.active.plugins import (
    PythonBudgetManager,
    PythonUtility,
    checked,
    never_negative,
    on_views,
)
from elise.active.refits import Refits
from elise.active.refitted_model import RefittedModel
from elise.active.strategy import ActiveSelector, Strategy
from elise.active.view import Scene
from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.learners.capabilities import form_of
from elise.learners.classifier import start
from elise.learners.protocol import Context

# Each strategy's utility, what that needs from a learner, and its budget manager
_STRATEGIES = {
    "random": (utilities.RANDOM, None, "biqf"),
    "var-uncertainty": (utilities.UNCERTAINTY, "probabilities", "var-uncertainty"),
    "split": (utilities.UNCERTAINTY, "probabilities", "split"),
    "pal": (utilities.PAL, "counts", "biqf"),
}
_USERS_STRATEGY = (None, None, "biqf")
_MANAGERS = {
    "biqf": budgets.BIQF,
    "var-uncertainty": budgets.VAR_UNCERTAINTY,
    "split": budgets.SPLIT,
}
_SIMULATIONS = {"none": outlook.NONE, "bagging": outlook.BAGGING, "fuzzy": outlook.FUZZY}


@dataclass(frozen=True)
class Recipe:
    """The parts of a strategy: built-in ones by name, and a user's as objects."""

    strategy: Any
    budget_manager: Any  # None for the strategy's own
    wrapper: Any
    budget: float
    strict_budget: bool
    forget: bool
    simulate: str
    lifetime: float
    bags: int
    pal_prior: float
    simulation_prior: float
    latency: float | str  # a number, "told" or "estimated"


def assemble(
    recipe: Recipe, context: Context, learner: Any, refits: Refits, seeds: Seeds
) -> ActiveSelector:
    """Return the selector of one run. `learner` has been started."""
    built_in = isinstance(recipe.strategy, str)
    kind, needs, manager = _STRATEGIES[recipe.strategy] if built_in else _USERS_STRATEGY
    manager = manager if recipe.budget_manager is None else recipe.budget_manager
    for role, part in (
        ("utility", recipe.strategy),
        ("wrapper", recipe.wrapper),
        ("budget", manager),
    ):
        start(part, replace(context, rng=seeds.rng(role)))

    if recipe.lifetime and context.window is None:
        raise EliseError(
            "active.lifetime weighs a label by its time in the window, and the learner has no "
            "window of time. Set learner.window, or drop active.lifetime."
        )
    draws = Draws(seeds.rng("strategy"))
    prior, capabilities = recipe.simulation_prior, refits.capabilities
    window = capabilities.parzen_window() if capabilities.parzen_window else None
    most = context.window_examples if window is None else window.most
    ahead = _outlook(recipe, context, most, draws)
    model: Any
    if window is not None:
        model = ParzenModel(window, ahead, prior, needs != "probabilities")
    else:
        _refuse_what_the_learner_lacks(recipe, needs, context, refits)
        of_refits = replace(context, rng=seeds.rng("refits"))
        model = RefittedModel(learner, refits, of_refits, ahead, prior, needs or "probabilities")

    utility: Any = None
    if kind is not None:
        utility = utilities.Utility(kind, ahead.counts, recipe.pal_prior, draws)
    in_python = not built_in or recipe.wrapper is not None
    if in_python:
        utility = _python_utility(recipe, utility, needs, ahead, model, context)

    compiled = window is not None and not in_python and isinstance(manager, str)
    strategy = Strategy() if compiled else Strategy.uncompiled()
    strategy.outlook, strategy.model, strategy.utility = ahead, model, utility
    strategy.manager = _manager(manager, recipe.budget, draws)
    strategy.budget, strategy.strict = recipe.budget, recipe.strict_budget
    strategy.lifetime = recipe.lifetime
    strategy.uses_counts = needs is not None and not in_python
    strategy.uses_model = needs is not None or in_python
    strategy.tracks_pending = in_python or recipe.forget or recipe.simulate != "none"
    strategy.n_bags = recipe.bags if recipe.simulate == "bagging" else 0
    return ActiveSelector(strategy)


def _outlook(recipe: Recipe, context: Context, most: int | None, draws: Draws) -> Outlook:
    memory = Memory(context.window, most, context.period)
    shape = len(context.attributes), len(context.classes)
    simulate = _SIMULATIONS[recipe.simulate]
    return Outlook(shape, memory, recipe.forget, simulate, recipe.latency, draws)


def _manager(manager: Any, budget: float, draws: Draws) -> Any:
    if isinstance(manager, str):
        return budgets.BudgetManager(_MANAGERS[manager], budget, draws)
    return PythonBudgetManager(manager)


def _python_utility(
    recipe: Recipe, built_in: Any, needs: str | None, ahead: Outlook, model: Any, context: Context
) -> PythonUtility:
    users = [part for part in (recipe.strategy, recipe.wrapper) if not isinstance(part, str | None)]
    forms = [form_of(part) for part in users]
    if len(set(forms)) > 1:
        raise EliseError(
            f"The strategy's parts ask for features in the form {' and '.join(map(repr, forms))}. "
            "Give them all the same `form`: 'array', 'codes' or 'frame'."
        )
    if built_in is None:
        assess = checked(recipe.strategy.utility, f"{type(recipe.strategy).__name__}.utility")
    else:
        assess = on_views(built_in, needs)
    if recipe.wrapper is not None:
        where = f"{type(recipe.wrapper).__name__}.wrap"
        assess = checked(partial(recipe.wrapper.wrap, assess), where)
    if recipe.lifetime:
        assess = never_negative(assess)
    return PythonUtility(assess, Scene(ahead, model, context.schema, forms[0]))


def _refuse_what_the_learner_lacks(
    recipe: Recipe, needs: str | None, context: Context, refits: Refits
) -> None:
    learner, name = refits.capabilities, refits.capabilities.name
    if needs == "counts" and not learner.gives_counts:
        raise EliseError(
            f"active.strategy is 'pal', which needs the number of labels near an example, and "
            f"{name} has no method `counts`. Use parzen or a built-in tree, add that method, "
            "or choose var-uncertainty or split."
        )
    if needs == "probabilities" and not learner.gives_probabilities:
        raise EliseError(
            f"active.strategy is {recipe.strategy!r}, which needs class probabilities, and {name} "
            "gives none. Add the method `probabilities`, or choose the strategy 'random'."
        )
    if recipe.forget and context.window is None and context.window_examples is None:
        raise EliseError(
            f"active.forget leaves out the labels that will have left the window, and {name} has "
            "no window. Set learner.window or learner.window_examples, or drop active.forget."
        )
    if recipe.simulate != "none" and not (learner.gives_counts or learner.gives_probabilities):
        raise EliseError(
            f"active.simulate guesses the labels in flight from class probabilities, and {name} "
            "gives none. Add the method `probabilities`, or drop active.simulate."
        )
    if recipe.simulate == "fuzzy" and not refits.heed_weights(context):
        raise EliseError(
            f"active.simulate is 'fuzzy', which refits the learner on weighted labels, and {name} "
            "does not use batch.weights. Choose 'bagging', which needs no weights. If it does use "
            "them, say so with `uses_weights = True`."
        )
