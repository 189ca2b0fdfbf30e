from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from elise import EliseError
from elise.report.courses import held_out, prequential
from elise.report.study import Study, read_studies
from elise.results.stored_lives import StoredLives

ACTIVE = {"active": {"strategy": "random", "budget": 0.1}}


def words(plot):
    root = ElementTree.fromstring(plot._repr_svg_())
    return ["".join(text.itertext()) for text in root.iter("{http://www.w3.org/2000/svg}text")]


def lead_of(result):
    return Study(result.store, read_studies(result.store)[0]).lead


def test_a_band_over_repeats_is_students_interval_of_the_mean(play):
    result = play({"repeats": 4, "learner.name": "tree", "episodes.every": 250})
    course = held_out(result.store, lead_of(result))
    values = result.episodes.query("at == 751")["test_accuracy"]
    place = course.at.tolist().index(751)

    assert course.mean[place] == pytest.approx(values.mean())
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (course.low[place], course.high[place]) == pytest.approx(expected)


def test_the_band_of_one_run_is_wilsons_interval_for_its_examples(play):
    result = play({"stream.initial": 10})
    course = prequential(result.store, lead_of(result))
    examples = result.examples[60:110]
    n_right = int((examples["predicted_class"] == examples["true_class"]).sum())

    assert (len(course.at), course.at[1], course.mean[1]) == (20, 76, n_right / 50)
    expected = stats.binomtest(n_right, 50).proportion_ci(method="wilson")
    assert (course.low[1], course.high[1]) == pytest.approx(expected)


def test_the_curve_does_not_fall_before_a_sudden_drift(one_run):
    at, accuracy = one_run.plot.accuracy().axes[0].lines[0].get_data()
    tests = one_run.episodes.set_index("at")["test_accuracy"]
    assert np.interp([3000, 3001], at, accuracy) == pytest.approx([tests[2501], tests[3001]])


def test_a_bought_label_is_dark_in_flight_and_coloured_until_it_leaves_the_window(play):
    result = play(ACTIVE)
    bought = result.examples.query("queried == 1").merge(result.attributes())
    in_flight, *classes = result.plot.bought_labels().axes[0].collections

    def lines(rows, since, until):
        ends = (rows["classified_at"] + span for span in (since, until))
        return [
            [[a, x], [min(b, 1000), x]]
            for a, b, x in zip(*ends, rows["x"], strict=True)
            if a <= 1000 - bool(since)
        ]

    assert np.array(in_flight.get_segments()).tolist() == lines(bought, 0, 100)
    for drawn, (_, rows) in zip(classes, bought.groupby("true_class"), strict=True):
        assert np.array(drawn.get_segments()).tolist() == lines(rows, 100, 250)


def test_the_shading_lies_between_the_old_boundary_and_the_new_until_labels_come(play):
    (shading,) = (
        play({"active": {"strategy": "random", "budget": 0.5}}).plot.bought_labels().axes[0].images
    )
    cells = shading.get_array()
    since, until, *_ = shading.get_extent()

    def shaded(at, x):
        return cells[int(x * len(cells)), int((at - since) / (until - since) * cells.shape[1])]

    # The boundary jumps from 0.35 to 0.65 at 501, and the first new label comes at 601.
    assert [shaded(560, x) for x in (0.15, 0.5, 0.85)] == [False, True, False]
    assert not shaded(450, 0.6)


def test_a_label_leaves_a_window_of_examples_when_enough_younger_ones_are_in(play):
    result = play({"learner": {"name": "majority", "window_examples": 10}})
    assert StoredLives(result.store, 1).left_at()[:3].tolist() == [111, 112, 113]


def test_ranks_are_drawn_against_a_setting_with_their_standard_errors(nineteen):
    ranks = nineteen.compare(where={"verification.mean": 60}).ranks.set_index("method")
    pal = nineteen.plot.rank_against("verification.mean").axes[0]
    plain = next(line for line in pal.lines if line.get_marker() != "None")
    rank, error = ranks.loc["pal", ["mean_rank", "rank_error"]]

    assert plain.get_ydata()[-1] == pytest.approx(rank)
    assert pal.collections[0].get_segments()[-1][:, 1] == pytest.approx(
        [rank - error, rank + error]
    )


