"""Real `elise` processes that start at once, because they are forked from a warm one."""

import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

from elise.base.store import Store
from elise.cli.main import main
from elise.studies.sweeping import collecting
from tests.studies.support import wait_until

NOBODY = 65534

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["pytest", "tests.faults.warm"])


class Command:
    """A command in a process group of its own, with its output in a file."""

    started = []  # noqa: RUF012

    def __init__(self, *arguments, **faults):
        self._output = Path(f"output-{len(self.started)}.txt").absolute()
        self._process = _context.Process(
            target=_run, args=([str(word) for word in arguments], self._output), kwargs=faults
        )
        with mock.patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[2])):
            self._process.start()
        self.pid = self._process.pid
        self.started.append(self)

    def wait(self):
        self._process.join(180)
        return self._process.exitcode

    def end(self):
        if self._process.is_alive():
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self._process.kill()

    @property
    def said(self):
        return self._output.read_text()


def _run(arguments, output, killed_after=None, file_size=None, as_nobody=False, pauses=None):
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with open(output, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    collecting._SECONDS_BETWEEN_COMMITS = 0.005  # so that a short sweep has many commits
    if killed_after is not None:
        sys.setswitchinterval(1e-4)
        threading.Thread(target=_kill_after, args=(killed_after,), daemon=True).start()
    if file_size is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
    if as_nobody and os.geteuid() == 0:  # root may write anywhere
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    if pauses is not None:
        _pause_before_commit(Path(pauses))
    try:
        main(arguments)
    finally:
        print(f"CPU seconds: {time.process_time()}", flush=True)


def _kill_after(cpu_seconds):
    """Count in CPU time, so that the moments cover the whole command on a busy machine too."""
    while time.process_time() < cpu_seconds:
        time.sleep(2e-4)
    os.kill(os.getpid(), signal.SIGKILL)


def _pause_before_commit(flag):
    """Make the file `flag` once a run is written but not committed, and wait until it is gone."""
    add_run = Store.add_run

    def add_and_wait(store, record):
        run_id = add_run(store, record)
        flag.touch()
        wait_until(lambda: not flag.exists())
        return run_id

    Store.add_run = add_and_wait
