import json

import numpy as np
import pandas as pd
import pytest

import elise
from elise.results.findings import answer, findings
from elise.results.repeats import Repeats
from elise.results.twins import has_no_delay, runs_and_twins
from tests.cli.support import command
from tests.lifecycle.support import log, run


def test_labels_that_come_after_the_last_example_are_counted_as_still_out():
    result = run(stream=log("ab" * 12 + "a"), verification=2.5, learner="latest-label")

    assert result.runs["arrived"][0] == 25
    assert "When the stream ended, 3 labels were still out." in findings(Repeats(result.store, [1]))


def test_a_learner_that_never_learned_has_no_score(capsys):
    never = ["--set", "verification={distribution='never'}", "--set", "stream.initial=0"]

    _, out, _ = command(capsys, "run", "loans", "--set", "stream.examples=50", *never)

    assert "tree never learned anything, so it made no prediction and has no score." in out
    assert "Accuracy" not in out
    assert "never learned anything" in elise.open().report(None).sentences["loans"][0]


@pytest.fixture
def young_log():
    """Rows at 0 to 199. Every tenth is reported 5 later, and silence counts at 20."""
    at = np.arange(200.0)
    frame = pd.DataFrame({"at": at, "x": at % 7, "told": np.where(at % 10 == 0, at + 5, np.nan)})
    frame.to_csv("log.csv", index=False)
    stream = {"file": "log.csv", "time": "at", "positive_time": "told", "horizon": 20, "keep": "x"}
    return {"stream": stream, "episodes": {"every": 25}, "metrics": {"score_from": 40}}


def test_the_true_reading_covers_the_same_rows_everywhere(young_log):
    result = elise.run(young_log, learner="tree")
    windows = result.metrics_over_time(every=50).query("reading == 'true' and metric == 'accuracy'")
    rows = result.predictions().query("40 <= time <= 179")
    accuracy = (rows["prediction"] == rows["label"]).mean()

    row = result.runs.iloc[0]
    assert row[["cold", "early", "scored", "young"]].tolist() == [25, 15, 140, 20]
    assert row[["score_from", "true_until", "horizon"]].tolist() == [40, 179, 20]
    assert windows["rows"].tolist() == [10, 50, 50, 30]
    assert windows["partial"].tolist() == [True, False, False, True]
    assert np.average(windows["value"], weights=windows["rows"]) == pytest.approx(accuracy)
    assert result.curves["scored"].sum() == 140
    assert row["accuracy"] == accuracy


def test_the_terminal_inspect_and_the_page_say_the_same(young_log, capsys):
    with open("s.toml", "w") as file:
        file.writelines(
            f"{table}.{key} = {json.dumps(value)}\n"
            for table, keys in young_log.items()
            for key, value in keys.items()
        )
    printed = [command(capsys, *words)[1] for words in (["run", "s.toml"], ["inspect"], ["report"])]
    runs = Repeats(elise.open().store, [1])

    assert findings(runs)[:2] == [
        "The positive class is '1', with 10.0% of the scored examples.",
        "Of 200 examples, 140 are scored. Left out: 25 that came before the learner could answer; "
        "15 from before 40; 20 that are younger than the horizon of 20.",
    ]
    opening = answer(runs, runs.first["learner"]).partition(",")[0]
    assert "ranked 140 examples with a ROC AUC" in opening
    for text in printed:
        assert all(sentence in " ".join(text.split()) for sentence in [opening, *findings(runs)])


def test_a_log_with_its_own_delays_is_late_and_finds_its_twin(young_log):
    for instant in (False, True):
        elise.run(young_log | {"instant": instant}, learner="tree")

    late, instant = runs_and_twins(elise.open().store, None)[0]

    assert runs_and_twins(elise.open().store, [1])[1].popitem()[1].id == instant.id
    assert not has_no_delay(late)
