import numpy as np
import pytest

from elise.core.errors import EliseError
from elise.core.seeds import Seeds
from elise.scenario.active import Active
from elise.scenario.draws import PhamSeeds, tie_order


class Mine:
    def wrap(self, utility, x, view):
        return utility(x, view)


@pytest.mark.parametrize(
    ("settings", "label"),
    [
        ({"strategy": "split"}, "split"),
        ({"forget": True}, "F+pal"),
        ({"simulate": "bagging"}, "S.B+pal"),
        ({"strategy": "random", "forget": True}, "random"),
        ({"strategy": "a/b.py:Far", "wrapper": Mine, "budget_manager": "split"}, "Mine+Far/split"),
    ],
)
def test_label_names_the_parts(settings, label):
    assert Active(**settings).label() == label


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"strategy": "var_uncer"}, "Did you mean 'var-uncertainty'"),
        ({"strategy": Mine}, "with the method `utility`"),
        ({"wrapper": "FS.F"}, "Use `forget` and `simulate`"),
        ({"budget": 8}, "budget: should be less than or equal to 1"),
        ({"latency": "estimate"}, "Did you mean 'estimated'"),
        ({"latency": -1}, "zero or more"),
        ({"bags": 0}, "bags"),
        ({"pal_prior": 0.0}, "pal_prior"),
    ],
)
def test_impossible_setting_is_refused(settings, message):
    with pytest.raises(EliseError, match=message):
        Active(**settings)


def test_latency_mode_decides_what_the_learner_is_told():
    told = [Active(latency=mode).latency_for(9.0, True) for mode in (None, "estimated", "2h")]

    assert told == [9, None, 7200]


@pytest.mark.parametrize("n_rows", [4000, 1901, 5404])
def test_papers_offered_flags_are_a_shuffled_fifth(n_rows):
    withheld = np.arange(n_rows) < n_rows // 5
    np.random.RandomState(3).shuffle(withheld)

    draws = PhamSeeds(0, 3, 0, n_rows).uniforms("offered", 0, n_rows)

    assert (draws < 0.8).tolist() == (~withheld).tolist()


def test_ties_go_by_sorted_order_but_for_the_papers_draws():
    assert tie_order(Seeds(0, 1), 4) == (0, 1, 2, 3)
    assert tie_order(PhamSeeds(0, 1), 4) == (3, 0, 1, 2)
