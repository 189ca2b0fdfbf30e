"""The reading `estimated` of a stored run, worked out when it is read."""

import json
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from elise.base.reading.tables import table_frame
from elise.base.store import Store
from elise.results.estimated.view import LabelRules, NoEstimate, ViewGatherer
from elise.results.lives import Deliveries
from elise.results.readings import ESTIMATED
from elise.results.repeats import Repeats
from elise.results.stored_lives import StoredLives
from elise.scenario.conditions import code_of
from elise.scenario.settings import moment

if TYPE_CHECKING:
    import pandas as pd

    from elise.results.estimated.scores import EstimatedRun

_MOST_UNASKED = 10  # runs, since each takes some tenths of a second
_LABEL_TIMES = ("label_time", "positive_time", "label_delay")  # keys that make a stream a log
_RULES = ("verification", "administration", "filters", "noise")  # tables that can name predictions


def metrics_frame(store: Store, run_ids: Sequence[int] | None) -> "pd.DataFrame":
    """Return the view `metrics`, with the reading `estimated` too if the runs are few."""
    import pandas as pd

    frame = table_frame(store, "metrics", run_ids)
    ids = frame["run_id"].unique().tolist()
    if len(ids) > _MOST_UNASKED or not (rows := estimated_rows(store, ids)):
        return frame
    both = pd.DataFrame([*frame.to_dict("records"), *rows], columns=frame.columns)
    return both.sort_values("run_id", kind="stable", ignore_index=True)


def estimated_rows(store: Store, run_ids: Sequence[int]) -> list[dict[str, Any]]:
    """Return rows as of the view `metrics`, for the runs that have an estimate and stored none."""
    rows = []
    for run_id in run_ids:
        if Repeats(store, [run_id]).scores("accuracy", ESTIMATED):
            continue
        if run := estimate_of(store, StoredLives(store, run_id)):
            rows += [
                {"run_id": run_id, "reading": ESTIMATED, "metric": metric, "class": name}
                | {"value": value, "coverage": coverage, "reason": reason, "low": low, "high": high}
                for (metric, name, value, coverage, reason), low, high in run.scores(
                    run.view.scored
                )
            ]
    return rows


def estimate_of(store: Store, lives: StoredLives) -> "EstimatedRun | None":
    """Fit the model to what the owner knew when the run ended, if any label was out."""
    run = lives.run
    if not run.has_examples or run.setting("metrics", "estimate") is False:
        return None
    rules = _rules(lives)
    stored = Repeats(store, [run.id]).value("accuracy", ESTIMATED)
    if rules.refusal or (rules.logged and stored is None):  # a log's was made or refused at once
        return None
    verified = Deliveries(np.arange(len(lives.arrived_at)), lives.arrived_at, lives.oracle_classes)
    revised = lives.interim if rules.assumed is None else lives.interim[1:]
    gatherer = ViewGatherer(rules)
    gatherer.add(lives, [*revised, verified])
    if not gatherer.n_out and stored is None:
        return None
    try:
        view = gatherer.view()
        from elise.results.estimated.scores import EstimatedRun

        return EstimatedRun(view, run.classes, run.positive, run["seed"])
    except NoEstimate:
        return None


def _rules(lives: StoredLives) -> LabelRules:
    run, settings = lives.run, lives.run.settings
    dated, n_classes = bool(run["dated"]), len(run.classes)
    logged = any(run.setting("stream", key) for key in _LABEL_TIMES)
    until = moment(settings["until"], dated, "until") if "until" in settings else math.inf
    at, horizon, silent = run["last_at"] if until == math.inf else until, None, None
    if logged and run["horizon"] is not None:
        as_of = run.true_until + run["horizon"] if run.true_until < math.inf else at
        at, silent = min(until, max(as_of, at)), _silent_class(lives)
        if (at >= as_of and "administration" not in settings) or silent is not None:
            horizon = run["horizon"]
    assumed = run.setting("provisional", "assume")
    names_predictions = '"predicted"' in json.dumps([settings.get(table) for table in _RULES])
    return LabelRules(
        at=at,
        n_classes=n_classes,
        dated=dated,
        logged=logged,
        horizon=horizon,
        silent=silent,
        assumed=None if assumed is None else code_of(assumed, run.classes, "provisional.assume"),
        set_apart=frozenset(range(n_classes) if names_predictions else ()),
        chosen="active" in settings or "review" in settings,
        retimed=False,  # such a log has stored no estimate
        administered="administration" in settings,
    )


def _silent_class(lives: StoredLives) -> int | None:
    """Return the class of a one-sided log whose labels only say that the horizon has passed."""
    waits = lives.latency
    for code in range(len(lives.run.classes)):
        own = waits[(lives.true_classes == code) & ~np.isnan(waits)]
        if len(own) and np.allclose(own, lives.run["horizon"], rtol=1e-6):
            return code
    return None
