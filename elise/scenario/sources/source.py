"""What every form of the [stream] table can do."""

from abc import abstractmethod
from collections.abc import Sequence

from elise.core.seeds import Seeds
from elise.scenario.settings import Settings
from elise.streams.stream import Stream


class Source(Settings):
    """Settings that name a stream. Every file that they read is a `Path` among their values."""

    @abstractmethod
    def build(self, seeds: Seeds, columns: Sequence[str] = (), flags: Sequence[str] = ()) -> Stream:
        """Return the stream of one repeat. It is called for each run, so it caches slow work.

        `columns` names the numeric or yes-or-no columns that other settings use, which go to
        `Examples.columns`. Of those, the `flags` say which labels are on offer. A file's flags are
        no attributes, unless the user keeps them.
        """
