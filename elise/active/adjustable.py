"""A built-in budget manager whose budget a user's code can change."""

from numbers import Real

from elise.active.budgets import BudgetManager
from elise.core.errors import EliseError


class AdjustableBudget:
    """Inherit from this, and set `budget` whenever you like. It starts as `active.budget`.

    `kind` is "biqf", "var-uncertainty" or "split"; by default, the strategy's own manager.

    >>> class MoreAfterAMistake(AdjustableBudget):
    ...     def learn(self, batch):
    ...         self.budget = 0.3 if (batch.predicted != batch.classes).any() else 0.05
    """

    kind: str | None = None
    budget: float
    _account: "Account"

    def query(self, utility: float) -> bool:
        """Return the built-in manager's decision under the current budget."""
        return self._account.decide(utility)


class Account:
    """What an adjustable budget has granted beyond the run's, which BIQF must not make up for."""

    def __init__(self, owner: AdjustableBudget, manager: BudgetManager) -> None:
        self._owner, self._manager, self._runs_budget = owner, manager, manager.budget
        self._extra = 0.0
        owner._account, owner.budget = self, getattr(owner, "budget", manager.budget)

    def open(self, credit: float, allowed: bool) -> None:
        """Begin the decision on one example."""
        self._extra += self._budget() - self._runs_budget
        self._credit, self._allowed = credit + self._extra, allowed

    def decide(self, utility: float) -> bool:
        budget = self._budget()
        if budget != self._manager.budget:
            self._manager.set_budget(budget)
        return bool(
            self._manager.decide(float(utility), self._credit, self._allowed and budget > 0)
        )

    def _budget(self) -> float:
        budget = self._owner.budget
        if not (isinstance(budget, Real) and 0 <= budget <= 1):
            name = type(self._owner).__name__
            raise EliseError(f"{name}.budget is {budget!r:.60}. Give a share from 0 to 1.")
        return float(budget)
