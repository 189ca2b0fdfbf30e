from pathlib import Path

import numpy as np
import pytest

from elise.core.errors import EliseError, PluginError

WRAPPERS = [
    {},
    {"forget": True},
    {"forget": True, "simulate": "fuzzy"},
    {"forget": True, "simulate": "bagging"},
]


class Uncertainty:
    def utility(self, x, view):
        return 1 - view.probabilities(x).max()


class Unchanged:
    def wrap(self, utility, x, view):
        return utility(x, view.reweighted(view.labelled.weights))


class EveryThird:
    n_seen = 0

    def query(self, utility):
        self.n_seen += 1
        return self.n_seen % 3 == 0


def assert_same(first, second):
    assert first.queried.equals(second.queried)
    assert first.predicted_class.equals(second.predicted_class)
    np.testing.assert_allclose(first.utility, second.utility, rtol=0, atol=1e-13)


@pytest.mark.parametrize("wrappers", WRAPPERS)
def test_python_utility_is_wrapped_as_the_built_in_one_is(play, blobs, wrappers):
    # A fixed bandwidth, since the paper's uncertainty alone keeps the whole window's
    learner = {"name": "parzen", "window": 100, "bandwidth": 0.7}
    own = play(blobs(), 20, learner, strategy=Uncertainty, budget_manager="split", **wrappers)

    assert_same(own, play(blobs(), 20, learner, strategy="split", **wrappers))


@pytest.mark.parametrize("wrappers", WRAPPERS)
@pytest.mark.parametrize("strategy", ["pal", "var-uncertainty"])
def test_wrapper_that_changes_nothing_gives_the_compiled_result(play, blobs, strategy, wrappers):
    wrapped = play(blobs(), strategy=strategy, wrapper=Unchanged, **wrappers)

    assert_same(wrapped, play(blobs(), strategy=strategy, **wrappers))


def test_wrapper_can_write_forgetting_itself(play, blobs):
    class Forgetting:
        def wrap(self, utility, x, view):
            return utility(x, view.reweighted(view.labelled.classified_at >= view.due_at - 100))

    own = play(blobs(), strategy="split", wrapper=Forgetting)

    assert_same(own, play(blobs(), strategy="split", forget=True))


def test_wrapper_can_write_simulating_itself_with_nominal_attributes(play, blobs):
    class Simulating:
        def wrap(self, utility, x, view):
            later = view
            for row in view.pending.features:
                counts = view.counts(row) + 1
                later = later.adding([row] * 3, ["c0", "c1", "c2"], counts / counts.sum())
            return utility(x, later)

    stream = blobs(150).assign(y=lambda frame: np.where(frame.y > 0, "up", "down"))

    assert_same(play(stream, wrapper=Simulating), play(stream, simulate="fuzzy"))


def test_python_budget_manager_sees_offered_examples_only(play, blobs):
    examples = play(blobs(), budget_manager=EveryThird, offered=0.5, forget=True, simulate="fuzzy")

    bought = examples.queried[examples.offered == 1].tolist()
    assert bought == ([0, 0, 1] * 400)[: len(bought)]
    assert examples.queried.sum() == sum(bought)


def test_strict_budget_overrules_a_python_manager(play, blobs):
    examples = play(blobs(), budget_manager=EveryThird, budget=0.1, strict_budget=True)

    assert (examples.queried.cumsum() <= 0.1 * examples.example_id).all()
    assert examples.queried.sum() == 39


def test_each_repeat_gets_its_own_copy_of_an_object(play, blobs):
    examples = play(blobs(), budget_manager=EveryThird(), tables={"repeats": 2})

    assert examples.queried.tolist() == ([0, 0, 1] * 133 + [0]) * 2


def test_parts_are_loaded_from_a_file_and_started(play, blobs):
    Path("mine.py").write_text(
        "class Far:\n"
        "    form = 'frame'\n"
        "    def start(self, context): self.offset = context.budget\n"
        "    def utility(self, x, view): return abs(x['y']) + self.offset\n"
    )

    examples = play(blobs(), strategy="mine.py:Far")

    np.testing.assert_allclose(examples.utility, blobs().y.abs() + 0.2)


def test_view_holds_the_known_labels_and_the_pending_examples(play, blobs):
    seen, stream = {}, blobs(60)

    class Watcher:
        def utility(self, x, view):
            seen[view.now] = x, view.labelled, view.pending
            return 0.0

    play(stream, 2, {"name": "parzen", "window": 5}, strategy=Watcher, budget=1.0)

    x, labelled, pending = seen[10]
    assert x.tolist() == stream.iloc[9, :2].tolist()
    assert labelled.ids.tolist() == [5, 6, 7]
    assert labelled.classes.tolist() == stream["class"][4:7].tolist()
    assert (pending.ids.tolist(), pending.due_at.tolist()) == ([8, 9], [10, 11])
    assert pending.features.tolist() == stream.iloc[7:9, :2].to_numpy().tolist()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (lambda view: np.nan, "Broken.utility returned nan"),
        (lambda view: None, "Broken.utility returned None"),
        (lambda view: view.probabilities(), "Return one finite number"),
        (lambda view: view.counts([1, 2, 3]), "Give rows of 2 values"),
        (lambda view: view.reweighted([1, 2]), "weights .* for 0 rows"),
        (lambda view: view.adding([[0, 0]], ["c9"]), "was given 'c9'"),
    ],
)
def test_wrong_answer_or_use_of_the_view_is_explained(play, blobs, answer, message):
    class Broken:
        def utility(self, x, view):
            return answer(view)

    with pytest.raises(EliseError, match=message):
        play(blobs(), strategy=Broken)


def test_lifetime_refuses_a_negative_utility(play, blobs):
    class Negative:
        def utility(self, x, view):
            return -1

    with pytest.raises(EliseError, match="so that 0 means worthless"):
        play(blobs(), strategy=Negative, lifetime=2)


def test_view_kept_for_later_is_refused_rather_than_wrong(play, blobs):
    class Hoarder:
        def utility(self, x, view):
            self.first = getattr(self, "first", view)
            return self.first.now

    with pytest.raises(EliseError, match="used after the call"):
        play(blobs(), strategy=Hoarder)


def test_failing_part_is_named_and_keeps_its_cause(play, blobs):
    class Failing:
        def query(self, utility):
            return 1 / 0

    with pytest.raises(PluginError, match=r"Failing\.query raised ZeroDivisionError") as caught:
        play(blobs(), budget_manager=Failing)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
