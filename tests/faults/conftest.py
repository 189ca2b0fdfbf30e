import pytest

import elise
from tests.faults.processes import Command
from tests.studies.support import SMALL_TOML, stored, write


@pytest.fixture(autouse=True)
def _scenarios_and_no_process_left(_work_in_a_scratch_folder):
    write("small.toml", f"learner = 'majority'\n{SMALL_TOML}")
    write("sweep.toml", f"learner = 'majority'\nrepeats = 2\n{SMALL_TOML}[sweep]\nseed = [1, 2, 3]")
    yield
    while Command.started:
        Command.started.pop().end()


@pytest.fixture
def earlier():
    """The runs of a base elise.db that must come to no harm."""
    elise.run("small.toml", set={"repeats": 2})
    return stored("elise.db")
