from pathlib import Path

import pytest

from elise.core.errors import EliseError
from elise.core.plugins import load


def plugin(folder, answer):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "helper.py").write_text(f"ANSWER = {answer}")
    Path(folder, "mine.py").write_text("from helper import ANSWER")
    return f"{folder}/mine.py:ANSWER"


def test_files_in_two_folders_each_import_their_own_neighbour():
    first, second = plugin("first", 1), plugin("second", 2)

    assert [load(first), load(second), load(first)] == [1, 2, 1]


def test_an_edited_neighbour_is_imported_afresh():
    assert [load(plugin("mine", answer)) for answer in (1, 2, 1)] == [1, 2, 1]


def test_a_neighbour_that_the_folder_of_a_notebook_hides_is_refused(monkeypatch):
    plugin("notebook", 1)
    monkeypatch.syspath_prepend(Path("notebook").absolute())

    with pytest.raises(EliseError, match=r"would import .*notebook.helper.py, and not .*old.help"):
        load(plugin("old", 2))


def test_a_file_is_run_once_while_nothing_changes():
    name = plugin("mine", "object()")

    assert load(name) is load(name)
