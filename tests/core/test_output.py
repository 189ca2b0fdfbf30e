from pathlib import Path

import pytest

from elise.core.output import new_file


def test_a_write_that_is_interrupted_leaves_the_old_file_and_nothing_else():
    Path("a.txt").write_text("old")

    with pytest.raises(KeyboardInterrupt), new_file("a.txt", overwrite=True) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt

    assert {path.name: path.read_text() for path in Path().iterdir()} == {"a.txt": "old"}


def test_overwriting_a_link_writes_to_the_file_that_it_points_to():
    Path("a.txt").write_text("old")
    Path("link.txt").symlink_to("a.txt")

    with new_file("link.txt", overwrite=True) as scratch:
        scratch.write_text("new")

    assert (Path("link.txt").is_symlink(), Path("a.txt").read_text()) == (True, "new")
