import threading

import numpy as np

from elise.core.sharing import Shelf, key_of, shared, sharing


def test_a_key_tells_apart_equal_bytes_of_another_shape_or_type(tmp_path):
    zeros = [np.zeros(4), np.zeros((2, 2)), np.zeros(4, int), None]

    with sharing(Shelf(str(tmp_path))):
        assert len({key_of(item) for item in zeros}) == 4
    assert key_of(zeros[0]) is None


def test_what_cannot_be_stored_is_made_each_time(tmp_path):
    with sharing(Shelf(str(tmp_path))):
        first, second = (shared(key_of(1), threading.Lock) for _ in range(2))

    assert first is not second


def test_an_object_of_a_class_with_no_name_is_shared_if_the_class_is_at_hand(tmp_path):
    class Local(list):
        pass

    with sharing(Shelf(str(tmp_path))):
        _, second = (shared(key_of(1), lambda n=n: Local([n]), [Local]) for n in (1, 2))

    assert type(second) is Local and second == [1]
