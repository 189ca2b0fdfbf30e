"""CapyMOA's learners and streams, on real Java.

Java takes over the signals of its process for good, so it runs in a process of its own.
"""

import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from itertools import islice

import numpy as np
import pytest

import elise
from elise.core.errors import EliseError

N_EXAMPLES = 500
TREE = "capymoa.classifier:HoeffdingTree"


@pytest.fixture(scope="module")
def in_java():
    if shutil.which("java") is None:
        pytest.skip("needs Java")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        yield lambda work, *arguments: process.submit(work, *arguments).result()


def played(stream, learner, **tables):
    scenario = {"stream": stream, "learner": learner} | tables
    return elise.run(scenario, base=":memory:").examples


def both_loops(generator, learner, options):
    """Return the true and predicted classes of ELISE's loop, and of CapyMOA's."""
    from capymoa import classifier
    from capymoa.evaluation import prequential_evaluation
    from capymoa.stream import generator as generators

    stream = getattr(generators, generator)(instance_random_seed=3)
    model = getattr(classifier, learner)(schema=stream.get_schema(), **options)
    theirs = prequential_evaluation(
        stream, model, N_EXAMPLES, optimise=False, store_predictions=True, store_y=True
    )
    name = stream.get_schema().get_value_for_index
    table = {
        "generator": getattr(generators, generator)(instance_random_seed=3),
        "examples": N_EXAMPLES,
    }
    if generator != "RandomTreeGenerator":  # by name, as well as an instance
        table |= {"generator": f"capymoa.stream.generator:{generator}", "instance_random_seed": 3}
    ours = played(table, {"name": f"capymoa.classifier:{learner}"} | options)
    classes = [name(int(y)) for y in theirs.ground_truth_y()]
    # Where the model has no answer, the latest label stands in.
    answers = zip(theirs.predictions()[1:], classes, strict=False)
    predicted = [latest if y is None else name(int(y)) for y, latest in answers]
    assert sum(y is None for y in theirs.predictions()) < N_EXAMPLES / 10
    return (ours.true_class.tolist(), ours.predicted_class.tolist()[1:]), (classes, predicted)


@pytest.mark.parametrize(
    ("generator", "learner", "options"),
    [
        ("AgrawalGenerator", "HoeffdingTree", {"grace_period": 30}),
        ("SEA", "AdaptiveRandomForestClassifier", {"ensemble_size": 5, "random_seed": 7}),
        ("RandomTreeGenerator", "NaiveBayes", {}),
        ("WaveformGenerator", "KNN", {"window_size": 50}),
        ("SEA", "SGDClassifier", {"loss": "log_loss", "random_seed": 2}),  # written in Python
    ],
)
def test_examples_and_predictions_are_those_of_capymoas_loop(in_java, generator, learner, options):
    ours, theirs = in_java(both_loops, generator, learner, options)

    assert ours == theirs


def late_predictions(latency):
    from capymoa.classifier import HoeffdingTree
    from capymoa.stream.generator import SEA

    stream = SEA()
    model = HoeffdingTree(stream.get_schema(), grace_period=20)
    ours = [
        played({"generator": stream, "examples": 300}, learner, verification=latency)
        for learner in (model, lambda schema: HoeffdingTree(schema, grace_period=20))
    ]
    stream.restart()
    instances, theirs = list(islice(stream, 300)), []
    for learned, instance in zip(instances, instances[latency + 1 :], strict=False):
        model.train(learned)
        answer = stream.get_schema().get_value_for_index(model.predict(instance))
        theirs.append(answer or learned.y_label)
    return [examples.predicted_class.dropna().tolist() for examples in ours], theirs


def test_an_instance_or_a_function_of_the_schema_learns_late_labels(in_java):
    ours, theirs = in_java(late_predictions, 40)

    assert ours == [theirs, theirs]


def answers_under_weights():
    from elise.active.refits import Refits
    from elise.learners.adapters.capymoa.learner import _HEED_WEIGHTS
    from elise.learners.capabilities import capabilities_of
    from elise.scenario.planning import build_plan

    heeded = []
    for kind in _HEED_WEIGHTS:
        scenario = elise.Scenario(stream={"synthetic": "line"}, learner=kind)
        plan = build_plan(scenario)
        assert plan.learner.uses_weights
        plan.learner.uses_weights = None  # so that two trial fits have to tell
        refits = Refits(scenario.learner.make, capabilities_of(plan.learner), 1, 1)
        heeded.append(refits.heed_weights(plan.context))
    return heeded


def test_the_learners_said_to_use_weights_do(in_java):
    assert in_java(answers_under_weights) == [True] * 4


def accuracies_of_repeats():
    stream = {"generator": "capymoa.stream.generator:SEA", "examples": 200}
    scenario = {"stream": stream, "learner": TREE, "repeats": 2, "active": {"strategy": "pal"}}
    return [elise.run(scenario, base=":memory:", jobs=1).runs.accuracy.tolist() for _ in range(2)]


def test_repeats_differ_and_can_be_played_again(in_java):
    first, second = in_java(accuracies_of_repeats)

    assert first == second
    assert len(np.unique(first)) == 2


def refusal(stream, learner):
    with pytest.raises(EliseError) as refused:
        played(stream, learner)
    return str(refused.value)


@pytest.mark.parametrize(
    ("stream", "learner", "message"),
    [
        ({"synthetic": "line"}, {"name": TREE, "grace": 5}, "learner.grace is not a setting of"),
        ({"synthetic": "line"}, {"name": TREE, "window": 50}, "cannot unlearn"),
        ({"synthetic": "line"}, "capymoa.regressor:KNNRegressor", "not a CapyMOA classifier"),
        ({"generator": "capymoa.stream.generator:SEA"}, "majority", "SEA never ends"),
    ],
)
def test_a_mistake_is_named(in_java, stream, learner, message):
    assert message in in_java(refusal, stream, learner)
