"""Putting a utility, its wrappers and a budget manager together, or saying why they cannot be."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from elise.active import budgets, outlook, utilities
from elise.active.adjustable import Account, AdjustableBudget
from elise.active.draws import Draws
from elise.active.listening import ListeningSelector
from elise.active.outlook import Memory, Outlook
from elise.active.parzen_model import ParzenModel
from elise.active.plugins import (
    Announcing,
    Assess,
    PythonBudgetManager,
    PythonUtility,
    Viewer,
    checked,
    name_of,
    never_negative,
    on_views,
    takes_view,
)
from elise.active.refits import Refits
from elise.active.refitted_model import RefittedModel
from elise.active.strategy import ActiveSelector, Strategy
from elise.active.view import Scene
from elise.core.errors import EliseError, suggest
from elise.core.seeds import Seeds
from elise.learners.capabilities import form_of, has_method
from elise.learners.classifier import start
from elise.learners.protocol import Context
from elise.streams.schema import Form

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
    kind, needs, default_manager = _STRATEGIES[recipe.strategy] if built_in else _USERS_STRATEGY
    manager = _manager_of(recipe, default_manager)
    draws = Draws(seeds.rng("strategy"))
    account = _account_of(manager, default_manager, recipe.budget, draws)
    roles = {"utility": recipe.strategy, "wrapper": recipe.wrapper}
    if manager is not recipe.strategy:
        roles["budget"] = manager
    users = {role: part for role, part in roles.items() if not isinstance(part, str | None)}
    for role, part in users.items():
        start(part, replace(context, rng=seeds.rng(role)))

    if recipe.lifetime and context.window is None:
        raise EliseError(
            "active.lifetime weighs a label by its time in the window, and the learner has no "
            "window of time. Set learner.window, or drop active.lifetime."
        )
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

    def viewer_for(*parts: Any) -> Viewer:
        return Viewer(Scene(ahead, model, context.schema, _form_of(parts)))

    utility: Any = None
    if kind is not None:
        utility = utilities.Utility(kind, ahead.counts, recipe.pal_prior, draws)
    in_python = not built_in or recipe.wrapper is not None
    if in_python:
        viewer = viewer_for(recipe.strategy, recipe.wrapper)
        utility = PythonUtility(_assess(recipe, utility, needs), viewer)

    decider: Any
    manager_views = False
    if isinstance(manager, str):
        decider = budgets.BudgetManager(_MANAGERS[manager], recipe.budget, draws)
    else:
        has_utility = built_in or has_method(recipe.strategy, "utility")
        manager_views = takes_view(manager) or not has_utility
        views = viewer_for(manager) if manager_views else None
        decider = PythonBudgetManager(manager, views, account, has_utility)
    if told := [part for part in users.values() if has_method(part, "decided")]:
        decider = Announcing(decider, told)

    strategy = Strategy() if window is not None and not users else Strategy.uncompiled()
    strategy.outlook, strategy.model, strategy.utility = ahead, model, utility
    strategy.manager = decider
    strategy.budget, strategy.strict = recipe.budget, recipe.strict_budget
    strategy.lifetime = recipe.lifetime
    strategy.uses_counts = needs is not None and not in_python
    has_views = in_python or manager_views
    strategy.uses_model = needs is not None or has_views
    strategy.tracks_pending = has_views or recipe.forget or recipe.simulate != "none"
    strategy.n_bags = recipe.bags if recipe.simulate == "bagging" else 0
    if listeners := [part for part in users.values() if has_method(part, "learn")]:
        return ListeningSelector(strategy, listeners)
    return ActiveSelector(strategy)


def _outlook(recipe: Recipe, context: Context, most: int | None, draws: Draws) -> Outlook:
    memory = Memory(context.window, most, context.period)
    shape = len(context.attributes), len(context.classes)
    simulate = _SIMULATIONS[recipe.simulate]
    return Outlook(shape, memory, recipe.forget, simulate, recipe.latency, draws)


def _manager_of(recipe: Recipe, default: str) -> Any:
    """A strategy with a method `query` keeps its own budget, unless another manager is named."""
    strategy = recipe.strategy
    if isinstance(strategy, str) or not has_method(strategy, "query"):
        return default if recipe.budget_manager is None else recipe.budget_manager
    name, has_utility = name_of(strategy), has_method(strategy, "utility")
    if recipe.budget_manager is not None and has_utility:
        return recipe.budget_manager
    needs_utility = {
        "active.budget_manager": recipe.budget_manager is not None,
        "active.wrapper": recipe.wrapper is not None,
        "active.lifetime": recipe.lifetime > 0,
        "active.simulate = 'bagging'": recipe.simulate == "bagging",
    }
    for setting, is_set in needs_utility.items():
        if is_set and not has_utility:
            raise EliseError(f"{setting} works on utilities, and {name} has no method `utility`.")
        if is_set and getattr(strategy, "decides_with_utility", False):
            raise EliseError(
                f"{setting} changes the utility, and {name} has decided by then. Name an "
                "active.budget_manager, such as 'biqf', to decide in its place."
            )
    return strategy


def _account_of(manager: Any, default: str, budget: float, draws: Draws) -> Account | None:
    if not isinstance(manager, AdjustableBudget):
        return None
    kind = manager.kind or default
    if kind not in _MANAGERS:
        raise EliseError(f"{name_of(manager)}.kind is {kind!r}. {suggest(str(kind), _MANAGERS)}")
    return Account(manager, budgets.BudgetManager(_MANAGERS[kind], budget, draws))


def _form_of(parts: tuple[Any, ...]) -> Form:
    forms = [form_of(part) for part in parts if not isinstance(part, str | None)]
    if len(set(forms)) > 1:
        raise EliseError(
            f"The strategy's parts ask for features in the form {' and '.join(map(repr, forms))}. "
            "Give them all the same `form`: 'array', 'codes' or 'frame'."
        )
    return forms[0]


def _assess(recipe: Recipe, built_in: Any, needs: str | None) -> Assess:
    if built_in is not None:
        assess = on_views(built_in, needs)
    elif has_method(recipe.strategy, "utility"):
        assess = checked(recipe.strategy.utility, f"{name_of(recipe.strategy)}.utility")
    else:
        return lambda x, view: math.nan
    if recipe.wrapper is not None:
        assess = checked(partial(recipe.wrapper.wrap, assess), f"{name_of(recipe.wrapper)}.wrap")
    return never_negative(assess) if recipe.lifetime else assess


def _refuse_what_the_learner_lacks(
    recipe: Recipe, needs: str | None, context: Context, refits: Refits
) -> None:
    learner, name = refits.capabilities, refits.capabilities.name
    if needs == "counts" and not (learner.gives_counts or learner.gives_probabilities):
        raise EliseError(
            f"active.strategy is 'pal', which needs class probabilities or counts, and {name} "
            "gives neither. Add the method `probabilities`, or choose the strategy 'random'."
        )
    strategy = recipe.strategy
    needs_probabilities = needs == "probabilities" or getattr(
        strategy, "needs_probabilities", False
    )
    if needs_probabilities and not learner.gives_probabilities:
        shown = repr(strategy) if isinstance(strategy, str) else name_of(strategy)
        raise EliseError(
            f"active.strategy is {shown}, which needs class probabilities, and {name} "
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
