import pytest

from elise.core.errors import EliseError
from elise.core.toml import parse_toml


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("name = “tree”", "straight quotes"),
        ("seed\u00a0= 1", "not an ordinary space"),
        (r'file = "C:\Users\log.csv"', "in place of each backslash"),
        ("a = 1\rb = 2", "line ends"),
        ("budget = 0,5", "The line is 'budget = 0,5'"),
    ],
)
def test_a_mistake_that_is_hard_to_see_is_named(line, advice):
    with pytest.raises(EliseError, match=f"line 2.*{advice}"):
        parse_toml(f"# a note\r\n{line}\r\n".encode())
