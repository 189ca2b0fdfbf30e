import sys
import time

import numpy as np
import pytest

from elise.core.compiled import source_digest
from elise.core.compiling import loading
from elise.lifecycle.recording.usage import Usage


def test_loading_is_not_charged_to_a_run(monkeypatch):
    monkeypatch.setattr("elise.core.compiling._loading", {"seconds": 0.0})
    monkeypatch.setattr(time, "process_time", iter([10.0, 11, 12, 14, 18, 20]).__next__)
    usage = Usage()
    with loading(), loading():
        pass
    assert usage.finish()["cpu_seconds"] == (20 - 10) - (18 - 11)


def test_loading_leaves_the_cached_kernels_valid():
    before = source_digest.__wrapped__("elise.core.compiling")
    with loading():
        sum(range(10**6))
    assert source_digest.__wrapped__("elise.core.compiling") == before


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it is the peak of the process")
def test_a_run_does_not_inherit_the_memory_of_an_earlier_one():
    def peak(n_bytes):
        usage, held = Usage(), np.ones(n_bytes, np.uint8)
        usage.look()
        del held
        return usage.finish()["peak_memory"]

    first, small, again = peak(10**8), peak(1), peak(10**8)
    assert min(first, again) - small > 0.8e8
