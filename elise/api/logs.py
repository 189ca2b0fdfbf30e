"""The arguments that say how a log is read, which every command on a log takes alike."""

import os
from pathlib import Path
from typing import Any

import numpy as np


def stream_table(data: Any, log: dict[str, Any]) -> dict[str, Any]:
    """Return the [stream] table of a log. `log` holds its keys, with None for those not given."""
    stream = {"file": Path(data) if isinstance(data, str | os.PathLike) else data}
    for key, value in log.items():
        if key in ("ignore", "keep", "open") and value is not None:
            value = [value] if np.isscalar(value) else list(value) or None
        if value is not None:
            stream[key] = value
    return stream
