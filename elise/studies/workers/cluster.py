"""Workers on a Dask cluster."""

import warnings
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from elise.core.errors import EliseError
from elise.studies.sweeping.tasks import Played
from elise.studies.workers.kit import Kit, other_version

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_FIRST_WORKER = 60


class ClusterPool:
    """The kit is one result on the cluster, which Dask copies to each worker that needs it.

    Dask forgets it when the caller goes, in whatever way, and makes it again if it is lost.
    """

    def __init__(self, kit: Kit, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise EliseError("A cluster needs Dask: pip install 'elise-sim[cluster]'.") from None
        self._dask, self._address = distributed, address
        try:
            self._client = distributed.Client(
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise EliseError(
                f"Cannot reach a Dask scheduler at {address}: {error}. Give the address that "
                "`dask scheduler` printed, such as tcp://HOST:8786."
            ) from None
        try:
            self._check_workers(kit.version)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._kit = self._client.submit(_as_it_is, kit, key=f"elise-kit-{kit.token}")
        except BaseException:
            self.close()
            raise

    def size(self) -> int:
        try:
            return max(1, len(self._client.nthreads()))
        except Exception as error:
            raise self._lost(error) from None

    def submit(self, order: bytes) -> Any:
        return self._client.submit(Kit.carry_out, self._kit, order, pure=False)

    def wait(self, futures: list[Any], seconds: float) -> list[Any]:
        with suppress(TimeoutError, CancelledError), self._client.as_current():
            self._dask.wait(futures, seconds, "FIRST_COMPLETED")
        return [future for future in futures if future.done()]

    def result(self, future: Any) -> tuple[list[Played], float] | None:
        try:
            return future.result()
        except self._dask.KilledWorker:
            return None
        except (CancelledError, OSError) as error:
            raise self._lost(error) from None

    def close(self) -> None:
        self._client.close()

    def _check_workers(self, ours: str) -> None:
        def installed() -> str | None:  # nested, so that it is sent whole and needs no ELISE
            try:
                from elise.core.version import exact_version
            except ImportError:
                return None
            return exact_version()

        try:
            self._client.wait_for_workers(1, timeout=_SECONDS_FOR_A_FIRST_WORKER)
        except TimeoutError:
            raise EliseError(
                f"The cluster has no workers. Start some with `dask worker {self._address}`."
            ) from None
        for worker, theirs in self._client.run(installed, on_error="ignore").items():
            if theirs != ours:
                raise other_version(f"The worker {worker}", theirs, ours)

    def _lost(self, error: BaseException) -> EliseError:
        return EliseError(
            f"Lost the cluster at {self._address} ({type(error).__name__}). The runs so far are "
            "stored. Run the command again to resume."
        )


def _as_it_is(kit: Kit) -> Kit:
    return kit
