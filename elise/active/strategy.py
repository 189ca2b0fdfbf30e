"""One decision: look ahead, assess the example, and ask the budget manager."""

import math

from elise.active.budgets import BudgetManager
from elise.active.outlook import Outlook
from elise.active.parzen_model import ParzenModel
from elise.active.utilities import Utility
from elise.base.running.labels import Labels
from elise.base.running.live import LiveBase
from elise.core.arrays import Ints
from elise.core.compiled import kernel
from elise.core.parts import Part
from elise.learners.steps import Stretch


class Strategy(Part):
    """`SelectorSteps`. With a Python object for any of its parts, it runs `uncompiled`."""

    outlook: Outlook
    model: ParzenModel
    utility: Utility
    manager: BudgetManager
    uses_model: bool
    tracks_pending: bool
    uses_counts: bool  # the utility reads the outlook's counts, and does not ask for them itself
    n_bags: int  # 0 unless simulated labels are drawn
    lifetime: float  # the power of a label's time in the window that its utility is weighed by
    budget: float
    strict: bool
    n_eligible: int
    n_bought: int

    @kernel
    def learn(self, now: float, first: int, last: int) -> None:
        self.outlook.learn(now, first, last)
        if self.uses_model:
            self.model.learn(now, first, last)

    @kernel
    def query(self, row: int, path: int) -> bool:
        outlook = self.outlook
        stretch = outlook.stretch
        outlook.open(row, path)
        if self.uses_model:
            self.model.focus()
        n_bags = self.n_bags if outlook.n_simulated else 0
        utility = 0.0
        for bag in range(max(n_bags, 1)):
            if n_bags:
                outlook.draw_bag()
            if self.uses_counts:
                self.model.estimate()
            # A running mean of equal values is that very value, and BIQF's ties depend on it.
            utility += (self.utility.assess() - utility) / (bag + 1)
        if self.lifetime:
            utility *= outlook.share_of_longest_life() ** self.lifetime

        bought = False
        if stretch.eligible[row, path]:
            self.n_eligible += 1
            credit = self.budget * self.n_eligible - self.n_bought
            allowed = credit >= 1 if self.strict else self.budget > 0
            bought = self.manager.decide(utility, credit, allowed)
        if bought:
            self.n_bought += 1
            if self.tracks_pending:
                outlook.buy()
        stretch.utilities[row], stretch.queried[row] = utility, bought
        return bought


class ActiveSelector:
    """The `Selector` of a strategy."""

    def __init__(self, strategy: Strategy) -> None:
        self.strategy = strategy

    def attach(self, base: LiveBase) -> None:
        """A strategy keeps what it needs of the labels itself."""

    def learn(self, labels: Labels, now: float) -> None:
        self.strategy.outlook.labels.hold(labels)
        self.strategy.model.prepare(labels)
        self.strategy.learn(now, 0, labels.size)

    def purge(self, ids: Ints) -> None:
        if self.strategy.uses_model:
            self.strategy.model.purge(ids)

    def steps(self, stretch: Stretch) -> Strategy:
        outlook = self.strategy.outlook
        outlook.stretch.hold(stretch)
        outlook.labels.hold(stretch.labels, stretch.taken)
        if stretch.due_at is None and math.isnan(outlook.stated_latency):
            outlook.estimates_latency = True
        outlook.reserve(len(stretch.times))
        self.strategy.model.prepare(stretch.labels)
        return self.strategy
