"""The keys of [learner] that go to a model."""

from collections.abc import Collection
from typing import Any

from elise.core.errors import EliseError, suggest


def refuse_unknown(options: dict[str, Any], valid: Collection[str], name: str) -> None:
    for key in options:
        if key not in valid:
            raise EliseError(f"learner.{key} is not a setting of {name}. {suggest(key, valid)}")
