"""Past each limit, a real process refuses within a cap on its memory and its CPU time."""

import gzip
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

MEMORY, CPU_SECONDS = 2**31, 60  # for all the commands together, with any compiling
RUN_EACH = """
import json, sys
from elise.cli.main import main
for arguments in json.loads(sys.argv[1]):
    try:
        main(arguments.split())
    except SystemExit as end:
        print(f"<exit {end.code}>", file=sys.stderr, flush=True)
"""
LINE = "run line.toml --set"
UNIX = "run unix.toml --set"
REFUSALS = {
    f"{LINE} stream.examples=3000000000": "or equal to 2000000000",
    f"{LINE} episodes.test=20000000": "or equal to 10000000",
    f"{LINE} episodes.every=0.0001": "the limit is 1,000,000",
    f"{LINE} repeats=2000000": "or equal to 1000000",
    f"{LINE} stream.examples=1000000 --set episodes.every=label --set learner=mine.py:Refit": (
        "the limit is 10,000,000,000"
    ),
    f"{UNIX} learner=tree": "refitted for almost every label",
    f"{UNIX} learner=mine.py:Refit --set learner.window=9000": "refitted for almost every label",
    "run long.toml": "1,000,000",
    "evaluate wide.csv": "the limit is 1,900",
    "evaluate ids.csv --class id": "the limit is 1,000",
    "evaluate ids.csv --keep id": "the limit is 100,000",
    "evaluate one-line.csv.gz": "over 16,777,216 characters",
    "universe generate --attributes 1000000000 --out u.toml": "the limit is 200",
}
FILES = {
    "line.toml": "learner = 'majority'\n[stream]\nsynthetic = 'line'\nexamples = 1000",
    "unix.toml": "stream = { file = 'unix.csv', time = 't' }\nepisodes = { every = 1 }",
    "mine.py": (
        "class Refit:\n"
        "    def learn(self, batch): self.last = batch.base.examples().classes[-1]\n"
        "    def classify(self, features): return [self.last] * len(features)\n"
    ),
}


def write_inputs():
    large = {
        "long.toml": "#" * 2_000_000,
        "wide.csv": "x," * 5_000 + "y\n" + "1," * 5_000 + "p\n",
        "ids.csv": "id,y\n" + "".join(f"c{i},{'pq'[i % 2]}\n" for i in range(100_001)),
        "unix.csv": "t,x,y\n"
        + "".join(f"{1_700_000_000 + 300 * i},{i % 7},{'pq'[i % 2]}\n" for i in range(5_000)),
    }
    for name, text in (FILES | large).items():
        Path(name).write_text(text)
    Path("one-line.csv.gz").write_bytes(gzip.compress(b"x" * 2**22) * 1_000)  # 4 GB unpacked


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def test_past_each_limit_the_refusal_is_quick_and_small():
    write_inputs()

    done = subprocess.run(
        [sys.executable, "-c", RUN_EACH, json.dumps(list(REFUSALS))],
        preexec_fn=cap,
        env=os.environ | {"OMP_NUM_THREADS": "1"},  # each thread's stack counts as memory
        capture_output=True,
        text=True,
    )

    *messages, rest = done.stderr.split("<exit 2>\n")
    assert (len(messages), rest) == (len(REFUSALS), ""), done.stderr
    for message, expected in zip(messages, REFUSALS.values(), strict=True):
        assert expected in message