def test_a_learners_own_setting_can_be_ranked_against_too(play):
    sweep = {"learner.name": ["tree", "majority"], "learner.window": [150, 300]}
    plot = play({"sweep": sweep, "episodes": {"every": 250, "test": 0}}).plot.rank_against()
    assert plot.heading == "Rank against learner.window"
    assert [line.get_ydata().tolist() for line in plot.axes[0].lines] == [[1, 1], [2, 2]]


def test_names_stay_text_and_dates_are_dates(hostile_log, hostile_names):
    assert set(hostile_names) <= set(words(hostile_log.plot.latency()))
    text = words(hostile_log.plot.bought_labels())
    assert {"$x_$ </svg><script>", "01 Feb"} <= set(text)
    assert any(label.startswith("Time (UTC), 2024-01-01 to") for label in text)


def test_feedback_is_counted_as_the_base_has_it(hostile_log):
    first = hostile_log.where(run_id=1)
    deliveries = first.deliveries.merge(first.examples[["example_id", "true_class"]])
    assumed, verified = (deliveries[deliveries["provisional"] == flag] for flag in (1, 0))
    both = assumed.merge(verified, on="example_id")
    queued = first.examples.dropna(subset="queued_at")

    corrected = (both["class_x"] != both["class_y"]).sum()
    assert f"Of {len(assumed)} examples assumed" in (caption := first.plot.provisional().caption)
    assert f", {corrected} were corrected later" in caption
    wrong = (verified["class"] != verified["true_class"]).sum()
    assert f"wrong about {wrong} of the {len(verified)} labels" in first.plot.noise().caption
    share = queued["reviewed_at"].notna().mean()
    assert f"Of {len(queued)} cases sent for review, {share:.1%}" in first.plot.reviews().caption


def test_the_cut_and_a_gradual_drift_are_drawn_where_they_fall(play):
    stream = {
        "universes": ["u1", "u2"],
        "drift_points": [1001],
        "drift_width": 400,
        "examples": 3000,
    }
    result = play({"stream": stream, "learner": "cut-tree", "episodes.every": 500})

    (span,) = result.plot.accuracy().axes[0].patches
    assert (span.get_x(), span.get_width()) == (1001, 400)
    cut = result.sql("SELECT notes ->> 'cut' FROM episodes ORDER BY at DESC").iloc[0, 0]
    assert result.plot.cut().axes[0].lines[-1].get_ydata()[-1] == cut
    older = result.plot.concepts().axes[0].patches[0].get_data()
    assert (older.values[older.edges[1:] <= 1001] == 1).all()
    assert (older.values[older.edges[:-1] >= 1401] == 0).all()


@pytest.mark.parametrize(("name", "opening"), [("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_a_plot_saves_for_a_paper_and_leaves_matplotlib_as_it_was(one_run, name, opening):
    one_run.plot.in_flight().savefig(name)
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        before = dict(matplotlib.rcParams.copy())
        plot = one_run.plot.in_flight()
        plot.savefig(f"again-{name}")
        assert dict(matplotlib.rcParams.copy()) == before

    assert isinstance(plot, Figure) and plot.canvas.manager is None
    assert Path(name).read_bytes().startswith(opening)
    assert Path(name).read_bytes() == Path(f"again-{name}").read_bytes()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda plot: plot.batches(), r'record = "examples"'),
        (lambda plot: plot.costs(), r"has costs"),
        (lambda plot: plot.accuracy(basis="held-out"), r"not tested"),
        (lambda plot: plot.accuracy(world=3), r"no world 3"),
        (lambda plot: plot.rank_against("verification.maen"), r"verification\.mean"),
        (lambda plot: plot.paper(6), r"reproduce no paper"),
    ],
)
def test_a_plot_that_the_runs_cannot_give_says_why(nineteen, draw, message):
    with pytest.raises(EliseError, match=message):
        draw(nineteen.plot)
