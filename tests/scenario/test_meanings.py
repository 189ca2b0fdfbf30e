import pydoc

import cloudpickle

import elise


def test_help_shows_inherited_keys_with_their_defaults():
    shown = " ".join(pydoc.plain(pydoc.render_doc(elise.Delay)).replace("|", "").split())

    assert 'distribution = "constant"' in shown
    assert "round = false Round to whole time units." in shown


def test_a_subclass_keeps_its_docstring_on_the_way_to_a_worker():
    class Mine(elise.Delay):
        """My own."""

    copy = cloudpickle.loads(cloudpickle.dumps(Mine(mean=3)))

    assert copy.mean == 3
    assert type(copy).__doc__.startswith("My own.\n\ndistribution")
