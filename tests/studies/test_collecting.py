from types import SimpleNamespace

import pytest

from elise.base.storing.ledger import Ledger
from elise.scenario.loading import load_scenario
from elise.studies.identity.fingerprints import Inputs
from elise.studies.sweeping import collecting
from elise.studies.sweeping.tasks import attempt, tasks_of
from elise.studies.sweeping.variant import Variant
from tests.studies.support import SMALL


@pytest.mark.parametrize(("seconds_late", "order"), [(5, [0, 1, 2]), (40, [1, 2, 0])])
def test_runs_wait_for_a_slow_one_before_them_but_not_for_long(seconds_late, order, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(collecting, "time", clock)
    now, inputs, ledger = 0, Inputs(), Ledger(":memory:", lambda *_: True)
    tasks = tasks_of([Variant(load_scenario(SMALL | {"repeats": 3}))], inputs)
    collector = collecting.Collector(ledger, inputs, tasks, resume=True)

    # The time that workers take to start is no waiting.
    for now, task in zip((100, 101, 100 + seconds_late), tasks[::-1], strict=True):  # noqa: B007
        collector.commit_if_due()
        collector.add(task, attempt(task.planned.scenario, task.repeat))
    collector.commit()

    assert [row["repeat"] for row in ledger.store.rows("SELECT repeat FROM runs")] == order
