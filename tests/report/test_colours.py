"""A method keeps its colour and its label in every figure."""

import pytest
from matplotlib.colors import to_hex

import elise

QUICK = {"stream.examples": 300, "episodes": {"every": 100, "test": 0}, "repeats": 6}
WINDOWS = {"short": 20, "middle": 80, "long": 250}


def in_legend(plot):
    found = {}
    for legend in filter(None, (axes.get_legend() for axes in plot.axes)):
        for text, line in zip(legend.get_texts(), legend.legend_handles, strict=True):
            name = text.get_text().partition(" with ")[0]
            found.setdefault(name, set()).add(to_hex(line.get_color()))
    return {name: colours for name, colours in found.items() if name in WINDOWS}


def in_rows(plot):
    (axes,) = plot.axes
    names = [label.get_text().partition(" ")[0] for label in axes.get_yticklabels()]
    return {name: {to_hex(dot.get_color())} for name, dot in zip(names, axes.lines, strict=False)}


def learners(names):
    return [{"name": "parzen", "window": WINDOWS[name], "label": name} for name in names]


@pytest.fixture(scope="module")
def result(play):
    return play(QUICK | {"sweep": {"learner": learners(WINDOWS), "verification.mean": [0, 10]}})


def test_a_method_has_one_colour_in_all_figures(result):
    colours = in_legend(result.plot.accuracy())

    assert [len(own) for own in colours.values()] == [1, 1, 1]
    assert len(set.union(*colours.values())) == 3
    assert in_legend(result.plot.rank_against()) == colours
    assert in_legend(result.plot.score_against()) == colours
    assert in_rows(result.plot.means()) == colours
    assert in_rows(result.plot.critical_difference()) == colours


def test_lines_of_one_colour_differ_in_style(result):
    lines = result.plot.accuracy().axes[0].lines[:6]
    assert len({(line.get_color(), line.get_linestyle()) for line in lines}) == 6


@pytest.mark.parametrize("kept", [["long"], ["middle", "long"]])
def test_some_of_the_runs_keep_their_colours_and_labels(result, kept):
    colours = in_legend(result.plot.accuracy())
    some = result.where({"learner": kept, "verification.mean": 10})
    assert in_legend(some.plot.accuracy()) == {name: colours[name] for name in kept}


def test_a_method_keeps_its_colour_in_a_later_study(play):
    for name, order in {"first": ["short", "long"], "second": ["middle", "long", "short"]}.items():
        changes = {"name": name, "repeats": 1, "sweep": {"learner": learners(order)}}
        play(QUICK | changes, base="elise.db")

    first, second = (
        in_legend(elise.open().where(scenario=name).plot.accuracy()) for name in ("first", "second")
    )

    assert first.items() < second.items()
    assert second["middle"] not in first.values()


def test_a_method_has_one_colour_in_every_panel(nineteen):
    legends = [axes.get_legend() for axes in nineteen.plot.rank_against().axes]
    lines = [
        (text.get_text(), line.get_color())
        for legend in legends
        for text, line in zip(legend.get_texts(), legend.legend_handles, strict=True)
    ]

    assert len({colour for name, colour in lines if name == "random"}) == 1
    assert len({colour for _, colour in lines}) == 19
