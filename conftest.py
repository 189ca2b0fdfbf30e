"""What tests and doctests share."""

import doctest
import functools
import re

import pytest

import elise

# The examples of a class's methods go on from the example that makes one of that class.
MADE_BY = {
    "result": lambda: elise.run,
    "evaluation": lambda: elise.evaluate,
    "monitoring": lambda: elise.monitor,
    "advice": lambda: elise.advise,
    "reproduction": lambda: elise.reproduce,
    "comparison": lambda: elise.Result.compare,
}


@pytest.fixture(autouse=True)
def _work_in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _go_on_from_an_earlier_example(request):
    if isinstance(request.node, pytest.DoctestItem):
        test = request.node.dtest
        source = "".join(example.source for example in test.examples)
        for name in MADE_BY:
            is_used = re.search(rf"(?<![\w.]){name}(\.|$)", source, re.M)
            if is_used and not re.search(rf"^{name} = ", source, re.M):
                test.globs[name] = _made(name)


@functools.cache
def _made(name):
    variables = {}
    for example in doctest.DocTestParser().get_examples(MADE_BY[name]().__doc__):
        exec(example.source, variables)
        if name in variables:
            return variables[name]
    raise NameError(f"No example makes {name}.")
