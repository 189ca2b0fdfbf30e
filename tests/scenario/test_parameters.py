"""Any plug-in takes parameters from the scenario."""

import json
from pathlib import Path

import pytest

import elise
from elise.core.errors import EliseError

CODE = """
class Level:
    def __init__(self, level, negated=True):
        self.level = -level if negated else level

    def utility(self, x, view):
        return self.level


class Every:
    def __init__(self, k=1):
        self.k, self.n = k, 0

    def query(self, utility):
        self.n += 1
        return self.n % self.k == 0


def multiples(example, rng, of=1):
    return example.id % of == 0


def late(example, rng, mean):
    return 2.0 * mean


def stop(env, base, after):
    yield env.timeout(after)
    raise ValueError(f"at {after}")
"""
SCENARIO = {
    "stream": {"synthetic": "d0", "examples": 60},
    "learner": "majority",
    "episodes": {"test": 0},
    "record": "examples",
}
LEVEL = {"name": "mine.py:Level", "level": 2}


@pytest.fixture(autouse=True)
def _code(_work_in_a_scratch_folder):
    Path("mine.py").write_text(CODE)


def test_parameters_reach_a_strategy_and_its_manager_and_are_stored_and_shown():
    active = {"strategy": LEVEL, "budget_manager": {"name": "mine.py:Every", "k": 4}}
    result = elise.run(SCENARIO | {"active": active})

    assert result.sql("SELECT DISTINCT utility FROM examples WHERE offered").utility.tolist() == [
        -2
    ]
    run = result.sql("SELECT * FROM runs").iloc[0]
    assert (run.strategy, run.spent, run.replayable) == ("Level(level=2)/Every(k=4)", 15, 1)
    assert json.loads(run.settings)["active"]["budget_manager"]["k"] == 4


def test_a_function_gets_its_parameters_by_keyword():
    keep = {"name": "mine.py:multiples", "of": 20}
    result = elise.run(SCENARIO | {"filters": {"kind": "selection", "keep": keep}})

    kept = result.sql("SELECT example_id FROM examples WHERE fate != 'unselected'")
    assert kept.example_id.tolist() == [20, 40, 60]


def test_a_parameter_of_a_bare_name_is_swept_and_only_a_new_value_is_played_again():
    scenario = SCENARIO | {"active": {"strategy": "mine.py:Level"}}
    for levels in ([1, 2], [1, 2, 3]):
        result = elise.run(scenario | {"sweep": {"active.strategy.level": levels}}, jobs=1)

    utilities = result.sql("SELECT MAX(utility) AS u FROM examples GROUP BY run_id ORDER BY run_id")
    assert utilities.u.tolist() == [-1, -2, -3]


@pytest.mark.parametrize(
    "delay",
    [
        {"name": "mine.py:late", "mean": 3},
        {"distribution": "mine.py:late", "mean": 3},
        {"distribution": {"name": "mine.py:late", "mean": 9}, "mean": 3},
    ],
)
def test_a_delay_takes_parameters_beside_its_name_or_with_it(delay):
    result = elise.run(SCENARIO | {"verification": delay})

    waits = result.sql("SELECT DISTINCT verified_at - classified_at AS wait FROM examples")
    assert waits.wait.tolist() == [6]


def test_a_process_takes_parameters():
    scenario = SCENARIO | {"processes": ["mine.py:stop"]}

    with pytest.raises(EliseError, match="The process stop raised ValueError: at 7"):
        elise.run(scenario, set={"processes.0.after": 7})


def test_a_swept_false_is_the_value_of_a_parameter():
    sweep = {"active.strategy.negated": [True, False]}
    result = elise.run(SCENARIO | {"active": {"strategy": LEVEL}, "sweep": sweep}, jobs=1)

    utilities = result.sql("SELECT MAX(utility) AS u FROM examples GROUP BY run_id ORDER BY u")
    assert utilities.u.tolist() == [-2, 2]


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (LEVEL | {"negate": 1}, "active.strategy.negate is not a setting of Level. Did you mean"),
        ("mine.py:Level", "Level needs a value for 'level'. Set active.strategy.level"),
        ({"level": 2}, "active.strategy: has parameters and no name"),
        ({"name": "pal", "k": 2}, "'pal' is built in, and takes no parameter 'k'"),
    ],
)
def test_a_wrong_parameter_is_named(strategy, message):
    with pytest.raises(EliseError, match=message):
        elise.run(SCENARIO | {"active": {"strategy": strategy}})
