"""A user's utility, wrapper or budget manager, fitted to the place of a built-in one."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from elise.active.adjustable import Account
from elise.active.outlook import Outlook
from elise.active.utilities import PAL, Utility
from elise.active.view import Scene, View
from elise.core.arrays import Array
from elise.core.errors import EliseError, plugin_failed
from elise.core.parameters import parameters_of
from elise.learners.capabilities import has_method

Assess = Callable[[Any, View], float]

_UPDATES_IN_A_LATENCY = 16


def name_of(part: Any) -> str:
    """Return the name of a part's class, or of the one that it adapts."""
    return getattr(part, "part_name", type(part).__name__)


def checked(function: Callable[..., Any], where: str) -> Callable[..., float]:
    """Return a user's function that says where it failed, and gives only finite numbers."""

    def call(*arguments: Any) -> float:
        try:
            answer = function(*arguments)
        except Exception as error:
            raise plugin_failed(where, error) from error
        try:
            if math.isfinite(answer):
                return float(answer)
        except TypeError:
            pass
        raise EliseError(f"{where} returned {answer!r:.60}. Return one finite number.")

    return call


def never_negative(assess: Assess) -> Assess:
    """Weighing a negative utility down would raise it, and so prefer the shortest lives."""

    def call(x: Any, view: View) -> float:
        if (utility := assess(x, view)) < 0:
            raise EliseError(
                f"active.lifetime multiplies the utility, and the strategy returned {utility:g}. "
                "Shift your utilities so that 0 means worthless."
            )
        return utility

    return call


def on_views(utility: Utility, needs: str | None) -> Assess:
    """Return a built-in utility as a function that a user's wrapper can call."""

    def assess(x: Any, view: View) -> float:
        if needs:
            utility.counts[:] = view.counts(x) if utility.kind == PAL else view.probabilities(x)
        return utility.assess()

    return assess


class Viewer:
    """Calls functions of the current example and a view."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._codes: Array | None = None
        self._estimates = scene.outlook.estimates_latency and scene.outlook.window == math.inf

    def call(self, function: Callable[[Any, View], Any]) -> Any:
        scene = self._scene
        if self._estimates:
            _estimate_without_window(scene.outlook)
        codes = scene.outlook.stretch.codes
        if codes is not self._codes:
            self._codes = codes
            features = scene.features(codes)
            self._rows = features.iloc if scene.form == "frame" else features
        scene.x = x = self._rows[scene.outlook.row]
        if scene.form != "frame":  # a slice would let the rows ahead be reached through its base
            scene.x = x = x.copy()
        answer = function(x, View(scene))
        scene.turn += 1
        return answer


class PythonUtility:
    def __init__(self, assess: Assess, viewer: Viewer) -> None:
        self.assess = partial(viewer.call, assess)


def _estimate_without_window(outlook: Outlook) -> None:
    """Keep `view.due_at` up to date where no built-in part needs it, so the outlook does not."""
    estimate, pending, now = outlook.estimate, outlook.pending, outlook.now
    if now >= estimate.next_update:
        estimate.n_lost = 0  # each would count as a whole window
        estimate.update(now, pending.classified_at[pending.start : pending.stop])
        estimate.next_update = now + estimate.mean / _UPDATES_IN_A_LATENCY
        outlook.due_at = now + estimate.mean


def takes_view(manager: Any) -> bool:
    return "view" in parameters_of(manager.query)


class PythonBudgetManager:
    """Asks `query(utility)`, `query(utility, view)`, or with no utility `query(x, view)`."""

    def __init__(
        self, manager: Any, viewer: Viewer | None, account: Account | None, has_utility: bool
    ) -> None:
        self._manager, self._viewer, self._account = manager, viewer, account
        self._has_utility = has_utility
        self._where = f"{name_of(manager)}.query"

    def decide(self, utility: float, credit: float, allowed: bool) -> bool:
        if self._account is not None:
            self._account.open(credit, allowed)
        try:
            wanted = self._ask(utility)
            if not isinstance(wanted, bool | np.bool_):
                raise EliseError(f"{self._where} returned {wanted!r:.60}. Return True or False.")
            if wanted and not allowed and has_method(self._manager, "refused"):
                self._manager.refused()
        except Exception as error:
            raise plugin_failed(self._where, error) from error
        return allowed and bool(wanted)

    def _ask(self, utility: float) -> Any:
        query = self._manager.query
        if self._viewer is None:
            return query(utility)
        if self._has_utility:
            return self._viewer.call(lambda x, view: query(utility, view=view))
        return self._viewer.call(query)


class Announcing:
    """A budget manager whose final decisions go to the parts that have a method `decided`."""

    def __init__(self, manager: Any, parts: list[Any]) -> None:
        self._manager, self._parts = manager, parts

    def decide(self, utility: float, credit: float, allowed: bool) -> bool:
        bought = bool(self._manager.decide(utility, credit, allowed))
        for part in self._parts:
            try:
                part.decided(bought)
            except Exception as error:
                raise plugin_failed(f"{name_of(part)}.decided", error) from error
        return bought
