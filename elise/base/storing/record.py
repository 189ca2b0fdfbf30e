"""Everything that a finished run leaves for the base."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from elise.base.storing.spool import Spool
from elise.core.arrays import Array, Ints
from elise.streams.schema import Schema

FATES = ("arrived", "unselected", "untrackable", "pending")
ARRIVED, UNSELECTED, UNTRACKABLE, PENDING = range(len(FATES))


@dataclass
class RunRecord:
    """A run that has not been stored yet. It can be pickled, to come back from a worker."""

    schema: Schema
    run: dict[str, Any] = field(default_factory=dict)  # its row of `runs`
    rows: Spool = field(default_factory=Spool)  # for the tables that have a `run_id`
    attributes: Spool = field(default_factory=Spool)
    digest: str | None = None  # of the attributes, which equal streams store only once

    def add_attributes(self, ids: Ints, codes: Array, log_ids: list[str] | None = None) -> None:
        digest = hashlib.sha256((self.digest or repr(self.schema.attributes)).encode())
        digest.update(np.ascontiguousarray(codes).data)
        self.attributes.add("attributes", {"example_id": ids, "codes": codes})
        if log_ids is not None:
            digest.update(json.dumps(log_ids).encode())
            self.attributes.add("stream_ids", {"example_id": ids, "id": log_ids})
        self.digest = digest.hexdigest()
