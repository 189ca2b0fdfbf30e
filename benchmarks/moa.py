"""Beside CapyMOA's delayed evaluation, in its loop that stays inside Java.

Java compiles in other threads, so these rows go by the wall clock. Its delays are constant.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

from capymoa.classifier import HoeffdingTree, MajorityClass
from capymoa.evaluation import prequential_ssl_evaluation
from capymoa.stream import ARFFStream

import elise
from benchmarks.engine import stored
from benchmarks.timing import Row, best_of, show
from elise.streams.tables.loading import forget

DELAY = 2000
timed = partial(best_of, rounds=7, clock=time.perf_counter)


def write_arff(frame, path):
    with path.open("w") as file:
        file.write("@relation sample\n")
        for name, column in frame.items():
            file.write(f"@attribute {name} {{{','.join(column.cat.categories)}}}\n")
        file.write("@data\n")
        frame.to_csv(file, header=False, index=False)


def in_memory(path, n_rows):
    """The file's rows as Java objects, made before the clock starts."""
    from com.yahoo.labs.samoa.instances import Instances
    from moa.streams import CachedInstancesStream

    stream = ARFFStream(str(path))
    source = stream.moa_stream
    instances = Instances(source.getHeader(), n_rows)
    while source.hasMoreInstances():
        instances.add(source.nextInstance().getData())
    stream.moa_stream = CachedInstancesStream(instances)
    return stream


def theirs(stream, learner):
    model = learner(schema=stream.get_schema())
    result = prequential_ssl_evaluation(stream, model, delay_length=DELAY, label_probability=1.0)
    assert result.cumulative.accuracy() > 30, "CapyMOA did not learn"


def ours(stream, learner, every):
    forget()  # so that the file is read again
    scenario = {"verification": DELAY, "record": "summary", "episodes": {"every": every}}
    stored(scenario, stream=stream, learner=learner)


def rows(n_rows=500_000):
    frame = elise.sample_universe("u2", n_rows, seed=11)
    tree = {"name": "tree", "window": 20_000}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sample.arff"
        write_arff(frame, path)
        cached = in_memory(path, n_rows)
        for work, mine, beside, peer in (
            (
                "majority, from an ARFF file",
                lambda: ours(path, "majority", 500),
                "CapyMOA, majority",
                lambda: theirs(ARFFStream(str(path)), MajorityClass),
            ),
            (
                "majority, in memory",
                lambda: ours(frame, "majority", 500),
                "CapyMOA, majority",
                lambda: theirs(cached, MajorityClass),
            ),
            (
                "majority on every label, in memory",
                lambda: ours(frame, "majority", "label"),
                "CapyMOA, majority",
                lambda: theirs(cached, MajorityClass),
            ),
            (
                "a windowed tree, refitted 100 times",
                lambda: ours(frame, tree, n_rows // 100),
                "CapyMOA, Hoeffding tree",
                lambda: theirs(cached, HoeffdingTree),
            ),
        ):
            target = 1 if "every label" in work else 2
            yield Row(f"{n_rows:,} examples, {work}", beside, timed(mine), timed(peer), target)


if __name__ == "__main__":
    show(rows())
