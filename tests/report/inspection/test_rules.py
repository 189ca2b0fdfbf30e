import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import elise
from elise.core.errors import EliseError
from tests.lifecycle.support import play, run
from tests.report.inspection.worlds import DATED, DRIFTS, FEEDBACK, LOANS, dated_log

WORLDS = {name: LOANS | more for name, more in FEEDBACK.items()} | {
    "cd3": DRIFTS,
    "latency": DRIFTS | {"learner": {"name": "cd3-latency"}},
    "cut": DRIFTS | {"learner": {"name": "cut-tree", "evidence": 15}},
    "wrapped": DRIFTS | {"learner": {"name": "tree", "cut": True, "criterion": "gain"}},
    "on every label": DRIFTS | {"episodes": {"every": "label", "test": 50}, "until": 200},
    "dated, with gaps": DATED,
}


@pytest.mark.parametrize("name", WORLDS)
def test_training_again_gives_the_rules_that_the_run_ended_with(name):
    result = run(**WORLDS[name])

    found = elise.inspect(result, rules=True)

    assert found.rules == play(WORLDS[name])[1].describe()
    assert found.difference is None
    (examples, cold) = result.runs[["examples", "cold"]].iloc[0]
    assert found.predictions_checked == examples - cold


def test_the_rules_at_a_time_are_those_of_a_run_that_was_stopped_then():
    result = run(**DRIFTS)

    by_time, by_number = elise.inspect(result, rules=True, at=650), elise.inspect(result, episode=7)

    assert (by_time.episode, by_time.at) == (7, 601)
    assert by_time.rules == by_number.rules == play(DRIFTS | {"until": 650})[1].describe()
    assert by_time.rules != elise.inspect(result, episode=6).rules
    with pytest.raises(EliseError, match=r"no episode 8. Give one from 1 to 7"):
        elise.inspect(result, episode=8, at=650)


def test_the_data_file_is_not_needed():
    stream = dated_log()
    stream["file"].to_csv("orders.csv", index=False)
    scenario = DATED | {"stream": stream | {"file": "orders.csv"}}
    elise.run(scenario)
    expected = play(scenario)[1].describe()
    Path("orders.csv").unlink()

    assert elise.inspect("elise.db", rules=True).rules == expected


def edit(statement):
    with closing(sqlite3.connect("elise.db")) as base, base:
        base.execute(statement)


@pytest.mark.parametrize(
    ("statement", "episode", "what"),
    [
        ("UPDATE episodes SET retained = 1 WHERE at = 201", 3, "retained is"),
        ("DELETE FROM purges WHERE purged_at >= 601", None, "other examples are purged"),
        (
            "UPDATE classifications SET predicted_code = 3 - predicted_code WHERE example_id = 450",
            2,
            "1 of the predictions",
        ),
    ],
)
def test_a_base_that_does_not_match_is_reported(statement, episode, what):
    episodes = elise.run(DRIFTS).episodes
    edit(statement)

    difference = elise.inspect("elise.db", rules=True).difference

    assert difference.episode == (
        episode or episodes.query("at >= 601 and purged > 0").index[0] + 1
    )
    assert difference.what.startswith(what)


def test_code_that_a_base_names_is_never_run():
    elise.run(LOANS)
    Path("mine.py").write_text("open('ran', 'w').close()\nclass Tree: ...\n")
    edit("UPDATE runs SET settings = json_set(settings, '$.learner.name', 'mine.py:Tree')")

    with pytest.raises(EliseError, match=r"never runs code.*cd3"):
        elise.inspect("elise.db", rules=True)
    elise.inspect("elise.db", 1), elise.inspect("elise.db", example=200)
    elise.export("elise.db", "out.csv")

    assert not Path("ran").exists()
