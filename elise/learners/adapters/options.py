"""The keys of [learner] that go to a model."""

from collections.abc import Collection
from typing import Any

from elise.core import parameters


def refuse_unknown(options: dict[str, Any], valid: Collection[str], name: str) -> None:
    parameters.refuse_unknown(options, valid, name, "learner")
