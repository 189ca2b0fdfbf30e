"""What the dispatcher needs of workers, wherever they are."""

from typing import Any, Protocol

from elise.studies.sweeping.tasks import Played


class Pool(Protocol):
    def size(self) -> int:
        """Return the number of workers."""

    def submit(self, order: bytes) -> Any:
        """Hand an order to a worker, and return a future."""

    def wait(self, futures: list[Any], seconds: float) -> list[Any]:
        """Return the futures that are done, as soon as there is one or the time is up."""

    def result(self, future: Any) -> tuple[list[Played], float] | None:
        """Return what `Kit.carry_out` did, or None if the worker died."""

    def close(self) -> None:
        """Stop all work."""
