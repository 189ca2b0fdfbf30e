"""A user's utility, wrapper or budget manager, fitted to the place of a built-in one."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from elise.active.outlook import Outlook
from elise.active.utilities import PAL, Utility
from elise.active.view import Scene, View
from elise.core.arrays import Array
from elise.core.errors import EliseError, plugin_failed
from elise.learners.capabilities import has_method

Assess = Callable[[Any, View], float]

_UPDATES_IN_A_LATENCY = 16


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


class PythonUtility:
    """Calls a function of the example and a view."""

    def __init__(self, assess: Assess, scene: Scene) -> None:
        self._assess, self._scene = assess, scene
        self._codes: Array | None = None
        self._estimates = scene.outlook.estimates_latency and scene.outlook.window == math.inf

    def assess(self) -> float:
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
        utility = self._assess(x, View(scene))
        scene.turn += 1
        return utility


def _estimate_without_window(outlook: Outlook) -> None:
    """Keep `view.due_at` up to date where no built-in part needs it, so the outlook does not."""
    estimate, pending, now = outlook.estimate, outlook.pending, outlook.now
    if now >= estimate.next_update:
        estimate.n_lost = 0  # each would count as a whole window
        estimate.update(now, pending.classified_at[pending.start : pending.stop])
        estimate.next_update = now + estimate.mean / _UPDATES_IN_A_LATENCY
        outlook.due_at = now + estimate.mean


class PythonBudgetManager:
    def __init__(self, manager: Any) -> None:
        self._manager = manager
        self._where = f"{type(manager).__name__}.query"

    def decide(self, utility: float, credit: float, allowed: bool) -> bool:
        try:
            wanted = self._manager.query(utility)
            if not isinstance(wanted, bool | np.bool_):
                raise EliseError(f"{self._where} returned {wanted!r:.60}. Return True or False.")
            if wanted and not allowed and has_method(self._manager, "refused"):
                self._manager.refused()
        except Exception as error:
            raise plugin_failed(self._where, error) from error
        return allowed and bool(wanted)
