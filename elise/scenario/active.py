"""The [active] table: which labels are bought."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from elise.core.errors import EliseError, suggest
from elise.core.parameters import parameters_of
from elise.core.plugins import is_from
from elise.core.seeds import Seeds
from elise.scenario.plugins import make_object, resolve, short_name, split
from elise.scenario.settings import Plugin, Settings, Share, Span, span

if TYPE_CHECKING:
    from elise.active.protocol import Selector
    from elise.active.refits import Refits
    from elise.learners.protocol import Context

MOST_BAGS = 1_000

# For each part, its built-in names, and the methods of which a user's must have one
_PARTS = {
    "strategy": (("random", "var-uncertainty", "split", "pal"), ("utility", "query")),
    "budget_manager": (("biqf", "var-uncertainty", "split"), ("query",)),
    "wrapper": ((), ("wrap",)),
}
_SIMULATION_NAMES = {"none": "", "bagging": "S.B", "fuzzy": "S.F"}
_LATENCY_MODES = ("told", "estimated")


Prior = Annotated[float, Field(ge=1e-12, le=1e6)]


class Active(Settings):
    """Which labels are bought, after Pham et al. (2021).

    >>> Active(strategy="split", budget=0.2, forget=True).label()
    'F+split'
    """

    strategy: Plugin = "pal"
    """Or `random`, `var-uncertainty`, `split`, scikit-activeml's, or your own."""
    budget: Share = 0.1
    """The share to buy, of what is offered and passes the selection filters."""
    offered: Share | str = 1.0
    """The share that can be bought at all, or a column of flags."""
    forget: bool = False
    """The wrapper Forgetting (F)."""
    simulate: Literal["none", "bagging", "fuzzy"] = "none"
    """Or `"bagging"` (S.B), or `"fuzzy"` (S.F)."""
    lifetime: Annotated[float, Field(ge=0, le=100)] = 0.0
    """Weighs a utility by its label's time in the window, to this power.

    Utilities must then not be negative.
    """
    strict_budget: bool = False
    """Spending never passes the budget, at any moment."""
    budget_manager: Plugin = None
    """`biqf`, `var-uncertainty`, `split` or your own. By default, the strategy's.

    That of your own strategy is biqf.
    """
    wrapper: Plugin = None
    """Your own wrapper.

    It sees what forgetting and simulating leave.
    """
    latency: Span | None = None
    """What the strategy knows: `"told"`, `"estimated"` or a span. By default told, unless that
    reveals the class.

    So it is estimated in a log, and where the latency depends on the class or on a queue.
    """
    bags: Annotated[int, Field(ge=1, le=MOST_BAGS)] = 3
    """The draws of `bagging`."""
    pal_prior: Prior = 0.001
    """Added to each class count by `pal`."""
    simulation_prior: Prior = 1.0
    """Added to each class count to guess a pending label."""

    @field_validator("latency", mode="wrap")
    @classmethod
    def _check_latency(cls, latency: Any, check_span: Callable[[Any], Any]) -> Any:
        if not (isinstance(latency, str) and latency.isalpha()):
            return check_span(latency)
        if latency not in _LATENCY_MODES:
            raise ValueError(f"is no length of time. {suggest(latency, _LATENCY_MODES)}")
        return latency

    @field_validator(*_PARTS)
    @classmethod
    def _check_name(cls, part: Any, info: ValidationInfo) -> Any:
        names, methods = _PARTS[info.field_name or ""]
        name, parameters = split(part)
        if not isinstance(name, str):
            optional = name is None and info.field_name != "strategy"
            is_function = callable(name) and not isinstance(name, type)
            if not (
                optional or is_function or _has_any(name, methods) or is_from("skactiveml", name)
            ):
                raise ValueError(
                    f"should be a name, or a class or object with the method `{methods[0]}`"
                )
        elif name not in names and ":" not in name:
            choices = suggest(name, names) if names else "Use `forget` and `simulate` for F and S."
            raise ValueError(f"{name!r} is unknown. {choices} Your own is named 'file.py:Name'.")
        elif name in names and parameters:
            raise ValueError(
                f"{name!r} is built in, and takes no parameter {next(iter(parameters))!r}. Its "
                "settings are the keys of [active]"
            )
        return part

    def label(self) -> str:
        """Return the algorithm's name.

        >>> Active(strategy="pal", forget=True, simulate="fuzzy").label()
        'FS.F+pal'
        """
        forget, simulate = self._wrappers()
        lifetime = f"L{self.lifetime:g}" if self.lifetime else ""
        wrappers = ("F" if forget else "") + _SIMULATION_NAMES[simulate]
        parts = [lifetime, wrappers, _name(self.wrapper), _name(self.strategy)]
        return "/".join(filter(None, ["+".join(filter(None, parts)), _name(self.budget_manager)]))

    def latency_for(self, mean_latency: float | None, dated: bool) -> float | None:
        """Return the mean latency that a learner is told, given the one that it could be."""
        if self.latency is None or self.latency == "told":
            return mean_latency
        return None if self.latency == "estimated" else span(self.latency, dated, "active.latency")

    def build(
        self,
        context: Context,
        learner: Any,
        refits: Refits,
        seeds: Seeds,
        tells_latency: bool,
    ) -> Selector:
        """Return the selector of one run, or say why these settings cannot work with it."""
        from elise.active.assembly import Recipe, assemble

        if self.latency == "told" and not tells_latency:
            raise EliseError(
                "active.latency is 'told', but here a label's time could give its class away: it "
                "comes from a log or a queue, or depends on the class. Use 'estimated', or state "
                "a length of time."
            )
        latency = self.latency
        if latency is None:
            latency = "told" if tells_latency else "estimated"
        elif latency not in _LATENCY_MODES:
            latency = span(latency, context.dated, "active.latency")
        forget, simulate = self._wrappers()
        recipe = Recipe(
            strategy=self._part("strategy"),
            budget_manager=self._part("budget_manager"),
            wrapper=self._part("wrapper"),
            budget=self.budget,
            strict_budget=self.strict_budget,
            forget=forget,
            simulate=simulate,
            lifetime=self.lifetime,
            bags=self.bags,
            pal_prior=self.pal_prior,
            simulation_prior=self.simulation_prior,
            latency=latency,
        )
        return assemble(recipe, context, learner, refits, seeds)

    def _wrappers(self) -> tuple[bool, str]:
        """A random utility does not depend on the training set, so they would change nothing."""
        if self.strategy == "random" and self.wrapper is None:
            return False, "none"
        return self.forget, self.simulate

    def _part(self, key: str) -> Any:
        """Return a built-in name, or a user's part in a state that no other run has touched."""
        part, (names, methods) = getattr(self, key), _PARTS[key]
        if part is None or (isinstance(part, str) and part in names):
            return part
        name, parameters = split(part)
        maker = resolve(name)
        if is_from("skactiveml", maker) and callable(maker) and "classes" in parameters_of(maker):
            part = {"name": name, "classes": None} | parameters  # its adapter fills them in
        found = make_object(part, f"active.{key}")
        if is_from("skactiveml", found):
            from elise.active.activeml import adapted

            return adapted(found, key)
        if not _has_any(found, methods):
            raise EliseError(f"active.{key} is {_name(part)}, which has no method `{methods[0]}`.")
        return found


def _has_any(part: Any, methods: tuple[str, ...]) -> bool:
    return any(hasattr(part, method) for method in methods)


def _name(part: Any) -> str:
    return "" if part is None else short_name(part)
