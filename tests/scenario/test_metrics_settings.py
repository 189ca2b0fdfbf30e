from types import SimpleNamespace

import numpy as np
import pytest

from elise.core.errors import EliseError
from elise.scenario.metrics import Metrics
from elise.streams.schema import Schema


def built(classes=("fraud", "legitimate"), dated=False, rarer=None, silent=None, **table):
    metrics = Metrics.model_validate(table)
    stream = SimpleNamespace(schema=Schema((), classes), positive=rarer, silent=silent)
    stream.score_falls_with = lambda code: False
    return metrics.build(classes, dated, metrics.positive_of(stream))


def test_costs_come_from_numbers_and_columns_and_default_to_zero():
    costs = {"fraud": {"legitimate": "amount", "fraud": 2}, "legitimate": {"fraud": 5}}
    true, said = np.array([0, 0, 1, 1]), np.array([1, 0, 0, 1])
    found = built(costs=costs).costs(true, said, {"amount": np.array([70.0, 80, 90, 99])})
    assert found.tolist() == [70, 2, 5, 0]
    assert Metrics(costs=costs).columns() == ["amount"]


def test_a_threshold_needs_to_know_its_class():
    assert built(("0", "1"), threshold=0.2).positive == 1
    assert built(("False", "True"), positive=False, threshold=0.2).positive == 0
    with pytest.raises(EliseError, match=r"Set metrics\.positive"):
        built(threshold=0.2)


def test_the_positive_class_is_the_one_set_then_reported_then_named_then_rarer():
    assert built(("0", "1"), rarer=0, silent=1, positive=1).positive == 1
    assert built(("0", "1"), rarer=0, silent=1).positive == 0
    assert built(("0", "1"), rarer=0).positive == 1
    assert built(rarer=0).positive == 0


def test_below_the_threshold_the_likeliest_other_class_is_predicted():
    chances = np.array([[0.6, 0.1, 0.3], [0.7, 0.2, 0.1], [np.nan] * 3])
    scoring = built(("a", "b", "c"), positive="a", threshold=0.7)
    assert scoring.decide(np.zeros(3, int), chances).tolist() == [2, 0, 0]


def test_a_misspelt_class_lists_the_real_ones():
    with pytest.raises(EliseError, match="Did you mean 'fraud'"):
        built(costs={"legitimate": {"frod": 1}})


def test_scoring_starts_at_a_date():
    assert built(dated=True, score_from="1970-01-02").score_from == 86400
