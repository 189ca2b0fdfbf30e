from dataclasses import astuple

import pytest

import elise
from elise.core.errors import EliseError
from tests.lifecycle.support import Diary, play, run
from tests.report.inspection.worlds import BY_HAND, DRIFTS, FEEDBACK, LOANS


def events(result, example, **more):
    return [astuple(event) for event in elise.inspect(result, example=example, **more).events]


def test_a_provisional_label_is_learned_and_then_corrected():
    result = run(**BY_HAND, provisional={"after": 1.5, "assume": "a"})

    assert events(result, 2) == [
        (2, "classified", None, None),
        (3.5, "assumed", "a", None),
        (5, "learned", "a", 2),
        (8, "verified", None, None),
        (8, "corrected", "b", None),
        (9, "learned", "b", 4),
    ]
    assert events(result, 4)[-3:] == [
        (6, "verified", None, None),
        (6, "confirmed", "a", None),
        (7, "learned", "a", 3),
    ]
    then = elise.inspect(result, example=2, at=7)
    assert (then.true_class, then.events[-1].event) == ("a", "learned")


def test_a_label_leaves_the_window_or_comes_too_late_for_it():
    result = run(**BY_HAND | {"learner": {"name": "majority", "window": 3}})

    assert events(result, 1)[-2:] == [(3, "learned", "a", 1), (4, "left the window", None, None)]
    assert events(result, 2)[-1] == (8, "too old to learn", "b", None)


@pytest.mark.parametrize("name", ["window", "maturity", "noise", "review", "strategy"])
@pytest.mark.parametrize("every", [50, "label"])
def test_an_example_is_learned_when_the_learner_says_it_was(name, every):
    scenario = LOANS | FEEDBACK[name] | {"episodes": {"every": every, "test": 0}}
    scenario["learner"] = scenario["learner"] | {"name": Scoring}
    ids = range(90, 800, 23)
    result = run(**scenario)
    batches = play(scenario)[1].batches()

    for example in ids:
        learned = [at for at, event, *_ in events(result, example) if event == "learned"]
        assert learned == [now for now, batch in batches for id_ in batch if id_ == example]


class Scoring(Diary):
    def probabilities(self, features):
        return [[0.5, 0.5]] * len(features)


def test_a_purged_example_shows_its_probabilities_attributes_and_episodes():
    result = run(**DRIFTS)
    row = result.examples.query("purged_at > 0 and initial == 0").iloc[0]
    episodes = [0, *result.episodes["at"]]

    life = elise.inspect(result, example=row["example_id"])

    assert episodes[life.events[0].episode] == row["episode_at"]
    assert (life.events[-1].event, episodes[life.events[-1].episode]) == (
        "purged",
        row["purged_at"],
    )
    assert max(life.probabilities, key=life.probabilities.get) == life.predicted_class
    stored = result.sql("SELECT * FROM attributes_1 WHERE example_id = ?", (life.example_id,))
    assert life.attributes == stored.iloc[0].drop("example_id").to_dict()


def test_an_example_that_is_not_there_is_refused():
    result = run(**BY_HAND)

    with pytest.raises(EliseError, match=r"no example 7. Give one from 1 to 6"):
        elise.inspect(result, example=7)
    with pytest.raises(EliseError, match=r"had not come by then"):
        elise.inspect(result, example=5, at=4)
