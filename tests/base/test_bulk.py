import sqlite3
from contextlib import closing

import pytest

from elise.base.storing.bulk import _statement


@pytest.mark.parametrize("n_rows", [1, 2])
def test_shared_values_are_bound_once_and_without_numbers(n_rows):
    statement = _statement("t", ["run"], ["a", "b"], n_rows)
    with closing(sqlite3.connect(":memory:")) as base:
        base.execute("CREATE TABLE t (run, a, b)")
        base.execute(statement, [7, 1, 2, 3, 4][: 1 + 2 * n_rows])

        assert base.execute("SELECT * FROM t").fetchall() == [(7, 1, 2), (7, 3, 4)][:n_rows]
    assert "?1" not in statement
