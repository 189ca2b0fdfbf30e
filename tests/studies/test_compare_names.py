"""What a comparison calls its methods."""

import elise


def test_a_swept_false_is_no_label():
    stream = {"synthetic": "loans", "examples": 100}
    scenario = {"stream": stream, "learner": "majority", "verification": 5}
    result = elise.run(scenario, sweep={"instant": [False, True]}, base=":memory:", jobs=1)

    assert result.compare().methods == ["instant not set", "instant"]
