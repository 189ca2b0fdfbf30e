"""The processor time and the memory of one run, apart from earlier runs of its process."""

import mmap
import sys
import time
from typing import Any

from elise.core import compiling


class Usage:
    def __init__(self) -> None:
        self._started_at = _seconds()
        self._earlier_peak, self._most_seen = _peak_of_process(), 0

    def look(self) -> None:
        """Note what the process holds now."""
        if sys.platform == "linux":
            with open("/proc/self/statm", "rb", buffering=0) as file:
                n_pages = int(file.read(200).split()[1])
            self._most_seen = max(self._most_seen, n_pages * mmap.PAGESIZE)

    def finish(self) -> dict[str, Any]:
        """The system keeps only the peak of the process, which an earlier run may have set."""
        self.look()
        peak = _peak_of_process()
        if self._most_seen and peak == self._earlier_peak:
            peak = self._most_seen
        return {"cpu_seconds": _seconds() - self._started_at, "peak_memory": peak}


def _seconds() -> float:
    return time.process_time() - compiling.seconds_of_loading()


def _peak_of_process() -> int | None:
    if sys.platform == "win32":
        return None
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
