import subprocess
import sys

import elise

PYTHON_PARTS = """
import sys
import elise

class First:
    def start(self, context): self.first = context.classes[0]
    def learn(self, batch): pass
    def classify(self, features): return [self.first] * len(features)

scenario = {"stream": {"synthetic": "line", "examples": 50}, "episodes": {"every": "label"}}
elise.run(scenario, learner=First, base=":memory:")
print("numba" in sys.modules)
"""
SECOND_PROCESS = """
import elise
from elise.core.compiling import announced

with announced(lambda: print("compiling")):
    elise.run("active-learning", base=":memory:", set={"repeats": 1})
print("done")
"""


def output_of(script):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return done.stdout.strip()


def test_python_parts_never_import_numba():
    assert output_of(PYTHON_PARTS) == "False"


def test_second_process_compiles_nothing():
    elise.run("active-learning", base=":memory:", set={"repeats": 1})

    assert output_of(SECOND_PROCESS) == "done"
