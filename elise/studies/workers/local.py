"""Workers on this machine, from joblib's process pool."""

import gc
import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from elise.studies.sweeping.tasks import Played
from elise.studies.workers.kit import Kit

_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")

_kit: Kit  # in a worker


class LocalPool:
    """Each worker is a pool of its own, since a pool gives up all its work when one dies."""

    def __init__(self, kit: Kit, jobs: int) -> None:
        self._kit = kit
        self._lifeline, self._our_end = Pipe(duplex=False)
        self._workers: list[ProcessPoolExecutor | None] = [None] * jobs
        self._given: dict[Future[Any], tuple[int, ProcessPoolExecutor]] = {}

    def size(self) -> int:
        return len(self._workers)

    def submit(self, order: bytes) -> Future[Any]:
        loads = Counter(slot for slot, _ in self._given.values())
        slot = min(range(self.size()), key=loads.__getitem__)
        with _deaf_children():
            worker = self._workers[slot] = self._workers[slot] or self._start()
            try:
                future = worker.submit(_carry_out, order)
            except BrokenProcessPool as error:
                future = Future()
                future.set_exception(error)
        self._given[future] = slot, worker
        return future

    def wait(self, futures: list[Any], seconds: float) -> list[Any]:
        return list(wait(futures, seconds, FIRST_COMPLETED).done)

    def result(self, future: Future[Any]) -> tuple[list[Played], float] | None:
        slot, worker = self._given.pop(future)
        if not isinstance(future.exception(), BrokenProcessPool):
            return future.result()
        worker.shutdown(kill_workers=True)
        if self._workers[slot] is worker:
            self._workers[slot] = None
        return None

    def close(self) -> None:
        # joblib's manager thread fails if it is stopped before it has taken up the last order.
        deadline = time.monotonic() + 2
        while time.monotonic() < deadline and not all(f.running() or f.done() for f in self._given):
            time.sleep(0.001)
        for worker in filter(None, self._workers):
            worker.shutdown(kill_workers=True)
        self._our_end.close()
        self._lifeline.close()

    def _start(self) -> ProcessPoolExecutor:
        threads = str(max(1, cpu_count() // self.size()))
        names = [f"{library}_NUM_THREADS" for library in _THREAD_LIMITS]
        limits = {name: os.environ.get(name, threads) for name in names}
        return ProcessPoolExecutor(
            1, initializer=_set_up, initargs=(self._kit, self._lifeline), env=limits
        )


@contextmanager
def _deaf_children() -> Iterator[None]:
    """Ctrl-C is the caller's to handle. Processes that start here inherit that they block it."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _set_up(kit: Kit, lifeline: Connection) -> None:
    global _kit
    _kit = kit
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()


def _end_with(lifeline: Connection) -> None:
    """A caller that is killed cannot stop its workers, but every system then closes its pipes."""
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(1)


def _carry_out(order: bytes) -> tuple[list[Played], float]:
    answer = _kit.carry_out(order)
    if not gc.get_freeze_count():
        gc.freeze()  # the libraries are loaded by now, and need not be searched for garbage
    return answer
